package report

import (
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lists"
)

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
		Model: n.Model, Usage: OfUsage(n.Usage), Writes: lists.Map(n.Changes, ofChange),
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
