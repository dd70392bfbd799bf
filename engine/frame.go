package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// A frame is a thread as it stands at one checkpoint: the sum of the changes
// up to there. Running and loading build it with the same methods, so that
// what is read back is what ran.
type frame struct {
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

func newFrame() *frame {
	return &frame{values: map[string]any{}, visits: map[string]any{}, added: map[string]any{}}
}

// enter takes on what c says of itself, apart from its changes and next nodes.
func (f *frame) enter(c *Checkpoint) {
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
	for i := range c.Nodes {
		node := &c.Nodes[i]
		visits, _ := f.visits[node.Name].(int)
		f.visits[node.Name] = visits + 1
		f.caught = append(f.caught, node.Caught...)
	}
}

func (f *frame) apply(changes []Change) error {
	for _, c := range changes {
		changed, err := c.applyTo(f.values[c.Field])
		if err != nil {
			return fmt.Errorf("field %q: %w", c.Field, err)
		}
		f.values[c.Field] = changed
		// Removals are passed over: what was said in a run stays said.
		if _, isMessages := c.Value.([]value.Message); isMessages && c.Op != OpSet {
			if f.added[c.Field], err = c.applyTo(f.added[c.Field]); err != nil {
				return fmt.Errorf("field %q: %w", c.Field, err)
			}
		}
	}
	return nil
}

func (f *frame) leave(c *Checkpoint) { f.id, f.next, f.joins = c.ID, c.Next, c.joins }

// replay advances a frame that nothing else has seen yet through stored
// checkpoints, given newest first. Being unseen, its maps can change in place.
func (f *frame) replay(newestFirst []*Checkpoint) error {
	replayChanges := func(changes []Change) error {
		for i, c := range changes {
			entries, wasMap := f.values[c.Field].(map[string]any)
			if more, isMap := c.Value.(map[string]any); c.Op == OpPut && wasMap && isMap {
				maps.Copy(entries, more)
			} else if err := f.apply(changes[i : i+1]); err != nil {
				return err
			}
		}
		return nil
	}
	for i := len(newestFirst) - 1; i >= 0; i-- {
		c := newestFirst[i]
		f.enter(c)
		for _, node := range c.Nodes {
			if err := replayChanges(node.Changes); err != nil {
				return err
			}
		}
		if err := replayChanges(c.Changes); err != nil {
			return err
		}
		f.leave(c)
	}
	return nil
}

// state returns the fields that the flow declared when it last ran.
func (f *frame) state() map[string]any {
	state := make(map[string]any, len(f.layout.fields))
	for _, name := range f.layout.fields {
		state[name] = tail(f.values[name], 0)
	}
	return state
}

// wantsSnapshot reports whether the changes since the last snapshot outweigh
// it. Loading then reads at most twice the state, and snapshots take about as
// much disk as the changes do.
func (f *frame) wantsSnapshot() bool {
	const smallestWorthwhile = 8 << 10
	return f.sinceSnapshot > max(f.snapshotSize, smallestWorthwhile)
}

// detached returns a copy that can change without touching f.
func (f *frame) detached() *frame {
	clone := *f
	clone.values, clone.added = make(map[string]any, len(f.values)), make(map[string]any, len(f.added))
	for name, v := range f.values {
		clone.values[name] = tail(v, 0)
	}
	for name, v := range f.added {
		clone.added[name] = tail(v, 0)
	}
	clone.visits, clone.caught = maps.Clone(f.visits), slices.Clip(f.caught)
	return &clone
}
