// Package messages reads the chat messages that clients send, in the forms of
// LangChain, of OpenAI and of a flow.
package messages

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service/queue"
)

type object = map[string]any

// maxMessages bounds a list of messages in a request. Each is checked, given an id and stored.
const maxMessages = 20_000

func checkCount(list []any) error {
	if len(list) > maxMessages {
		return fmt.Errorf("there are %d messages, and a request may have at most %d in a field", len(list), maxMessages)
	}
	return nil
}

// Read returns a message, or a list of them, as the engine takes it. The bytes of their files go to uploads.
func Read(given any, uploads *engine.Uploads) ([]any, error) {
	list, isList := given.([]any)
	if !isList && given != nil {
		list = []any{given}
	}
	if err := checkCount(list); err != nil {
		return nil, fmt.Errorf(": %w", err) // like an index, it follows the field's name
	}
	messages := make([]any, 0, len(list))
	var arguments argumentParser
	for i, element := range list {
		m, err := readMessage(element, uploads, &arguments)
		if err != nil {
			return nil, fmt.Errorf("[%d]: %w", i, err)
		}
		if m != nil {
			messages = append(messages, m)
		}
	}
	return messages, nil
}

// readMessage returns nil for a message that is to be left out.
func readMessage(given any, uploads *engine.Uploads, arguments *argumentParser) (any, error) {
	if pair, ok := given.([]any); ok && len(pair) == 2 {
		given = object{"role": pair[0], "content": pair[1]}
	}
	if given == nil {
		return nil, errors.New("expected a message, got null")
	}
	m, isObject := given.(object)
	if m["type"] == "constructor" {
		m = unwrapMessage(m)
	}
	if !isObject || m["remove"] != nil || m["remove_all"] != nil {
		return given, nil
	}
	id, role := value.Text(m["id"]), cmp.Or(value.Text(m["role"]), value.Text(m["type"]))
	switch {
	case role == "remove" && id == "__remove_all__":
		return object{"remove_all": true}, nil
	case role == "remove":
		return object{"remove": id}, nil
	case role == value.RoleTool && strings.HasPrefix(id, "do-not-render-"):
		return nil, nil // Agent Chat UI's stand-in for a result that a call may yet get
	case role == "developer":
		role = value.RoleSystem
	case role == "" && m["content"] == nil:
		return nil, errors.New("a message needs a role and content")
	}
	content, files, contentErr := readContent(m["content"], uploads)
	named, filesErr := ReadFiles(value.ListOf(value.FileType()), m["files"], uploads)
	calls, callsErr := readToolCalls(m["tool_calls"], arguments)
	out := object{"role": cmp.Or(role, value.RoleUser), "content": content, "tool_calls": calls}
	for _, key := range []string{"id", "tool_call_id", "sources", "created_at"} {
		if m[key] != nil {
			out[key] = m[key]
		}
	}
	if list, isList := named.([]any); isList || files != nil {
		out["files"] = append(list, files...)
	} else if named != nil {
		out["files"] = named // for the engine to refuse
	}
	if author, isText := m["author"].(string); isText { // a client may send back what it was given
		out["author"] = author
	}
	return out, cmp.Or(contentErr, filesErr, callsErr)
}

// unwrapMessage reads what JSON.stringify makes of an instance of one of LangChain's classes.
func unwrapMessage(serialized object) object {
	m := object{}
	if arguments, ok := serialized["kwargs"].(object); ok {
		maps.Copy(m, arguments)
	}
	if path, _ := serialized["id"].([]any); len(path) > 0 {
		class, _, _ := strings.Cut(value.Text(path[len(path)-1]), "Message")
		m["type"] = strings.ToLower(class)
	}
	return m
}

// An argumentParser counts what is in the arguments of calls, which the count of the body took for text.
type argumentParser struct{ items int64 }

func (p *argumentParser) parse(text string) (any, error) {
	if p.items += web.CountItems([]byte(text)); p.items > web.DefaultMaxItems {
		return nil, fmt.Errorf("the calls of a request may have at most %d list items and object members", web.DefaultMaxItems)
	}
	return value.ParseJSON(text)
}

func readToolCalls(given any, arguments *argumentParser) (any, error) {
	list, isList := given.([]any)
	if !isList {
		return given, nil
	}
	calls := make([]any, len(list))
	for i, element := range list {
		call, _ := element.(object)
		name, args := call["name"], call["args"]
		if function, ok := call["function"].(object); ok {
			var err error
			if args, err = arguments.parse(cmp.Or(value.Text(function["arguments"]), "{}")); err != nil {
				return nil, fmt.Errorf("tool_calls[%d].function.arguments: %w", i, err)
			}
			name = function["name"]
		}
		if args == nil {
			args = object{}
		}
		calls[i] = object{"id": call["id"], "name": name, "args": args}
	}
	return calls, nil
}

// A History is a conversation that a client keeps, and sends whole with each message.
type History struct {
	given    []any // as the engine takes them
	messages []value.Message
}

// ReadHistory checks the messages that Read returned.
func ReadHistory(given []any) (History, error) {
	h := History{given, make([]value.Message, len(given))}
	for i, m := range given {
		var err error
		if h.messages[i], err = value.ToMessage(m); err != nil {
			return h, web.Invalidf("messages[%d]: %v", i, err)
		}
	}
	return h, nil
}

// lastTurnStart returns where the last turn of messages begins: after what the assistant said last.
func lastTurnStart(messages []value.Message) int {
	for i, m := range slices.Backward(messages) {
		if m.Role == value.RoleAssistant || m.Role == value.RoleTool {
			return i + 1
		}
	}
	return 0
}

// Seed makes a request start a new thread with the history. Only its last turn
// counts as said in the run, or memory would learn the earlier ones over again.
func (h History) Seed(request *queue.Request, graph *engine.Graph, user string) {
	at := lastTurnStart(h.messages)
	if field, keeps := graph.Field(graph.Conversation); keeps {
		if request.Writes == nil {
			request.Writes = object{}
		}
		request.Message, request.Attach, request.Writes[field.Name] = "", nil, h.given[at:]
		if start, _ := value.Elements(field.Start()); at > 0 {
			request.Set = object{field.Name: slices.Concat(start, h.given[:at])}
		}
	}
	if user == "" {
		return // no memory outlasts the thread
	}
	before := h.messages[:at]
	for len(before) > 0 && before[len(before)-1].Role != value.RoleUser {
		before = before[:len(before)-1]
	}
	if request.PreviousTurn = turnID(graph.Name, user, before); request.Temporary {
		request.Turn = turnID(graph.Name, user, h.messages)
	}
}

// turnID names the last turn of messages by what the next request will have of
// it too. Clients drop old turns and rewrite the system message, so those are left out.
func turnID(flow, user string, messages []value.Message) string {
	if len(messages) == 0 {
		return ""
	}
	parts := []any{flow, user}
	for _, m := range messages[max(lastTurnStart(messages)-1, 0):] {
		if m.Role != value.RoleSystem {
			parts = append(parts, strings.TrimSpace(m.Content))
			for _, file := range m.Files {
				parts = append(parts, file.ID)
			}
		}
	}
	sum := sha256.Sum256([]byte(value.JSON(parts)))
	return hex.EncodeToString(sum[:16])
}

// Last returns the last message.
func (h History) Last() value.Message { return h.messages[len(h.messages)-1] }

// EndsWithUser reports whether the user spoke last.
func (h History) EndsWithUser() bool {
	return len(h.messages) > 0 && h.messages[len(h.messages)-1].Role == value.RoleUser
}
