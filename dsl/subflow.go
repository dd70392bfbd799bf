package dsl

import (
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// maxFlows bounds the flows that one flow runs, counted once for each caller.
const maxFlows = 1000

// subflowAt returns the flow that an option names. It returns nil if the flow
// cannot be read, or has errors that hide its fields.
func subflowAt(s *section, option string) *compiler {
	written, given := s.Constant(option).(string)
	if !given {
		return nil
	}
	path, vars := s.at.Resolve(written), s.c.knownValues(s.node.Get("vars"))
	if s.c.stateless { // it may count on its caller's models
		s.c.read(path, s.pos(option))
		return nil
	}
	key := path
	if len(vars) > 0 {
		key += "\x00" + value.JSON(vars)
	}
	child := s.c.subflows[key]
	if child == nil {
		if child = s.c.compileSubflow(path, vars, s.pos(option)); child == nil {
			return nil
		}
		s.c.subflows[key] = child
	}
	s.uses(inspect.File, path)
	if child.top == nil || child.unreadable["state"] {
		return nil
	}
	s.owner.subflow = child
	return child
}

// compileSubflow returns nil after reporting, at pos, why the file cannot be a subflow.
func (c *compiler) compileSubflow(path string, vars map[string]any, pos diag.Pos) *compiler {
	data, ok := c.read(path, pos)
	if !ok {
		return nil
	}
	for caller := c; caller != nil; caller = caller.parent {
		if c.sameFile(caller.source.Path, path) {
			c.Errorf(pos, "recursion", "%s would run itself; repeat work with a loop of edges, or with for_each", path)
			return nil
		}
	}
	if c.flows >= maxFlows {
		c.Errorf(pos, "limit", "a flow may run %d flows at most, at all depths together", maxFlows)
		return nil
	}
	child := c.newCompiler(Source{Path: path, Data: data}, c)
	if child.stateless {
		c.Errorf(pos, "invalid-value", "%s is a library, and has no nodes to run; name it under `use`", path)
		return nil
	}
	child.passedVars = vars
	if child.compileFile(); child.HasErrors() { // its warnings are reported only when it is checked itself
		c.List = append(c.List, child.findings(false)...)
	}
	return child
}

// knownValues returns those entries of a mapping that need nothing of a run. It reports nothing.
func (c *compiler) knownValues(n *syntax.Node) map[string]any {
	if n == nil {
		return nil
	}
	scratch, known := c.scratch(), map[string]any{}
	values := valueCompiler{section: &section{c: scratch, scope: c.constants, owner: &component{}}}
	for _, pair := range n.Pairs {
		if v := scratch.evalNow(values.compile(pair.Value, anyType), pair.Value); v != nil {
			known[pair.Key.Text] = v
		}
	}
	return known
}

// Vars refuses a value from a run for a var that is built into the subflow.
func (b nodeBuilder) Vars(option string) nodes.Template {
	n, child := b.value(option), b.owner.subflow
	if n == nil {
		return nil
	}
	if child == nil || child.unreadable["vars"] {
		return b.Arguments(option, nil)
	}
	for _, pair := range n.Pairs {
		name, reads := pair.Key.Text, readsUnder(b.scope, pair.Value)
		b.c.index.Refer(child, inspect.Var, pair.Key)
		if _, isFixed := child.graph.FixedVars[name]; isFixed && slices.ContainsFunc(reads, readsRun) {
			b.c.Errorf(pair.Value.Pos, "invalid-value", "a setting of that flow reads vars.%s when it is loaded, so the value cannot come from a run", name)
		} else if isFixed {
			b.c.fixVars(reads)
		}
	}
	return b.arguments(option, n, objectOf(child.graph.Vars...))
}

// keepingMessages checks a subflow's arguments. It leaves the messages for a
// field of that type as they are, where each would be turned into a map and back.
func keepingMessages(fields value.Type) func(any) (any, error) {
	return func(v any) (any, error) {
		given, _ := v.(map[string]any)
		kept, others := map[string]any{}, map[string]any{}
		for name, v := range given {
			f, _ := fields.Field(name)
			if _, isMessages := v.([]value.Message); isMessages && f.Type.Kind == value.Messages {
				kept[name] = v
			} else {
				others[name] = v
			}
		}
		if len(kept) > 0 {
			v = others
		}
		checked, err := value.MapOf(anyType).Coerce(v)
		if err == nil {
			maps.Copy(checked.(map[string]any), kept)
		}
		return checked, err
	}
}
