package engine

import (
	"fmt"

	"github.com/graphrun/graphrun/engine/value"
)

// A threadState is a thread as it stands at one checkpoint: the sum of the changes
// up to there. Running and loading build it with the same methods, so that
// what is read back is what ran.
type threadState struct {
	id     string
	values map[string]any // with the fields that the flow no longer declares
	layout layout
	next   []string
	joins  []arrival

	run    string
	step   int
	input  string
	visits map[string]any // ints, in the form that expressions read
	caught []Failure
	added  map[string]any // the messages that this run added, by field

	snapshotSize  int // of the latest snapshot on the way here
	sinceSnapshot int // the bytes of the checkpoints after it
}

func newThreadState() *threadState {
	return &threadState{values: map[string]any{}, visits: map[string]any{}, added: map[string]any{}}
}

// beginCheckpoint takes c's step, run, input and visits. Its changes are applied next.
func (f *threadState) beginCheckpoint(c *Checkpoint) {
	f.step = c.Step
	if c.Source == FromInput {
		f.input, f.caught = "", nil
		clear(f.visits)
		clear(f.added)
	}
	if c.run != "" {
		f.run = c.run
	}
	if c.input != nil {
		f.input = *c.input
	}
	if c.layout != nil {
		f.layout = *c.layout
	}
	f.countVisits(c.Nodes, 1)
	for i := range c.Nodes {
		f.caught = append(f.caught, c.Nodes[i].Caught...)
	}
}

func (f *threadState) countVisits(nodes []NodeRun, more int) {
	for i := range nodes {
		visits, _ := f.visits[nodes[i].Name].(int)
		f.visits[nodes[i].Name] = visits + more
	}
}

func (f *threadState) apply(changes []Change) error {
	for _, c := range changes {
		changed, err := c.applyTo(f.values[c.Field])
		if err != nil {
			return fmt.Errorf("field %q: %w", c.Field, err)
		}
		f.values[c.Field] = changed
		// Removals are ignored: added lists what the run said, even if it was trimmed since.
		if _, isMessages := c.Value.([]value.Message); isMessages && c.Op != OpSet {
			if f.added[c.Field], err = c.applyTo(f.added[c.Field]); err != nil {
				return fmt.Errorf("field %q: %w", c.Field, err)
			}
		}
	}
	return nil
}

func (f *threadState) endCheckpoint(c *Checkpoint) { f.id, f.next, f.joins = c.ID, c.Next, c.joins }

// declared returns the fields that the flow declared when it last ran.
func (f *threadState) declared() map[string]any {
	state := make(map[string]any, len(f.layout.fields))
	for _, name := range f.layout.fields {
		state[name] = clipped(f.values[name])
	}
	return state
}

// wantsSnapshot reports whether the changes since the last snapshot outweigh
// it. Loading then reads at most twice the state, and snapshots take about as
// much disk as the changes do.
func (f *threadState) wantsSnapshot() bool {
	const smallestWorthwhile = 8 << 10
	return f.sinceSnapshot > max(f.snapshotSize, smallestWorthwhile)
}
