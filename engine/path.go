package engine

import (
	"cmp"
	"strconv"
)

// path tells this task from every other of the step. In a subflow it counts the
// node's visits, not steps, so that it stays the same on another way there.
func (t *Task) path() string {
	if !t.graph.isSubflow() {
		return t.pathBelow("", t.graph.inv.journalName(t.node.Name))
	}
	return t.pathBelow(t.graph.parentPath, t.node.Name)
}

func (t *Task) pathBelow(parent, path string) string {
	if parent != "" {
		visits, _ := t.graph.state.visits[t.node.Name].(int)
		path = parent + "/" + strconv.Itoa(visits) + "/" + path
		if steps := len(t.Notes()); steps > 0 {
			path += "#" + strconv.Itoa(steps)
		}
	}
	if t.index != NoIndex {
		path += "[" + strconv.Itoa(t.list.slot(t.index)) + "]"
	}
	return path + t.branch
}

// formerPaths returns the paths that the task may have had before nodes of a subflow were renamed.
func (t *Task) formerPaths() (paths []string) {
	w := t.graph
	if !w.isSubflow() || len(t.node.Was)+len(w.formerParents) == 0 {
		return nil
	}
	for _, parent := range append([]string{w.parentPath}, w.formerParents...) {
		for _, name := range append([]string{t.node.Name}, t.node.Was...) {
			paths = append(paths, t.pathBelow(parent, name))
		}
	}
	return paths[1:min(len(paths), maxFormer)]
}

// key returns the journal key of the task's next request with this identity.
func (t *Task) key(identity string) string {
	t.list.journalSlots()
	n := t.repeats[identity]
	setKey(&t.repeats, identity, n+1)
	return t.journalKey(identity, strconv.Itoa(n))
}

// journalKey returns the key of something of the task's. A subflow stores no
// names, so only the journal can tell under which of them its step began.
func (t *Task) journalKey(parts ...string) string {
	keyAt := func(path string) string { return digest(append([]string{path}, parts...)...) }
	key, former := keyAt(t.path()), t.formerPaths()
	if former == nil || t.graph.inv.journal.knows(key) {
		return key
	}
	for _, path := range former {
		if earlier := keyAt(path); t.graph.inv.journal.knows(earlier) {
			return earlier
		}
	}
	return key
}

// knows reports whether anything was journalled about a key, even if there is no outcome.
func (j *journal) knows(key string) bool {
	return cmp.Or(j.get(key), j.get(approvalKey(key, 0)), j.get(begunKey(key))) != nil
}

// begunKey marks a call in a subflow, so that it keeps its idempotency key if its node is renamed.
func begunKey(callKey string) string { return digest(callKey, "begun") }
