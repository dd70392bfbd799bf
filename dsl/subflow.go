package dsl

import (
	"os"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/check"
)

// maxFlows bounds the flows that one flow runs, counted once for each caller.
const maxFlows = 1000

// callees are the flows that one node may run, by the option or tool that names each.
type callees map[string]*compiler

// mayRun notes that the node may run child, which is nil for a tool that is no flow.
func (s *section) mayRun(name string, child *compiler) {
	if s.c.runs[s.part.Pos] == nil {
		s.c.runs[s.part.Pos] = callees{}
	}
	if child != nil {
		s.c.runs[s.part.Pos][name] = child
		s.part.Waits = s.part.Waits || slices.ContainsFunc(child.outline.Nodes, func(part check.Part) bool { return part.Waits })
	}
}

func (s *section) Flow(option string) *engine.Graph {
	child := s.subflow(option)
	if child == nil {
		s.part.Waits = s.part.Waits || s.Has(option)
		return nil
	}
	s.mayRun(option, child)
	return child.graph
}

// subflow returns the flow that an option names, or nil if too little is known of it.
func (s *section) subflow(option string) *compiler {
	written, given := s.Constant(option).(string)
	if !given {
		return nil
	}
	path := s.c.path(written)
	child, compiled := s.c.subflows[path]
	if !compiled {
		child = s.compileSubflow(option, path)
	}
	if child != nil {
		if s.c.subflows == nil {
			s.c.subflows = map[string]*compiler{}
		}
		s.c.subflows[path] = child
	}
	if child == nil || child.top == nil || child.unreadable["state"] {
		return nil
	}
	return child
}

func (s *section) compileSubflow(option, path string) *compiler {
	source, err := Load(path)
	if err != nil {
		s.Errorf(option, "unknown-file", "%v", err)
		return nil
	}
	for caller := s.c; caller != nil; caller = caller.parent {
		if sameFile(caller.source.Path, path) {
			s.Errorf(option, "recursion", "%s would run itself; repeat work with a loop of edges, or with for_each", path)
			return nil
		}
	}
	if len(s.c.files) >= maxFlows {
		s.Errorf(option, "limit", "a flow may run %d flows at most, at all depths together", maxFlows)
		return nil
	}
	child := s.c.compile(source, s.c)
	if child.HasErrors() { // its warnings are for when it is checked itself
		s.c.List = append(s.c.List, child.findings(false)...)
	}
	return child
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
