package dsl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

func (c *compiler) declareNodeNames(n *syntax.Node) []syntax.Pair {
	c.nodes = map[string]bool{}
	var names []string
	pairs := c.entries(n, "`nodes`")
	for _, pair := range pairs {
		switch name := pair.Key.Text; {
		case name == engine.Start || name == engine.End || name == engine.Continue:
			c.Errorf(pair.Key.Pos, "invalid-name", "%s is a word of the language; give the node another name", name)
			c.outline.Incomplete = true
		case name == "" || strings.ContainsAny(name, "/[#\x00"):
			c.Errorf(pair.Key.Pos, "invalid-name", "a node's name cannot be empty, or hold /, [ or #")
		}
		c.nodes[pair.Key.Text] = true
		names = append(names, pair.Key.Text)
	}
	if n != nil && n.Kind == syntax.Map && len(pairs) == 0 {
		c.Errorf(n.Pos, "invalid-value", "`nodes` is empty; a flow needs at least one")
		c.unreadable["nodes"] = true
	}
	c.running = c.runScope(names)
	return pairs
}

// addNode compiles the i-th node of the file.
func (c *compiler) addNode(i int, pair syntax.Pair) {
	node, part := engine.Node{Name: pair.Key.Text}, &check.Part{Pos: pair.Key.Pos, Spec: &unknownType, Faulty: true, Waits: true}
	errorsBefore := len(c.List)
	if c.expect(pair.Value, syntax.Map, "node "+pair.Key.Text) {
		spec, n := c.findSpec(pair)
		s := c.section("a node of type "+spec.Type, n, pair.Key.Pos, grammar.Node(spec), c.running).assuming(c.notNull.Nodes, i)
		part = s.describe()
		part.Spec, part.Waits = spec, spec.Asks
		s.compileNode(&node, spec)
		if part.Faulty = part.Faulty || spec == &unknownType || hasInvalid(s.node); !part.Faulty && !c.List[errorsBefore:].HasErrors() {
			s.reportUnasked()
		}
	}
	if runs := c.runs[part.Pos]; runs != nil {
		node.Subflows = []*engine.Graph{}
		for _, name := range sortedKeys(runs) {
			node.Subflows = append(node.Subflows, runs[name].graph)
		}
	}
	c.graph.Nodes = append(c.graph.Nodes, node)
	c.outline.Nodes = append(c.outline.Nodes, *part)
}

func hasInvalid(n *syntax.Node) bool {
	return n.Kind == syntax.Invalid || slices.ContainsFunc(n.Items, hasInvalid) ||
		slices.ContainsFunc(n.Pairs, func(pair syntax.Pair) bool { return hasInvalid(pair.Value) })
}

func (s *section) compileNode(node *engine.Node, spec *nodes.Spec) {
	node.Type, node.Category, s.asked["type"] = spec.Type, spec.Category, true
	node.Description, _ = s.verbatim("description").(string)
	node.Timeout, node.Cache, node.Salvage = s.Duration("timeout"), s.Duration("cache"), spec.Salvage
	if retry := s.group("retry"); retry != nil {
		node.Attempts, _ = retry.static("attempts").(int)
		node.Backoff = retry.Duration("backoff")
	}
	if onError, _ := s.verbatim("on_error").(string); onError == engine.Continue || s.c.nodes[onError] {
		node.OnError = onError
	} else if s.Has("on_error") {
		s.c.outline.Incomplete, s.c.outline.Lost = true, append(s.c.outline.Lost, []string{engine.End})
		if s.value("on_error").IsScalar() {
			s.Errorf("on_error", "unknown-node", "`on_error` is continue or a node's name, and there is no node %q%s",
				onError, s.c.hint(onError, namesIn(s.c.nodes, engine.Continue), ""))
		}
	}
	if s.Has("for_each") && !spec.NoForEach {
		s.compileForEach(node)
	}
	var guards []string
	node.When, guards = s.condition()
	node.Action = spec.Build(s.in(s.scope.Assuming(guards)))
	if s.forEach && s.part.Memory != nil && s.part.Memory.Writes && !s.Has("concurrency") {
		node.Concurrency = 1 // memory changes at once, so timing would decide the keys and the last word
	}
}

func (s *section) compileForEach(node *engine.Node) {
	e := s.expression("for_each", value.Type{Kind: value.List, Elem: &anyType, Nullable: true})
	s.part.ForEach = e
	list := expression{e, s.pos("for_each")}
	node.ForEach = func(scope *engine.Scope) ([]any, error) {
		v, err := list.Eval(scope)
		items, isList := value.Elements(v)
		if err == nil && !isList && v != nil {
			err = evalError{list.pos, fmt.Errorf("`for_each` needs a list, not %.60s", value.JSON(v))}
		}
		return items, err
	}
	node.Concurrency, _ = s.static("concurrency").(int)
	s.scope, s.forEach = s.scope.WithElement("item", e).With("index", intType), true
}

// reportUnasked reports the options that the node, as configured, would ignore.
func (s *section) reportUnasked() {
	for _, option := range s.options {
		if !s.Has(option.Name) || s.asked[option.Name] {
			continue
		}
		s.c.Errorf(s.node.Key(option.Name).Pos, "unused-option", "`%s` has no effect %s", option.Name, cmp.Or(option.NoEffect, "with this node's other options"))
	}
}
