package engine

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// Edits are changes to the state from outside a run.
type Edits struct {
	Set    map[string]any // replaces fields
	Writes map[string]any // go through the reducers, after Set
}

func (p *program) checkEdits(e Edits) ([]write, error) {
	var writes []write
	for i, values := range []map[string]any{e.Set, e.Writes} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			w, err := p.checkWrite(name, values[name], i == 0)
			if err != nil {
				return nil, err
			}
			writes = append(writes, w)
		}
	}
	return writes, nil
}

// prepare makes c, an input or an update, out of writes, and applies it to the
// state. First it fits the stored state to the graph, which may have changed.
func (w *graphRun) prepare(c *Checkpoint, writes []write, unique string, now time.Time) error {
	adjustments, err := w.adjustments(w.state, writes, c.Source == FromInput)
	if err != nil {
		return err
	}
	if w.state.layout.hash != w.layout.hash {
		c.layout = &w.layout
	}
	w.before.reset(w.state)
	w.state.beginCheckpoint(c)
	w.countVisitsFromZero()

	ids := newIDSource(unique)
	for i := range adjustments {
		adjustments[i].setAuthors(Start, adjustments[i].value, nil, nil) // a default is the flow's own text
	}
	writes = append(adjustments, writes...)
	for i := range writes {
		writes[i].assignIDs(func() *idSource { return &ids }, now)
	}
	c.Changes, err = w.reduce(writes, now)
	return err
}

// adjustments returns the writes that give new fields their defaults, reset
// those of scope run, and widen stored values to their fields' present types.
func (p *program) adjustments(f *threadState, given []write, newRun bool) ([]write, error) {
	var writes []write
	for i := range p.Fields {
		field := &p.Fields[i]
		stored, isStored := f.values[field.Name]
		givenAt := slices.IndexFunc(given, func(w write) bool { return w.field == field })
		var wanted any
		switch {
		case givenAt >= 0 && (given[givenAt].overwrite || field.replaces()):
			continue
		case !isStored || (newRun && field.PerRun):
			if field.Required && givenAt < 0 {
				return nil, RequiredError{field.Name}
			}
			wanted = field.Start()
		case f.layout.hash != p.layout.hash:
			var err error
			if wanted, err = refit(field.Type, stored); err != nil {
				return nil, fmt.Errorf("the stored state.%s no longer fits the flow: %w", field.Name, err)
			}
		default:
			continue
		}
		if !isStored || !reflect.DeepEqual(stored, wanted) {
			writes = append(writes, write{field: field, value: wanted, overwrite: true, index: NoIndex})
		}
	}
	return writes, nil
}

func refit(t value.Type, stored any) (any, error) {
	if _, isMessages := stored.([]value.Message); isMessages && t.Kind == value.Messages {
		return stored, nil
	}
	return t.Coerce(stored)
}

// checkPending reports a node or join that the state waits for and the graph lacks.
func (p *program) checkPending(f *threadState) error {
	if _, err := p.resolve(f.next); err != nil {
		return err
	}
	_, err := p.resolveJoins(f.joins)
	return err
}

// planStart sets the first nodes of a run: to, or else those that START leads to.
func (w *graphRun) planStart(c *Checkpoint, to []string, now time.Time) error {
	w.state.joins = nil
	if to == nil {
		return w.plan(c, []nodeResult{{index: w.start()}}, now)
	}
	first, err := w.resolve(to)
	slices.Sort(first)
	c.Next = w.names(slices.Compact(first))
	return err
}
