package engine

import (
	"maps"
	"slices"
	"time"
)

// Edits are changes to the state from outside a run.
type Edits struct {
	Set     map[string]any // replaces fields
	Writes  map[string]any // go through the reducers, after Set
	Uploads                // the bytes of the files that they name, unless those are stored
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
	adjusted, err := w.adjust(w.state, writes, c.Source == FromInput, now)
	if err != nil {
		return err
	}
	if w.state.layout.hash != w.layout.hash {
		c.layout = &w.layout
	}
	c.renamed = w.renamedIn(w.state)
	w.before.reset(w.state)
	w.state.beginCheckpoint(c)
	w.countVisitsFromZero()

	ids := newIDSource(unique)
	writes = append(adjusted.writes, writes...)
	for i := range writes {
		writes[i].assignIDs(func() *idSource { return &ids }, now)
	}
	if err := w.state.apply(adjusted.renames); err != nil {
		return err
	}
	changes, err := w.reduce(writes, now)
	c.Changes = changes
	if adjusted.renames != nil {
		c.Changes = slices.Concat(adjusted.renames, changes)
	}
	w.endHandoffsIfCleared(c)
	return err
}

// checkPending reports a node or join that the state waits for and the graph lacks.
func (p *program) checkPending(f *threadState) error {
	if _, err := p.resolve(f.next); err != nil {
		return withRenameHint(err)
	}
	_, err := p.resolveJoins(f.joins)
	return err
}

// planStart sets the first nodes of a run: to, or else those that START leads to.
func (w *graphRun) planStart(c *Checkpoint, to []string, now time.Time) error {
	w.state.joins, w.state.chains = nil, nil
	if to == nil {
		return w.plan(c, []nodeResult{{index: w.start()}}, now)
	}
	first, err := w.resolve(to)
	slices.Sort(first)
	c.Next = w.names(slices.Compact(first))
	return err
}
