package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/runs"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// A runBody is the request for a run in the LangGraph protocol.
type runBody struct {
	assistant                               string
	input, update, metadata                 runs.Object
	configurable, context                   runs.Object
	resume                                  json.RawMessage
	at                                      checkpointRef
	pauseBefore, modes                      words
	seen                                    []string // the questions that the client shows, if it says
	maxSteps                                uint32
	strategy                                runs.Strategy
	ifNotExists, onDisconnect, onCompletion string
}

func readRunBody(r *http.Request) (*runBody, error) {
	b := &runBody{}
	err := readBody(r, fields{
		"assistant_id": &b.assistant, "input": &b.input, "metadata": &b.metadata, "context": &b.context,
		"command":    fields{"resume": &b.resume, "update": &b.update},
		"config":     fields{"configurable": &b.configurable, "recursion_limit": &b.maxSteps, "tags": nil, "metadata": nil, "run_name": nil},
		"checkpoint": &b.at, "checkpoint_id": &b.at, "interrupt_before": &b.pauseBefore, "stream_mode": &b.modes, "interrupt_ids": &b.seen,
		"multitask_strategy": &b.strategy, "if_not_exists": &b.ifNotExists, "on_disconnect": &b.onDisconnect, "on_completion": &b.onCompletion,
		// Every run is durable and can be rejoined, and subflows stream with their parent.
		"stream_subgraphs": nil, "stream_resumable": nil, "durability": nil, "checkpoint_during": nil, "strict_resume": nil,
	})
	if err == nil && b.assistant == "" {
		err = invalidf("assistant_id is missing; it is the name of a flow")
	}
	return b, cmp.Or(err, checkModes(b.modes),
		oneOf("multitask_strategy", b.strategy, runs.Enqueue, runs.Reject, runs.Interrupt),
		oneOf("if_not_exists", b.ifNotExists, "reject", "create"),
		oneOf("on_disconnect", b.onDisconnect, "continue", "cancel"),
		oneOf("on_completion", b.onCompletion, "delete", "keep"))
}

// settings returns the user and the vars that the run's context or config names.
// Clients keep things of their own in the config, so only the context must be exact.
func (b *runBody) settings(graph *engine.Graph) (user string, vars object, err error) {
	const userKey = "user_id"
	known := append(each(graph.Vars, func(v value.Field) string { return v.Name }), userKey)
	for _, key := range slices.Sorted(maps.Keys(b.context)) {
		if !slices.Contains(known, key) && b.context[key] != nil {
			return "", nil, invalidf("context.%s is neither %s nor one of the flow's vars%s", key, userKey, spell.Hint(key, known))
		}
	}
	given := object{}
	maps.Copy(given, b.configurable)
	maps.Copy(given, b.context)
	switch given[userKey].(type) {
	case object, []any, bool:
		return "", nil, invalidf("%s: expected text, got %.60s", userKey, value.JSON(given[userKey]))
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
func (s *server) startRun(r *http.Request, onCompletion string, watched bool) (*runs.Run, *runBody, error) {
	b, err := readRunBody(r)
	if err != nil {
		return nil, nil, err
	}
	flow, err := s.runnable(b.assistant)
	if err != nil {
		return nil, nil, err
	}
	user, vars, err := b.settings(flow.Graph)
	if err != nil {
		return nil, nil, err
	}
	id := r.PathValue("thread")
	thread, err := s.threadFor(r.Context(), "the thread's id", id, b.ifNotExists == "create" || s.queue.Has(id))
	if err != nil {
		return nil, nil, err
	}
	request, err := s.requestOf(r.Context(), b, flow.Graph, thread)
	if err != nil {
		return nil, nil, err
	}
	request.Vars, request.Modes = vars, b.modes
	request.Temporary = id == "" && cmp.Or(b.onCompletion, onCompletion) == "delete"
	if messages, _ := request.Writes[flow.Graph.Conversation].([]any); request.Temporary {
		if h, err := readHistory(messages); err == nil && h.endsWithUser() { // else it is a transcript, or edits
			h.seed(request, flow.Graph, user)
		}
	}
	if err := s.checkSeen(r.Context(), thread, b.seen); err != nil {
		return nil, nil, err
	}
	record := runs.Record{User: user, Strategy: b.strategy, Metadata: b.metadata, Request: request}
	run, err := s.submit(r.Context(), flow, thread, record, watched)
	return run, b, err
}

func (s *server) runnable(name string) (*catalog.Flow, error) {
	flow, err := s.Flows.Find(name)
	if err == nil && flow.Unready != nil {
		err = invalidf("the flow %q cannot run on this server: %v", name, flow.Unready)
	}
	return flow, err
}

// threadFor returns a run's thread. One that the run will create has only an id.
func (s *server) threadFor(ctx context.Context, field, id string, create bool) (engine.Thread, error) {
	if id == "" {
		return engine.Thread{ID: newThreadID()}, nil
	}
	thread, err := s.threads.Get(ctx, id)
	if create && errors.Is(err, store.ErrNotFound) {
		return engine.Thread{ID: id}, checkThreadID(field, id)
	}
	return thread, err
}

func (s *server) requestOf(ctx context.Context, b *runBody, graph *engine.Graph, thread engine.Thread) (request *runs.Request, err error) {
	request = &runs.Request{At: cmp.Or(string(b.at), value.Text(b.configurable["checkpoint_id"])), PauseBefore: b.pauseBefore, MaxSteps: int(b.maxSteps)}
	if len(b.pauseBefore) == 1 && b.pauseBefore[0] == "*" {
		request.PauseBefore = each(graph.Nodes, func(n engine.Node) string { return n.Name })
	}
	resumes := len(b.resume) > 0 && string(b.resume) != "null"
	place, writes := "input", b.input
	if resumes || b.update != nil {
		place, writes = "command.update", b.update
	}
	if _, declared := graph.Field(messagesKey); !declared && place == "input" {
		if request.Message, err = takeMessage(writes); err != nil {
			return nil, err
		}
	}
	request.Continue = thread.Head != "" && (b.input == nil || place != "input")
	switch {
	case request.Continue && request.At == engine.Origin:
		return nil, invalidf("checkpoint %s is the empty thread, so a run from it needs input", engine.Origin)
	case request.Continue && cmp.Or(request.At, thread.Head) == thread.Head && writes == nil && thread.Status == engine.Cancelled && !s.queue.Has(thread.ID):
		return nil, problemf(http.StatusConflict, "the run of thread %q was cancelled, and cannot go on; send input, or name an earlier checkpoint", thread.ID)
	}
	if request.Writes, err = writesOf(graph, place, writes); err != nil || (!resumes && request.At == "") {
		return request, err
	}
	if thread.CreatedAt.IsZero() {
		return nil, invalidf("command.resume and checkpoint need a thread that has run, and this run would start a new one")
	}
	there, err := s.threads.Show(ctx, thread.ID, request.At)
	if err != nil || !resumes {
		return request, err
	}
	resume, err := value.ParseJSON(string(b.resume))
	if err != nil {
		return nil, invalidf("command.resume: %v", err)
	}
	request.Answers, err = answersOf(resume, there.Questions, request.At != "" && request.At != thread.Head)
	return request, err
}

// submit completes a record, and queues it unless the engine is sure to refuse it.
func (s *server) submit(ctx context.Context, flow *catalog.Flow, thread engine.Thread, r runs.Record, watched bool) (*runs.Run, error) {
	r.Thread, r.Flow, r.User = thread.ID, flow.Graph.Name, cmp.Or(r.User, thread.User, memory.OwnUser(thread.ID))
	r.Request.NewThread = thread.CreatedAt.IsZero()
	switch {
	case cmp.Or(thread.Flow, r.Flow) != r.Flow:
		return nil, problemf(http.StatusConflict, "thread %q belongs to the flow %q, not %q", thread.ID, thread.Flow, r.Flow)
	case cmp.Or(thread.User, r.User) != r.User:
		return nil, problemf(http.StatusConflict, "thread %q belongs to another user than %q", thread.ID, r.User)
	}
	input, options := r.Input()
	if thread.Head == "" && !s.queue.Has(thread.ID) {
		input.Thread = "" // so that required fields are asked for
	}
	if err := flow.Graph.Check(input, options); err != nil {
		return nil, err
	}
	return s.queue.Submit(ctx, r, watched)
}
