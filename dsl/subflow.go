package dsl

import (
	"os"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/diag"
)

// maxFlows bounds the flows that one flow runs, counted once for each caller.
const maxFlows = 1000

func (s *section) Flow(option string) *engine.Graph {
	written, given := s.Constant(option).(string)
	if !given {
		return nil
	}
	path := s.c.path(written)
	child, compiled := s.c.subflows[path]
	if !compiled {
		if child = s.compileSubflow(option, path); child == nil {
			return nil
		}
		if s.c.subflows == nil {
			s.c.subflows = map[string]*compiler{}
		}
		s.c.subflows[path] = child
	}
	if child.fields == nil { // too broken to say what its state is
		return nil
	}
	return child.graph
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
	child, findings := s.c.compile(source, s.c)
	for _, finding := range findings {
		if finding.Severity == diag.Error { // its warnings are for when it is checked itself
			s.c.List = append(s.c.List, finding)
		}
	}
	return child
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
