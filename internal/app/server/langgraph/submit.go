package langgraph

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/messages"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/queue"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// A runBody is the request for a run in the LangGraph protocol.
type runBody struct {
	assistant                               string
	input, update, metadata                 queue.Object
	configurable, context                   queue.Object
	resume                                  json.RawMessage
	at                                      checkpointRef
	pauseBefore, modes                      stringList
	seen                                    []string // the questions that the client shows, if it says
	maxSteps                                uint32
	strategy                                queue.Strategy
	ifNotExists, onDisconnect, onCompletion string
}

func readRunBody(r *web.Request) (*runBody, error) {
	b := &runBody{}
	err := r.ReadBodyWithFiles(web.Fields{
		"assistant_id": &b.assistant, "input": &b.input, "metadata": &b.metadata, "context": &b.context,
		"command":    web.Fields{"resume": &b.resume, "update": &b.update},
		"config":     web.Fields{"configurable": &b.configurable, "recursion_limit": &b.maxSteps, "tags": nil, "metadata": nil, "run_name": nil},
		"checkpoint": &b.at, "checkpoint_id": &b.at, "interrupt_before": &b.pauseBefore, "stream_mode": &b.modes, "interrupt_ids": &b.seen,
		"multitask_strategy": &b.strategy, "if_not_exists": &b.ifNotExists, "on_disconnect": &b.onDisconnect, "on_completion": &b.onCompletion,
		// Every run is durable and can be rejoined, and subflows stream with their parent.
		"stream_subgraphs": nil, "stream_resumable": nil, "durability": nil, "checkpoint_during": nil, "strict_resume": nil,
	})
	if err == nil && b.assistant == "" {
		err = web.Invalidf("assistant_id is missing; it is the name of a flow")
	}
	return b, cmp.Or(err, checkModes(b.modes),
		web.OneOf("multitask_strategy", b.strategy, queue.Enqueue, queue.Reject, queue.Interrupt),
		web.OneOf("if_not_exists", b.ifNotExists, "reject", "create"),
		web.OneOf("on_disconnect", b.onDisconnect, "continue", "cancel"),
		web.OneOf("on_completion", b.onCompletion, "delete", "keep"))
}

// settings returns the user and the vars that the run's context or config names.
// Clients keep things of their own in the config, so only the context must be exact.
func (b *runBody) settings(r *web.Request, graph *engine.Graph) (user string, vars object, err error) {
	const userKey = "user_id"
	known := append(lists.Map(settableVars(r, graph), func(v value.Field) string { return v.Name }), userKey)
	for _, key := range slices.Sorted(maps.Keys(b.context)) {
		if !slices.Contains(known, key) && b.context[key] != nil {
			if r.EndUser() != "" {
				return "", nil, engine.Forbiddenf("a user may not set vars")
			}
			return "", nil, web.Invalidf("context.%s is neither %s nor one of the flow's vars%s", key, userKey, spell.Hint(key, known))
		}
	}
	given := object{}
	maps.Copy(given, b.configurable)
	maps.Copy(given, b.context)
	switch given[userKey].(type) {
	case object, []any, bool:
		return "", nil, web.Invalidf("%s: expected text, got %.60s", userKey, value.JSON(given[userKey]))
	}
	vars = object{}
	for _, v := range graph.Vars {
		if given[v.Name] != nil {
			vars[v.Name] = given[v.Name]
		}
	}
	return value.Text(given[userKey]), vars, nil
}

// startRun accepts the run that a request asks for. Without a thread it gets a
// new one, which by default is kept or deleted as onCompletion says.
func startRun(r *web.Request, onCompletion string, watched bool) (*queue.Run, *runBody, error) {
	b, err := readRunBody(r)
	if err != nil {
		return nil, nil, err
	}
	flow, err := r.RunnableFlow(b.assistant)
	if err != nil {
		return nil, nil, err
	}
	user, vars, err := b.settings(r, flow.Graph)
	if err != nil {
		return nil, nil, err
	}
	id := r.PathValue("thread")
	thread, err := r.Runs.ThreadFor(r.Context(), id, b.ifNotExists == "create")
	if err != nil {
		return nil, nil, err
	}
	request, err := requestOf(r, b, flow.Graph, thread)
	if err != nil {
		return nil, nil, err
	}
	request.Vars, request.Modes = vars, b.modes
	request.Temporary = id == "" && cmp.Or(b.onCompletion, onCompletion) == "delete"
	if given, _ := request.Writes[flow.Graph.Conversation].([]any); request.Temporary {
		if h, err := messages.ReadHistory(given); err == nil && h.EndsWithUser() { // else it is a transcript, or edits
			h.Seed(request, flow.Graph, cmp.Or(user, r.EndUser()))
		}
	}
	if err := cmp.Or(r.CheckSize(request, b.metadata), checkSeen(r, thread, b.seen)); err != nil {
		return nil, nil, err
	}
	record := queue.Record{User: user, Strategy: b.strategy, Metadata: b.metadata, Request: request}
	run, err := r.Runs.Submit(r.Context(), flow, thread, record, watched)
	return run, b, err
}

func requestOf(r *web.Request, b *runBody, graph *engine.Graph, thread engine.Thread) (request *queue.Request, err error) {
	request = &queue.Request{At: cmp.Or(string(b.at), value.Text(b.configurable["checkpoint_id"])), PauseBefore: b.pauseBefore, MaxSteps: int(b.maxSteps)}
	if len(b.pauseBefore) == 1 && b.pauseBefore[0] == "*" {
		request.PauseBefore = lists.Map(graph.Nodes, func(n engine.Node) string { return n.Name })
	}
	resumes := len(b.resume) > 0 && string(b.resume) != "null"
	place, writes := "input", b.input
	if resumes || b.update != nil {
		place, writes = "command.update", b.update
	}
	if _, declared := graph.Field(messagesKey); !declared && place == "input" {
		if err = takeMessage(request, writes); err != nil {
			return nil, err
		}
	}
	request.Continue = thread.Head != "" && (b.input == nil || place != "input")
	switch {
	case request.Continue && request.At == engine.Origin:
		return nil, web.Invalidf("checkpoint %s is the empty thread, so a run from it needs input", engine.Origin)
	case request.Continue && cmp.Or(request.At, thread.Head) == thread.Head && writes == nil && thread.Status == engine.Cancelled && !r.Runs.Pending(thread.ID):
		return nil, web.Errorf(http.StatusConflict, "the run of thread %q was cancelled, and cannot go on; send input, or name an earlier checkpoint", thread.ID)
	}
	if request.Writes, err = writesOf(graph, place, writes, &request.Uploads); err != nil || (!resumes && request.At == "") {
		return request, err
	}
	if thread.CreatedAt.IsZero() {
		return nil, web.Invalidf("command.resume and checkpoint need a thread that has run, and this run would start a new one")
	}
	there, err := r.Threads.Show(r.Context(), thread.ID, request.At)
	if err != nil || !resumes {
		return request, err
	}
	resume, err := value.ParseJSON(string(b.resume))
	if err != nil {
		return nil, web.Invalidf("command.resume: %v", err)
	}
	request.Answers, err = answersOf(request, resume, there.Questions, request.At != "" && request.At != thread.Head)
	return request, err
}

// writesOf turns what a client gave for the state into what the engine takes.
func writesOf(graph *engine.Graph, place string, given object, uploads *engine.Uploads) (_ object, err error) {
	writes := maps.Clone(given)
	for name, v := range given {
		switch field, declared := graph.Field(name); {
		case !declared && name == "context": // Agent Chat UI adds it
			delete(writes, name)
		case field.Type.Kind == value.Messages:
			list, err := messages.Read(v, uploads)
			if err != nil {
				return nil, web.Invalidf("%s.%s%v", place, name, err)
			}
			writes[name] = list
		default:
			if writes[name], err = messages.ReadFiles(field.Type, v, uploads); err != nil {
				return nil, web.Invalidf("%s.%s: %v", place, name, err)
			}
		}
	}
	return writes, nil
}

const messagesKey = "messages"

// takeMessage moves a run's message out of its input. Clients can only send it
// as messages, even to a flow that has no such field.
func takeMessage(request *queue.Request, input object) error {
	list, err := messages.Read(input[messagesKey], &request.Uploads)
	if err != nil {
		return web.Invalidf("input.messages%v", err)
	}
	if delete(input, messagesKey); len(list) == 0 {
		return nil
	}
	m, err := value.ToMessage(list[0])
	if err != nil || len(list) > 1 || m.Role != value.RoleUser {
		return web.Invalidf("input.messages: the flow has no such field, so it takes only one message, from the user")
	}
	request.Message, request.Attach = m.Content, m.Files
	return nil
}

// A checkpointRef is a checkpoint's id, or an object or config that holds it.
type checkpointRef string

func (c *checkpointRef) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(c))
	}
	return web.Fields{"checkpoint_id": c, "configurable": c, web.OtherKeys: nil}.Read("", data)
}

// A stringList is a JSON list of strings, or one string.
type stringList []string

func (w *stringList) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(w))
}
