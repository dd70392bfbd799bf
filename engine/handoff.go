package engine

import (
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// maxRepeats is how often one node may hand on to the same other before any answers.
// It leaves room for a supervisor that sends a specialist back to work.
const maxRepeats = 4

// HandOff says that another node goes on in this one's place, in the next step.
// From then on it also runs whenever an edge of the thread leads to this one,
// until it hands on in turn. It must be among the node's Handoffs.
func (t *Task) HandOff(to string) error {
	from := t.node.Name
	if t.index != NoIndex || !slices.Contains(t.node.Handoffs, to) {
		return failuref(kindOther, "%s cannot hand on to %s", from, to)
	}
	for _, chain := range t.graph.state.chainsTo(from) {
		repeats := 0
		for i := range chain[1:] {
			if chain[i] == from && chain[i+1] == to {
				repeats++
			}
		}
		if repeats >= maxRepeats {
			return failuref(kindMaxSteps, "the agents pass the conversation back and forth: %s has handed it to %s %d times, and none has answered; "+
				"make their descriptions and instructions say who deals with what", from, to, repeats)
		}
	}
	t.sequel = &sequel{handoff: to}
	return nil
}

// HandoffTarget returns the present name of one of the node's Handoffs, or "" for any other
// name. That node is not available while its condition is false.
func (t *Task) HandoffTarget(name string) (node string, available bool) {
	if node = t.graph.presentName(name); !slices.Contains(t.node.Handoffs, node) {
		return "", false
	}
	return node, !t.graph.wouldSkip(t.graph.nodeIndex[node], &t.Scope)
}

// wouldSkip is false if the condition fails, so that its node runs and reports that.
func (w *graphRun) wouldSkip(node int, scope *Scope) bool {
	runs, err := evalCondition(w.Nodes[node].When, scope)
	return !runs && err == nil
}

// Entries returns, for each of the next nodes that stands in for another, that other.
func (c *Checkpoint) Entries() map[string]string {
	entries := map[string]string{}
	for _, chain := range c.chains {
		entries[chain[len(chain)-1]] = chain[0]
	}
	return entries
}

func (p *program) linkHandoffs() (err error) {
	if !slices.ContainsFunc(p.Nodes, func(n Node) bool { return len(n.Handoffs) > 0 }) {
		return nil
	}
	byNode := make([][]int, len(p.Nodes))
	for i := range p.Nodes {
		if byNode[i], err = p.resolve(p.Nodes[i].Handoffs); err != nil {
			return err
		}
	}
	p.routes.AddHandoffs(byNode)
	return nil
}

func (f *threadState) chainsTo(node string) (chains [][]string) {
	for _, chain := range f.chains {
		if chain[len(chain)-1] == node {
			chains = append(chains, chain)
		}
	}
	return chains
}

// holdersAt returns the holders as c leaves them so far.
func (w *graphRun) holdersAt(c *Checkpoint) map[string]string {
	if c.holders != nil {
		return c.holders
	}
	return w.state.holders
}

// changeHolders returns the holders for c to change.
func (w *graphRun) changeHolders(c *Checkpoint) map[string]string {
	if c.holders == nil {
		c.holders = maps.Collect(maps.All(w.state.holders))
	}
	return c.holders
}

// handOn records in c that one node has passed the conversation to another.
func (w *graphRun) handOn(c *Checkpoint, from, to string) {
	holders, chains := w.changeHolders(c), w.state.chainsTo(from)
	if chains == nil {
		chains = [][]string{{from}}
	}
	for _, chain := range chains {
		holders[chain[0]], c.chains = from, append(c.chains, append(slices.Clip(chain), to))
	}
	for entry, holder := range holders {
		if holder == from {
			holders[entry] = to
		}
	}
	delete(holders, to)
}

// redirect returns the node that runs when an edge leads to entry. The entry's own
// condition guards whoever stands in for it.
func (w *graphRun) redirect(c *Checkpoint, entry int, scope *Scope) int {
	name := w.nodeNames[entry]
	holder, isHeld := w.holdersAt(c)[name]
	if !isHeld {
		return entry
	}
	standIn, exists := w.nodeIndex[holder]
	if !exists || !slices.Contains(w.routes.StandIns(entry), standIn) { // the flow was edited
		delete(w.changeHolders(c), name)
		return entry
	}
	if runs, err := evalCondition(w.Nodes[entry].When, scope); !runs || err != nil {
		return entry // which is then skipped, or fails
	}
	if w.wouldSkip(standIn, scope) { // or nobody would answer
		delete(w.changeHolders(c), name)
		return entry
	}
	c.chains = append(c.chains, []string{name, holder})
	return standIn
}

// endHandoffsIfCleared must follow the reducing of c's writes. A summary only removes
// messages, so a step clears the conversation only by replacing all of it.
func (w *graphRun) endHandoffsIfCleared(c *Checkpoint) {
	wasWritten := func(f savedField) bool { return f.name == w.Conversation }
	if len(w.state.holders) == 0 || !slices.ContainsFunc(w.before.fields, wasWritten) {
		return
	}
	before, _ := w.before.original(w.Conversation).([]value.Message)
	after, _ := w.state.values[w.Conversation].([]value.Message)
	replaces := func(change Change) bool { return change.Field == w.Conversation && change.Op == OpSet }
	if c.Source == FromStep && !slices.ContainsFunc(c.Nodes, func(n NodeRun) bool { return slices.ContainsFunc(n.Changes, replaces) }) {
		return
	}
	kept := make(map[string]bool, len(after))
	for i := range after {
		kept[after[i].ID] = true
	}
	if len(before) > 0 && !slices.ContainsFunc(before, func(m value.Message) bool { return kept[m.ID] }) {
		c.holders = map[string]string{}
	}
}
