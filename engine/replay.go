package engine

import (
	"maps"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// A replayer advances a state through stored checkpoints. Nothing else has seen
// the state yet, so values change in place, where a run would copy them.
type replayer struct {
	*threadState
	checkpoint Checkpoint                  // reused for each
	texts      map[string]*strings.Builder // of the fields that text was added to
}

func (r *replayer) replay(record store.Record) error {
	c := &r.checkpoint
	if err := c.decode(record); err != nil {
		return err
	}
	r.beginCheckpoint(c)
	for i := range c.Nodes {
		if err := r.applyInPlace(c.Nodes[i].Changes); err != nil {
			return err
		}
	}
	r.endCheckpoint(c)
	r.sinceSnapshot += len(record.Body)
	return r.applyInPlace(c.Changes)
}

func (r *replayer) applyInPlace(changes []Change) error {
	for i := range changes {
		if !r.editInPlace(changes[i]) {
			if err := r.apply(changes[i : i+1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// editInPlace makes c if it is one of the changes that copy the whole value.
func (r *replayer) editInPlace(c Change) (done bool) {
	switch old := r.values[c.Field].(type) {
	case map[string]any:
		if more, ok := c.Value.(map[string]any); ok && c.Op == OpPut {
			maps.Copy(old, more)
			return true
		}
	case []value.Message:
		if ids, ok := c.Value.([]any); ok && c.Op == OpRemove {
			r.values[c.Field] = deleteMessages(old, ids)
			return true
		}
	case string:
		if more, ok := c.Value.(string); ok && c.Op == OpAppend {
			r.addText(c.Field, old, more)
			return true
		}
	}
	return false
}

func (r *replayer) addText(field, old, more string) {
	text := r.texts[field]
	if text == nil || text.String() != old {
		text = &strings.Builder{}
		text.WriteString(old)
		setKey(&r.texts, field, text)
	}
	text.WriteString(more)
	r.values[field] = text.String()
}
