package tracing

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
)

// A recorder makes the spans of one call of a Runner from its events.
type recorder struct {
	*Tracer
	graph   *engine.Graph
	message string
	traceID id

	root  *span
	nodes map[string]*span // the open node spans, by task
	calls map[string]*span // the open call spans, by task; a task makes one call at a time
}

func (r *recorder) observe(e engine.Event) {
	if r.root == nil && e.Kind != engine.EventStart {
		return
	}
	switch e.Kind {
	case engine.EventStart:
		r.startRun(e)
	case engine.EventNodeStart:
		r.startNode(e)
	case engine.EventCall:
		r.startCall(e)
	case engine.EventToken:
		if s := r.calls[e.Task]; s != nil && !s.streaming {
			s.streaming = true
			s.set("gen_ai.response.time_to_first_chunk", time.Since(s.start).Seconds())
		}
	case engine.EventReturn:
		r.endCall(e)
	case engine.EventRetry:
		if s := r.nodes[e.Task]; s != nil {
			r.endFlows(s)
			var cause attributes
			cause.set("error.type", errorKind(e.Err))
			s.addEvent("retry", cause)
		}
	case engine.EventNodeEnd:
		r.endNode(e)
	case engine.EventEnd:
		r.endRun(e.Result)
	}
}

func (r *recorder) start(name string, parent id, thread string) *span {
	s := &span{traceID: r.traceID, id: randomID(spanIDSize), parent: parent, name: name, kind: kindInternal, start: time.Now()}
	s.set("gen_ai.conversation.id", thread)
	return s
}

func (r *recorder) finish(s *span, err error) {
	if s.end.IsZero() {
		s.end = time.Now()
	}
	switch {
	case errors.Is(err, engine.ErrWaiting):
		s.set("graphrun.status", string(engine.Waiting))
	case err != nil:
		s.failure = errorKind(err)
		s.set("error.type", s.failure)
		if r.content { // an error may quote a message, an argument or a result
			s.failure = err.Error()
		}
	}
	r.exporter.add(s)
}

type kindedError interface {
	error
	ErrorKind() string
}

func errorKind(err error) string {
	if kinded, ok := errors.AsType[kindedError](err); ok {
		return kinded.ErrorKind()
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, engine.ErrCancelled) {
		return "cancelled"
	}
	return "error"
}

func (r *recorder) startRun(e engine.Event) {
	r.nodes, r.calls = map[string]*span{}, map[string]*span{}
	r.root = r.start("invoke_workflow "+r.graph.Name, r.parent.spanID, e.Thread)
	r.root.set("gen_ai.operation.name", "invoke_workflow")
	r.root.set("gen_ai.workflow.name", r.graph.Name)
	r.root.set("gen_ai.agent.name", r.graph.Name) // later conventions use this attribute instead
	r.root.set("graphrun.flow.hash", r.graph.Hash)
}

func (r *recorder) endRun(result *engine.Result) {
	s := r.root
	s.set("session.id", result.Thread)
	s.set("user.id", result.User)
	s.set("graphrun.run", result.Run)
	s.set("graphrun.status", string(result.Status))
	s.set("graphrun.checkpoint", result.Checkpoint)
	if r.content && r.message != "" {
		s.set("gen_ai.input.messages", inputMessages([]value.Message{{Role: value.RoleUser, Content: r.message}}))
	}
	if r.content && result.Reply != "" {
		s.set("gen_ai.output.messages", outputMessage(value.Message{Role: value.RoleAssistant, Content: result.Reply}))
	}
	var err error
	if result.Failure != nil {
		err = result.Failure
	}
	r.finish(s, err)
}

// enclosing returns the open span of a task, or else of its nearest ancestor. A
// child task's name is its parent's, followed by #BRANCH, +REPEAT or /STEP/NODE.
// The only calls that can enclose other spans are tools that run a flow.
func (r *recorder) enclosing(task string) *span {
	for end := len(task); end > 0; end = strings.LastIndexAny(task[:end], "#+/") {
		if s := r.calls[task[:end]]; s != nil {
			return s
		}
		if s := r.nodes[task[:end]]; s != nil {
			return s
		}
	}
	return r.root
}

func (r *recorder) startNode(e engine.Event) {
	parent := r.root
	if strings.Contains(e.Task, "/") {
		parent = r.enclosing(e.Task)
	}
	s := r.start(e.Node, parent.id, e.Thread)
	s.set("graphrun.node", e.Node)
	if e.Index != engine.NoIndex {
		s.set("graphrun.index", e.Index)
	}
	r.nodes[e.Task] = s
}

func (r *recorder) endNode(e engine.Event) {
	s := r.nodes[e.Task]
	if s == nil {
		return
	}
	r.endFlows(s)
	delete(r.nodes, e.Task)
	s.end = time.Now()
	if parent := r.enclosing(e.Task); !parent.end.IsZero() {
		parent.end = s.end // a flow's call lasts until its last node ends
	}
	r.finish(s, e.Err)
}

func (r *recorder) startCall(e engine.Event) {
	s := r.start("", r.enclosing(e.Task).id, e.Thread)
	if r.describeRequest(s, e.Call) {
		r.calls[e.Task] = s
	}
}

func (r *recorder) endCall(e engine.Event) {
	s := r.calls[e.Task]
	if s == nil {
		return
	}
	delete(r.calls, e.Task)
	if toolcall.StartsFlow(e.Response.Value) { // the span stays open, as the parent of the flow's nodes
		node := r.enclosing(e.Task)
		node.flowTasks = append(node.flowTasks, e.Task)
		s.end, r.calls[e.Task] = time.Now(), s
		return
	}
	if e.Err == nil {
		r.describeResponse(s, e.Call, e.Response)
	}
	r.finish(s, e.Err)
}

// endFlows ends the spans of the flows that a node ran as tools.
func (r *recorder) endFlows(node *span) {
	for _, task := range node.flowTasks {
		r.finish(r.calls[task], nil)
		delete(r.calls, task)
	}
	node.flowTasks = nil
}
