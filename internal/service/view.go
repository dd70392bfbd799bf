package service

import (
	"errors"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/queue"
)

// A view is what an end user may see of a flow's threads. Each method builds its result
// anew from what is allowed, so that whatever a later release adds is left out.
type view struct{ graph *engine.Graph }

// viewOf shows no state for a flow that is not served, since only the flow says what is public.
func (s *Service) viewOf(flow string) view {
	if s.flows != nil {
		if found, err := s.flows.Find(flow); err == nil {
			return view{found.Graph}
		}
	}
	return view{&engine.Graph{}}
}

// Fields returns the fields of a flow that the client may read, and those that it may write.
func (c Client) Fields(graph *engine.Graph) (readable, writable []engine.Field) {
	if c.endUser == nil {
		return graph.Fields, graph.Fields
	}
	for _, f := range graph.Fields {
		if f.Name == graph.Conversation {
			f.Default, f.Public = nil, engine.PublicWrite // its first messages are prompts
		}
		if f.Public != "" {
			readable = append(readable, f)
		}
		if f.Public == engine.PublicWrite {
			writable = append(writable, f)
		}
	}
	return readable, writable
}

// field returns what may be seen of a field's value, or of a change to it.
func (v view) field(name string, held any) (_ any, visible bool) {
	if name != v.graph.Conversation {
		f, _ := v.graph.Field(name)
		return held, f.Public != ""
	}
	messages, isMessages := held.([]value.Message)
	if !isMessages {
		return nil, false
	}
	shown := make([]value.Message, 0, len(messages))
	for i := range messages {
		if m := &messages[i]; m.Shown {
			shown = append(shown, value.Message{
				ID: m.ID, Role: m.Role, Content: m.Content, Sources: m.Sources, CreatedAt: m.CreatedAt, Files: m.Files, Author: m.Author, Shown: true,
			})
		}
	}
	return shown, true
}

func (v view) state(state map[string]any) map[string]any {
	visible := map[string]any{}
	for name, held := range state {
		if seen, ok := v.field(name, held); ok {
			visible[name] = seen
		}
	}
	return visible
}

func (v view) holdsFile(visible map[string]any, id string) bool {
	for name, held := range visible {
		field, _ := v.graph.Field(name)
		if slices.ContainsFunc(field.Type.Files(held), func(f value.File) bool { return f.ID == id }) {
			return true
		}
	}
	return false
}

// An error may quote a prompt, a tool's result or the state. The log has it, under the run's id.
const (
	failedText  = "the run failed"
	refusedText = "the thread cannot take this request"
)

var errFailed = errors.New(failedText)

// result takes nil too.
func (v view) result(r *engine.Result) *engine.Result {
	if r == nil {
		return nil
	}
	seen := &engine.Result{
		Thread: r.Thread, User: r.User, Flow: r.Flow, Run: r.Run, Status: r.Status, Checkpoint: r.Checkpoint,
		State: v.state(r.State), Reply: ReplyWith(r, engine.Question.IsUsers), Usage: withoutCost(r.Usage),
	}
	for _, q := range r.Questions {
		if node, _, _ := strings.Cut(q.Node, "/"); q.IsUsers() {
			seen.Questions, seen.Next = append(seen.Questions, q), append(seen.Next, node)
		}
	}
	if seen.Next = slices.Compact(seen.Next); r.Failure != nil {
		seen.Failure = &engine.Failure{Index: engine.NoIndex, Kind: "error", Message: failedText}
	}
	return seen
}

// ReplyWith returns a result's reply, which ends with its new questions, with only those of them that keep accepts.
func ReplyWith(r *engine.Result, keep func(engine.Question) bool) string {
	rest, kept := "\n\n"+r.Reply, ""
	for _, q := range slices.Backward(r.Questions) {
		var isNew bool
		if rest, isNew = strings.CutSuffix(rest, "\n\n"+q.Text); isNew && keep(q) {
			kept = "\n\n" + q.Text + kept
		}
	}
	return strings.TrimPrefix(rest+kept, "\n\n")
}

func withoutCost(u engine.Usage) engine.Usage {
	return engine.Usage{Calls: u.Calls, InputTokens: u.InputTokens, CachedTokens: u.CachedTokens, OutputTokens: u.OutputTokens}
}

func visibleThread(t engine.Thread) engine.Thread {
	metadata := map[string]any{}
	for _, key := range sharedIn(t.Metadata) {
		if v, exists := t.Metadata[key]; exists {
			metadata[key] = v
		}
	}
	return engine.Thread{
		ID: t.ID, Flow: t.Flow, User: t.User, Status: t.Status, Head: t.Head, Usage: withoutCost(t.Usage), Metadata: metadata,
		CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
	}
}

func (v view) changes(changes []engine.Change) (visible []engine.Change) {
	for _, c := range changes {
		seen, ok := v.field(c.Field, c.Value)
		if c.Op == engine.OpRemove && c.Field == v.graph.Conversation { // only ids
			seen, ok = c.Value, true
		}
		if messages, isMessages := seen.([]value.Message); ok && c.Op != engine.OpRename && (!isMessages || len(messages) > 0 || c.Op == engine.OpSet) {
			visible = append(visible, engine.Change{Field: c.Field, Op: c.Op, Value: seen})
		}
	}
	return visible
}

// checkpoint names only the nodes that changed something visible.
func (v view) checkpoint(c *engine.Checkpoint) *engine.Checkpoint {
	seen := c.Bare()
	seen.Changes = v.changes(c.Changes)
	for _, node := range c.Nodes {
		if changes := v.changes(node.Changes); changes != nil {
			seen.Nodes = append(seen.Nodes, engine.NodeRun{Name: node.Name, Changes: changes})
		}
	}
	return seen
}

// Event implements queue.View.
func (v view) Event(e engine.Event) (engine.Event, bool) {
	seen := engine.Event{Kind: e.Kind, Thread: e.Thread, Run: e.Run, Task: e.Task, Index: engine.NoIndex}
	switch e.Kind {
	case engine.EventToken, engine.EventMessage:
		seen.Node, seen.Message, seen.Text = e.Node, e.Message, e.Text
	case engine.EventStep:
		seen.Checkpoint, seen.State = v.checkpoint(e.Checkpoint), v.state(e.State)
	case engine.EventQuestion:
		seen.Question = e.Question
		return seen, e.Question.IsUsers()
	case engine.EventRetry, engine.EventNodeEnd: // they end or withdraw what the task was saying
		if errors.Is(e.Err, engine.ErrWaiting) {
			seen.Err = engine.ErrWaiting
		} else if e.Err != nil {
			seen.Err = errFailed
		}
	default:
		return seen, false
	}
	return seen, true
}

// Record implements queue.View.
func (view) Record(r queue.Record) queue.Record {
	seen := queue.Record{
		ID: r.ID, Thread: r.Thread, User: r.User, Flow: r.Flow, Status: r.Status, Strategy: r.Strategy, EndUser: r.EndUser,
		CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt, Checkpoint: r.Checkpoint, Server: r.Server,
	}
	if r.EndUser {
		seen.Metadata = r.Metadata
	}
	if r.Request != nil {
		seen.Request = &queue.Request{Temporary: r.Request.Temporary, Modes: r.Request.Modes}
	}
	switch f := r.Failure; {
	case f == nil, f.Kind == queue.Unavailable:
		seen.Failure = f
	case f.Kind == queue.Refused:
		seen.Failure = &queue.Failure{Kind: f.Kind, Message: refusedText}
	default:
		seen.Failure = &queue.Failure{Kind: "error", Message: failedText}
	}
	return seen
}

// Outcome implements queue.View.
func (v view) Outcome(o queue.Outcome) queue.Outcome {
	seen := queue.Outcome{Record: v.Record(o.Record), Result: v.result(o.Result), Denial: o.Denial}
	switch {
	case o.Denial != nil:
		seen.Failure.Message = o.Denial.Error()
	case o.Request != nil && o.Request.Temporary && o.Result != nil && len(seen.Result.Questions) < len(o.Result.Questions):
		seen.Status, seen.Failure = queue.Error, &queue.Failure{Kind: queue.Refused, Message: "the flow must wait for the operator, and a run without a thread cannot; send it on a thread"}
	}
	return seen
}

func (t Threads) visibleRun(run *queue.Run) *queue.Run {
	if t.endUser == nil || run == nil {
		return run
	}
	return run.Through(t.service.viewOf(run.Flow))
}

func (t Threads) visibleRecords(records ...queue.Record) []queue.Record {
	if t.endUser == nil {
		return records
	}
	return lists.Map(records, view{}.Record)
}
