package engine

import "time"

// A Source says what made a checkpoint.
type Source uint8

// The numbers of the sources are the stored format.
const (
	FromInput  Source = iota // a run began
	FromStep                 // a step ended
	FromUpdate               // the state was edited, or the thread went back or was cancelled
)

// String returns the source's name.
func (s Source) String() string {
	switch s {
	case FromInput:
		return "input"
	case FromStep:
		return "step"
	default:
		return "update"
	}
}

// Origin names the empty thread before its first checkpoint, wherever a
// checkpoint may be named. It is never stored.
const Origin = "0"

// A Checkpoint is one point in a thread's history. It holds what changed since
// its parent. Ids sort by time.
type Checkpoint struct {
	ID        string
	Parent    string
	Source    Source
	Step      int // in its run, whose input is step 0
	CreatedAt time.Time
	Nodes     []NodeRun // in the graph's order, skipped ones included
	Changes   []Change  // made by no node, and after those of the nodes
	Next      []string
	Dialogue  []DialogueLine // of a step, in a flow that has no conversation

	joins  []arrival
	run    string  // if the checkpoint begins or continues another run than its parent
	input  *string // if the user said something new
	layout *layout // if the state's declaration changed

	renamed map[string]string // the nodes that the flow has renamed since the parent
	holders map[string]string // if they changed; see threadState
	chains  [][]string        // see threadState
}

// IsFirst reports whether c follows [Origin]. Pruning also leaves a checkpoint
// without a parent, but only a true first one declares the state.
func (c *Checkpoint) IsFirst() bool { return c.Parent == "" && c.layout != nil }

// Input returns what the user said at c, if that is new.
func (c *Checkpoint) Input() string {
	if c.input == nil {
		return ""
	}
	return *c.input
}

// Bare returns the checkpoint's place in the history, without anything that happened in it.
func (c *Checkpoint) Bare() *Checkpoint {
	return &Checkpoint{ID: c.ID, Parent: c.Parent, Source: c.Source, Step: c.Step, CreatedAt: c.CreatedAt, layout: c.layout}
}

// Ran returns the names of the nodes that were not skipped.
func (c *Checkpoint) Ran() []string {
	names := []string{}
	for _, node := range c.Nodes {
		if !node.Skipped {
			names = append(names, node.Name)
		}
	}
	return names
}

// A NodeRun is what one node did in a step.
type NodeRun struct {
	Name     string
	Skipped  bool
	Changes  []Change
	Duration time.Duration
	Attempts int // the most that any of its items took
	Model    string
	Usage    Usage
	Caught   []Failure // by its on_error
	Cached   int       // how many of its calls the cache answered
	Log      []string  // see [Task.Log]

	// CaughtInside holds what on_error caught in the subflows that it ran, with nodes named parent/child.
	CaughtInside []Failure

	Continues bool   // it has not finished, and goes on in the next step
	HandedTo  string // the node that goes on in its place
	note      any    // for its next step
}

// An arrival records which members of a waiting join have finished.
type arrival struct {
	from    []string // sorted
	arrived []string
}
