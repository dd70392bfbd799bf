package engine

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/codec"
)

// A replayer advances a state through stored checkpoints.
type replayer struct {
	*threadState
	private    bool       // nothing else has seen the values, so they change in place, where a run would copy them
	checkpoint Checkpoint // reused for each record
	patcher    codec.Patcher
}

func (r *replayer) replay(record store.Record) error {
	if err := r.checkpoint.decode(record); err != nil {
		return err
	}
	r.sinceSnapshot += len(record.Body)
	return r.follow(&r.checkpoint)
}

// follow applies c, whose parent is the state's checkpoint, and puts values in place of its patches.
func (r *replayer) follow(c *Checkpoint) error {
	grown, err := r.applyPatches(c)
	if err != nil {
		return err
	}
	r.beginCheckpoint(c)
	for change := range c.allChanges() {
		if !r.editInPlace(*change) {
			if err := r.apply([]Change{*change}); err != nil {
				return err
			}
		}
	}
	maps.Copy(r.values, grown)
	r.endCheckpoint(c)
	return nil
}

// applyPatches returns the lists that c sets with the spare capacity that their changes lack.
func (r *replayer) applyPatches(c *Checkpoint) (grown map[string]any, err error) {
	if !c.hasPatches() {
		return nil, nil
	}
	changesTo := map[string]int{}
	for change := range c.allChanges() {
		changesTo[change.Field]++
	}
	for change := range c.allChanges() {
		patch, isPatch := change.Value.(storedPatch)
		if !isPatch {
			continue
		}
		r.sinceSnapshot += patch.weight
		// The old value's memory is free only if no other change needs it.
		isOnly, reuse := changesTo[change.Field] == 1, codec.ReuseNothing
		if isOnly && change.Op == OpSet && r.private {
			reuse = codec.ReuseMaps
		} else if isOnly && (change.Op == OpSet || change.Op == OpPut) {
			reuse = codec.ReuseCapacity
		}
		v, err := r.patcher.Apply(change.Field, r.values[change.Field], patch.Patch, reuse)
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", change.Field, err)
		}
		if !isOnly && r.private { // v may be the old value itself, which an earlier change will edit in place
			v = editableCopy(v)
		}
		if change.Value = clipped(v); isOnly && change.Op == OpSet {
			setKey(&grown, change.Field, v)
		}
	}
	return grown, nil
}

// editInPlace makes c if it is one of the changes that copy the whole value.
func (r *replayer) editInPlace(c Change) (done bool) {
	switch old := r.values[c.Field].(type) {
	case map[string]any:
		if more, ok := c.Value.(map[string]any); ok && c.Op == OpPut && r.private {
			maps.Copy(old, more)
			return true
		}
	case []value.Message:
		if ids, ok := c.Value.([]any); ok && c.Op == OpRemove && r.private {
			r.values[c.Field] = deleteMessages(old, ids)
			return true
		}
	case string:
		if more, ok := c.Value.(string); ok && c.Op == OpAppend {
			r.values[c.Field] = r.patcher.Concat(c.Field, old, more)
			return true
		}
	}
	return false
}

// editableCopy copies as much of v as editInPlace would change.
func editableCopy(v any) any {
	switch v := v.(type) {
	case map[string]any:
		return maps.Clone(v)
	case []value.Message:
		return slices.Clone(v)
	default:
		return v
	}
}

// fillIn puts values in place of a checkpoint's patches. r spares it from loading
// the state for each, if it is given the checkpoints of a line from the oldest on.
func (v view) fillIn(r *replayer, c *Checkpoint) (err error) {
	if r.threadState == nil || r.id != c.Parent {
		if !c.hasPatches() {
			return nil
		}
		if r.threadState, err = v.stateAt(c.Parent); err != nil {
			return err
		}
	}
	return damaged(v.ID, "checkpoint "+c.ID, r.follow(c))
}

// allChanges yields the changes in the order in which they were made.
func (c *Checkpoint) allChanges() iter.Seq[*Change] {
	return func(yield func(*Change) bool) {
		for i := range len(c.Nodes) + 1 {
			changes := c.Changes
			if i < len(c.Nodes) {
				changes = c.Nodes[i].Changes
			}
			for j := range changes {
				if !yield(&changes[j]) {
					return
				}
			}
		}
	}
}

func (c *Checkpoint) hasPatches() bool {
	for change := range c.allChanges() {
		if _, isPatch := change.Value.(storedPatch); isPatch {
			return true
		}
	}
	return false
}
