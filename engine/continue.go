package engine

import (
	"maps"
	"slices"
)

// Continue says that the node has not finished. Its writes are reduced and get a
// checkpoint, and it runs again in the next step, where note is the last of its
// [Task.Notes]. Its edges wait until then. The action must bound its own steps,
// since they do not count towards MaxSteps. An item of a for_each cannot continue.
func (t *Task) Continue(note any) error {
	if t.index != NoIndex {
		return failuref(kindOther, "an item of a for_each must finish in one step")
	}
	t.sequel = &sequel{note: note}
	return nil
}

// Notes returns the values that the node has passed to [Task.Continue] since it began.
func (t *Task) Notes() []any { return slices.Clip(t.graph.state.notes[t.node.Name]) }

// IsContinuing reports whether a node has begun in an earlier step, and has not finished.
func (s *Scope) IsContinuing(node string) bool { return s.graph.state.isContinuing(node) }

// A sequel is what follows a task in place of its node's edges: another node, or else itself.
type sequel struct {
	handoff string
	note    any
}

func (f *threadState) isContinuing(node string) bool { return f.notes[node] != nil }

// onlyContinues reports whether the next step begins no node.
func (f *threadState) onlyContinues() bool {
	return len(f.notes) > 0 && !slices.ContainsFunc(f.next, func(node string) bool { return !f.isContinuing(node) })
}

// keepNotes adds the notes of c, and drops those of nodes that have finished or were cancelled.
func (f *threadState) keepNotes(c *Checkpoint) {
	for i := range c.Nodes {
		if node := &c.Nodes[i]; node.Continues {
			setKey(&f.notes, node.Name, append(f.notes[node.Name], node.note))
		} else {
			delete(f.notes, node.Name)
		}
	}
	maps.DeleteFunc(f.notes, func(node string, _ []any) bool { return !slices.Contains(c.Next, node) })
}
