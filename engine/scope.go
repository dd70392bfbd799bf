package engine

import (
	"cmp"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// A Scope is what a condition or a task can see.
type Scope struct {
	graph *graphRun
	state map[string]any
	now   time.Time
	step  int
	item  any
	index int
	list  *itemList // nil outside a for_each
}

// Field returns the value of a state field.
func (s *Scope) Field(name string) any { return clipped(s.state[name]) }

// Input returns the user's latest message or answer in this run.
func (s *Scope) Input() string { return s.graph.state.input }

// Now returns the step's time, which stays the same if the step runs again.
func (s *Scope) Now() time.Time {
	if p := s.graph.inv.player; p != nil {
		p.work.readClock = true
	}
	return s.now
}

// IsItem reports whether this is one item of a for_each.
func (s *Scope) IsItem() bool { return s.index != NoIndex }

// Thread returns the thread's id.
func (s *Scope) Thread() string { return s.graph.inv.header.ID }

// User returns the thread's owner.
func (s *Scope) User() string { return s.graph.inv.header.User }

// Run returns the ids of this run and of the thread's run before it.
func (s *Scope) Run() (id, previous string) {
	run := s.graph.inv.run
	return cmp.Or(run.turn, run.id), run.previous
}

// Conversation returns the field that receives the user's messages, or "".
func (s *Scope) Conversation() string { return s.graph.Conversation }

// Added returns the messages that this run has added to a field, including any
// that were removed since. A subflow's conversation starts with those of its caller's.
func (s *Scope) Added(field string) []value.Message {
	return s.graph.state.addedTo(field)
}

// Lookup returns what the flow language calls state, input, run, vars, item or
// index. The result is good only until the step ends.
func (s *Scope) Lookup(name string) any {
	switch name {
	case "state":
		return s.graph.visible(s.state)
	case "input":
		return s.Input()
	case "vars":
		return s.graph.vars
	case "item":
		return s.item
	case "index":
		return s.index
	case "run":
		usage := s.graph.usageValue
		if usage == nil {
			usage = noUsage()
		}
		return map[string]any{
			"thread": s.Thread(), "user": s.User(), "step": s.step, "usage": usage,
			"visits": s.graph.state.visits, "errors": s.graph.caught,
		}
	default:
		return nil
	}
}

func caughtAsValues(caught []Failure) []any {
	list := make([]any, len(caught))
	for i, f := range caught {
		entry := map[string]any{"node": f.Node, "index": nil, "kind": f.Kind, "message": f.Message}
		if f.Index != NoIndex {
			entry["index"] = f.Index
		}
		list[i] = entry
	}
	return list
}
