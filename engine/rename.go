package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/internal/lists"
)

// A thread stores nodes by name. When one is renamed, a checkpoint records that, and the
// journal of the step under way goes on using the name under which the step began.

func (p *program) linkFormerNames() error {
	for i := range p.Fields {
		for _, former := range p.Fields[i].Was {
			if p.fields[former.Name] != nil {
				return fmt.Errorf("flow %q: state.%s cannot have been %s, which still exists", p.Name, p.Fields[i].Name, former.Name)
			}
		}
	}
	for i := range p.Nodes {
		for _, former := range p.Nodes[i].Was {
			if _, exists := p.nodeIndex[former]; exists || p.renamed[former] != "" {
				return fmt.Errorf("flow %q: node %s cannot have been %s, which is or was another node", p.Name, p.Nodes[i].Name, former)
			}
			setKey(&p.renamed, former, p.Nodes[i].Name)
		}
	}
	return nil
}

func withRenameHint(noNode error) error {
	return fmt.Errorf("%w (a renamed node needs `was`)", noNode)
}

func (p *program) presentName(node string) string { return cmp.Or(p.renamed[node], node) }

// isOutdated reports whether the state must be fitted to the graph before a step.
func (w *graphRun) isOutdated() bool {
	return w.state.layout.hash != w.layout.hash || w.renamedIn(w.state) != nil
}

// renamedIn returns the present names of the nodes that a state knows by former ones, or nil.
func (p *program) renamedIn(f *threadState) (renamed map[string]string) {
	if p.renamed == nil {
		return nil
	}
	names := slices.Concat(f.next, slices.Concat(f.chains...), slices.Collect(maps.Keys(f.visits)))
	for _, join := range f.joins {
		names = append(names, join.from...)
	}
	for entry, holder := range f.holders {
		names = append(names, entry, holder)
	}
	for _, name := range names {
		if present := p.renamed[name]; present != "" {
			setKey(&renamed, name, present)
		}
	}
	return renamed
}

// renameNodes changes visits and notes in place, and replaces the other parts.
func (f *threadState) renameNodes(renamed map[string]string) {
	if len(renamed) == 0 {
		return
	}
	rename := func(name string) string { return cmp.Or(renamed[name], name) }
	renameSet := func(names []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(lists.Map(names, rename))))
	}
	f.next = renameSet(f.next)
	f.joins = lists.Map(f.joins, func(a arrival) arrival { return arrival{renameSet(a.from), renameSet(a.arrived)} })
	f.chains = lists.Map(f.chains, func(chain []string) []string { return lists.Map(chain, rename) })
	f.caught = lists.Map(f.caught, func(failure Failure) Failure { failure.Node = rename(failure.Node); return failure })
	holders := map[string]string{}
	for entry, holder := range f.holders {
		holders[rename(entry)] = rename(holder)
	}
	f.holders = holders
	for _, former := range slices.Sorted(maps.Keys(renamed)) {
		present := renamed[former]
		before, _ := f.visits[former].(int)
		since, _ := f.visits[present].(int)
		f.visits[present] = before + since
		delete(f.visits, former)
		moveKey(f.notes, former, present)
	}
}

// namesKey is the entry with the names that nodes had when the step began, by their present ones.
const namesKey = "names"

func (j *journal) names() map[string]any {
	var names map[string]any
	if e := j.get(namesKey); e != nil {
		names, _ = e.response.Value.(map[string]any)
	}
	return names
}

// keepNames notes a renaming, if a step is under way.
func (j *journal) keepNames(renamed map[string]string, next []string) {
	if len(renamed) == 0 || j.isEmpty() {
		return
	}
	names := maps.Collect(maps.All(j.names()))
	for _, former := range next {
		if present := renamed[former]; present != "" {
			names[present] = cmp.Or(names[former], any(former))
		}
	}
	j.put(namesKey, &entry{response: Response{Value: names}})
}

// journalName returns the name by which the current step's journal knows one of the thread's own nodes.
func (inv *invocation) journalName(node string) string {
	if former, renamed := inv.journalNames[node].(string); renamed {
		return former
	}
	return node
}
