package engine

import (
	"fmt"
	"time"
)

// checkWrite checks a value against the field that it is meant for.
func (p *program) checkWrite(name string, v any, overwrite bool) (write, error) {
	field, err := p.field(name)
	if err != nil {
		return write{}, err
	}
	if overwrite {
		v, err = field.Type.Coerce(v)
	} else {
		v, err = field.accept(v)
	}
	if err != nil {
		return write{}, fmt.Errorf("state.%s: %w", name, err)
	}
	return write{field: field, value: v, overwrite: overwrite, index: NoIndex}, nil
}

// apply reduces the writes of the latest step into the state, in the graph's order.
// After an error the state is as it was.
func (w *graphRun) apply(now time.Time) (*Checkpoint, error) {
	result := &w.latest
	if err := findConflict(result.nodes); err != nil {
		return nil, err
	}
	w.before.reset(w.state)
	c := &Checkpoint{Source: FromStep, Step: w.state.step + 1, Nodes: make([]NodeRun, len(result.nodes))}
	for i := range result.nodes {
		node := &result.nodes[i]
		var err error
		if node.Changes, err = w.reduce(node.writes, now); err != nil {
			w.before.restore(nil)
			return nil, failureOf(node.Name, NoIndex, failuref(kindType, "%v", err))
		}
		c.Nodes[i] = node.NodeRun
	}
	return c, w.conclude(c, result.effects.answer)
}

// conclude adds to c what follows from its nodes' changes, which the state already holds.
func (w *graphRun) conclude(c *Checkpoint, answer *Answer) error {
	w.endHandoffsIfCleared(c)
	for _, f := range w.bounded {
		w.before.save(f.Name)
		c.Changes = append(c.Changes, f.overflow(w.state.values[f.Name], c.Nodes)...)
	}
	if answer != nil {
		c.input = &answer.Text
	}
	w.state.beginCheckpoint(c)
	return w.state.apply(c.Changes)
}

// reduce applies one writer's writes to the state, and returns the changes.
func (w *graphRun) reduce(writes []write, now time.Time) ([]Change, error) {
	var all []Change
	var few [4]batch
	for _, batch := range batchWrites(few[:0], writes) {
		f, old := batch.field, w.state.values[batch.field.Name]
		w.before.save(f.Name)
		var changes []Change
		var err error
		switch {
		case batch.overwrite:
			changes = f.change(OpSet, keepShown(batch.values[0], old))
		case isEdits(batch.values[0]):
			changes, err = f.addMessages(old, w.before.original(f.Name), batch.values, now)
		default:
			changes, err = f.reduce(old, batch.values, now)
		}
		if err == nil {
			err = w.state.apply(changes)
		}
		if err != nil {
			return nil, fmt.Errorf("state.%s: %w", f.Name, err)
		}
		if all == nil {
			all = changes
		} else {
			all = append(all, changes...)
		}
	}
	return all, nil
}

// A batch is successive writes to one field, or a single overwrite.
type batch struct {
	field     *Field
	values    []any
	overwrite bool
}

func batchWrites(batches []batch, writes []write) []batch {
	for _, w := range writes {
		last := len(batches) - 1
		for last >= 0 && batches[last].field != w.field {
			last--
		}
		if last >= 0 && !w.overwrite && !batches[last].overwrite && isEdits(w.value) == isEdits(batches[last].values[0]) {
			batches[last].values = append(batches[last].values, w.value)
		} else {
			batches = append(batches, batch{w.field, []any{w.value}, w.overwrite})
		}
	}
	return batches
}

// findConflict refuses a step in which two tasks each set one field whole,
// because one of the values would be lost without a word.
func findConflict(nodes []nodeResult) error {
	type writer struct {
		node  string
		index int
	}
	describe := func(w writer) string {
		if w.index == NoIndex {
			return w.node
		}
		return fmt.Sprintf("%s (item %d)", w.node, w.index)
	}
	if len(nodes) == 1 && len(nodes[0].writes) < 2 {
		return nil
	}
	setBy := map[*Field]writer{}
	for i := range nodes {
		for _, w := range nodes[i].writes {
			if !w.overwrite && !w.field.replaces() {
				continue
			}
			this := writer{nodes[i].Name, w.index}
			if other, set := setBy[w.field]; set && other != this {
				return failuref(kindConflict, "%s and %s both replace state.%s in one step; give the field a reducer, or write it from one node",
					describe(other), describe(this), w.field.Name)
			}
			setBy[w.field] = this
		}
	}
	return nil
}
