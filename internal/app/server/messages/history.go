package messages

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service/queue"
)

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
		request.Message, request.Writes[field.Name] = "", h.given[at:]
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
		}
	}
	sum := sha256.Sum256([]byte(value.JSON(parts)))
	return hex.EncodeToString(sum[:16])
}

// LastText returns what the last message says.
func (h History) LastText() string { return h.messages[len(h.messages)-1].Content }

// EndsWithUser reports whether the user spoke last.
func (h History) EndsWithUser() bool {
	return len(h.messages) > 0 && h.messages[len(h.messages)-1].Role == value.RoleUser
}
