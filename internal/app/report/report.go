// Package report holds the JSON forms of results, which scripts depend on.
package report

import (
	"errors"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lists"
)

// A Result is what run, resume and threads show print.
type Result struct {
	Thread     string         `json:"thread"`
	User       string         `json:"user"`
	Run        string         `json:"run"`
	Status     engine.Status  `json:"status"`
	Checkpoint string         `json:"checkpoint"`
	Reply      string         `json:"reply"`
	Path       []string       `json:"path"`
	State      map[string]any `json:"state,omitzero"`
	Questions  []Question     `json:"questions"`
	Usage      Usage          `json:"usage"`
	Error      *string        `json:"error"`
	Unanswered []string       `json:"unanswered_calls,omitempty"`
}

// A Question is one that a run waits on.
type Question struct {
	ID       string `json:"id"`
	Node     string `json:"node"`
	Question string `json:"question"`
	By       string `json:"by,omitempty"`
}

// Usage counts model calls, their tokens and their cost.
type Usage struct {
	Calls        int      `json:"calls"`
	InputTokens  int      `json:"input_tokens"`
	CachedTokens int      `json:"cached_tokens"`
	OutputTokens int      `json:"output_tokens"`
	TotalTokens  int      `json:"total_tokens"`
	Cost         *float64 `json:"cost"` // null unless every model that was used has a price
}

// A Thread is one line of threads list.
type Thread struct {
	Thread     string        `json:"thread"`
	Flow       string        `json:"flow"`
	User       string        `json:"user"`
	Status     engine.Status `json:"status"`
	Checkpoint string        `json:"checkpoint"`
	Usage      Usage         `json:"usage"`
	CreatedAt  time.Time     `json:"created_at"`
	UpdatedAt  time.Time     `json:"updated_at"`
}

// OfResult returns the JSON form of r.
func OfResult(r *engine.Result) Result {
	out := Result{
		Thread: r.Thread, User: r.User, Run: r.Run, Status: r.Status, Checkpoint: r.Checkpoint, Reply: r.Reply,
		Path: append([]string{}, r.Path...), State: r.State, Questions: lists.Map(r.Questions, OfQuestion), Usage: OfUsage(r.Usage),
		Unanswered: r.Unanswered,
	}
	if r.Failure != nil {
		out.Error = new(r.Failure.Error())
	}
	return out
}

// OfQuestion returns the JSON form of q.
func OfQuestion(q engine.Question) Question { return Question{q.ID, q.Node, q.Text, q.By} }

// OfUsage returns the JSON form of u.
func OfUsage(u engine.Usage) Usage {
	return Usage{u.Calls, u.InputTokens, u.CachedTokens, u.OutputTokens, u.InputTokens + u.OutputTokens, u.KnownCost()}
}

// OfThread returns the JSON form of t.
func OfThread(t engine.Thread) Thread {
	return Thread{t.ID, t.Flow, t.User, t.Status, t.Head, OfUsage(t.Usage), t.CreatedAt, t.UpdatedAt}
}

func optional[T comparable](v, none T) *T {
	if v == none {
		return nil
	}
	return &v
}

// A Checkpoint is one line of threads history.
type Checkpoint struct {
	Checkpoint string    `json:"checkpoint"`
	Parent     *string   `json:"parent"`
	Step       int       `json:"step"`
	Source     string    `json:"source"`
	Nodes      []string  `json:"nodes"`
	Next       []string  `json:"next"`
	CreatedAt  time.Time `json:"created_at"`
}

// A Step is one entry of threads trace.
type Step struct {
	Checkpoint
	Writes []Change  `json:"writes"` // by no node: an input, an edit or keep_last
	Runs   []NodeRun `json:"runs"`
	Calls  []Call    `json:"calls"`           // kept by --trace
	Error  string    `json:"error,omitempty"` // of a step that failed, and so made no checkpoint
}

// A NodeRun is what one node did in a step.
type NodeRun struct {
	Node         string    `json:"node"`
	Skipped      bool      `json:"skipped"`
	Milliseconds float64   `json:"duration_ms"`
	Attempts     int       `json:"attempts"`
	Model        string    `json:"model"`
	Usage        Usage     `json:"usage"`
	Writes       []Change  `json:"writes"`
	Errors       []Failure `json:"errors"`
	Continues    bool      `json:"continues,omitempty"`
	HandedTo     string    `json:"handed_to,omitempty"`
	Cached       int       `json:"cached_calls,omitempty"`
	Log          []string  `json:"log,omitempty"`
}

// A Change is what a reducer did to a field.
type Change struct {
	Field string `json:"field"`
	Op    string `json:"op"`
	Value any    `json:"value"`
}

// A Failure is an error that on_error caught, or that failed a step.
type Failure struct {
	Node    string `json:"node,omitempty"` // parent/child, if it was caught in a subflow
	Index   *int   `json:"index"`
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// A Call is a request to a model or tool, and its answer.
type Call struct {
	Node     string `json:"node"`
	Index    *int   `json:"index"`
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Request  any    `json:"request"`
	Response any    `json:"response"`
}

// OfCheckpoint returns the JSON form of c.
func OfCheckpoint(c *engine.Checkpoint) Checkpoint {
	return Checkpoint{c.ID, optional(c.Parent, ""), c.Step, c.Source.String(), c.Ran(), append([]string{}, c.Next...), c.CreatedAt}
}

// OfStep returns the JSON form of c in full, with the calls that its step made.
func OfStep(c *engine.Checkpoint, exchanges []engine.Exchange) Step {
	return Step{Checkpoint: OfCheckpoint(c), Writes: lists.Map(c.Changes, ofChange), Runs: lists.Map(c.Nodes, ofNodeRun), Calls: lists.Map(exchanges, ofExchange)}
}

// OfFailedStep returns the JSON form of f.
func OfFailedStep(f *engine.FailedStep) Step {
	step := OfStep(&f.Checkpoint, f.Exchanges)
	step.Error = f.Failure.Error()
	return step
}

func ofChange(c engine.Change) Change { return Change{c.Field, c.Op.String(), c.Value} }

func ofNodeRun(n engine.NodeRun) NodeRun {
	return NodeRun{
		Node: n.Name, Skipped: n.Skipped, Milliseconds: float64(n.Duration.Microseconds()) / 1000, Attempts: n.Attempts,
		Model: n.Model, Usage: OfUsage(n.Usage), Writes: lists.Map(n.Changes, ofChange), Continues: n.Continues, HandedTo: n.HandedTo,
		Cached: n.Cached, Log: n.Log,
		Errors: lists.Map(slices.Concat(n.CaughtInside, n.Caught), func(f engine.Failure) Failure {
			if f.Node == n.Name {
				f.Node = ""
			}
			return Failure{f.Node, optional(f.Index, engine.NoIndex), f.Kind, f.Message}
		}),
	}
}

func ofExchange(e engine.Exchange) Call {
	return Call{e.Node, optional(e.Index, engine.NoIndex), e.Kind.String(), e.Name, e.Request, e.Response}
}

type (
	kind struct {
		Event engine.EventKind `json:"event"`
	}
	taskEvent struct {
		kind
		Node  string `json:"node"`
		Index *int   `json:"index,omitempty"`
	}
)

// OfEvent returns the line that run --events prints for e, or nil.
func OfEvent(e engine.Event) any {
	task := taskEvent{kind{e.Kind}, e.Node, optional(e.Index, engine.NoIndex)}
	switch e.Kind {
	case engine.EventNodeStart:
		return task
	case engine.EventToken:
		return struct {
			taskEvent
			Message string `json:"message_id"`
			Text    string `json:"text"`
		}{task, e.Message, e.Text}
	case engine.EventCall:
		return toolCall(task, e.Call)
	case engine.EventNodeEnd, engine.EventRetry:
		return nodeEnd(task, e.Err)
	case engine.EventCheckpoint:
		return struct {
			kind
			Checkpoint
		}{task.kind, OfCheckpoint(e.Checkpoint)}
	case engine.EventQuestion:
		return struct {
			kind
			Question
		}{task.kind, OfQuestion(*e.Question)}
	case engine.EventEnd:
		return struct {
			kind
			Result
		}{task.kind, OfResult(e.Result)}
	default:
		return nil
	}
}

func toolCall(task taskEvent, call *engine.Call) any {
	if call.Kind != engine.ToolCall {
		return nil
	}
	task.Event = "tool_call"
	return struct {
		taskEvent
		Name string `json:"name"`
		Args any    `json:"args"`
	}{task, call.Name, call.Body}
}

func nodeEnd(task taskEvent, err error) any {
	end := struct {
		taskEvent
		Error *string `json:"error"`
	}{taskEvent: task}
	if err != nil && !errors.Is(err, engine.ErrWaiting) {
		end.Error = new(err.Error())
	}
	return end
}
