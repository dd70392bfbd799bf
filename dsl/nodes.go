package dsl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/check"
	"github.com/graphrun/graphrun/internal/spell"
	"github.com/graphrun/graphrun/internal/syntax"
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
		case name == "" || strings.ContainsAny(name, "/[#\x00"):
			c.Errorf(pair.Key.Pos, "invalid-name", "a node's name cannot be empty, or hold /, [ or #")
		}
		c.nodes[pair.Key.Text] = true
		names = append(names, pair.Key.Text)
	}
	c.running = c.runScope(names)
	return pairs
}

func (c *compiler) compileNodes(pairs []syntax.Pair) {
	for _, pair := range pairs {
		node, part := engine.Node{Name: pair.Key.Text}, &check.Part{Pos: pair.Key.Pos}
		errorsBefore := len(c.List)
		if spec := c.findSpec(pair); spec != nil {
			s := c.section("a node of type "+spec.Type, pair.Value, pair.Key.Pos, optionsOf(spec), c.running)
			part = s.describe()
			s.compileNode(&node, spec)
			if !c.List[errorsBefore:].HasErrors() {
				s.reportUnasked()
			}
		}
		c.graph.Nodes = append(c.graph.Nodes, node)
		c.outline.Nodes = append(c.outline.Nodes, *part)
	}
}

func (c *compiler) findSpec(pair syntax.Pair) *nodes.Spec {
	if !c.expect(pair.Value, syntax.Map, "node "+pair.Key.Text) {
		return nil
	}
	n := pair.Value.Get("type")
	if i := slices.IndexFunc(c.Nodes, func(spec nodes.Spec) bool { return n != nil && spec.Type == n.Text }); i >= 0 {
		return &c.Nodes[i]
	}
	types := make([]string, len(c.Nodes))
	for i, spec := range c.Nodes {
		types[i] = spec.Type
	}
	if n != nil {
		if c.isWord(n, "`type`") {
			c.Errorf(n.Pos, "unknown-type", "there is no node type %q%s", n.Text, hintOrList(n.Text, types, "the types are"))
		}
		return nil
	}
	for _, option := range pair.Value.Pairs {
		if hint := spell.Hint(option.Key.Text, []string{"type"}); hint != "" {
			c.Errorf(option.Key.Pos, "unknown-key", "a node has no key %q%s", option.Key.Text, hint)
			return nil
		}
	}
	c.Errorf(pair.Key.Pos, "missing-key", "node %s needs a `type`: one of %s", pair.Key.Text, strings.Join(types, ", "))
	return nil
}

func (s *section) compileNode(node *engine.Node, spec *nodes.Spec) {
	node.Type, _ = s.Constant("type").(string)
	node.Description, _ = s.Constant("description").(string)
	node.Timeout, node.Cache, node.Salvage = s.Duration("timeout"), s.Duration("cache"), spec.Salvage
	if retry := s.group("retry"); retry != nil {
		node.Attempts, _ = retry.static("attempts").(int)
		node.Backoff = retry.Duration("backoff")
	}
	if onError, _ := s.Constant("on_error").(string); onError == engine.Continue || s.c.nodes[onError] {
		node.OnError = onError
	} else if onError != "" {
		s.Errorf("on_error", "unknown-node", "`on_error` is continue or a node's name, and there is no node %q%s",
			onError, spell.Hint(onError, append(sortedKeys(s.c.nodes), engine.Continue)))
	}
	if s.Has("for_each") && !spec.NoForEach {
		s.compileForEach(node)
	}
	var guards []string
	node.When, guards = s.condition()
	node.Action = spec.Build(s.in(s.scope.Assuming(guards)))
}

func (s *section) compileForEach(node *engine.Node) {
	e := s.expression("for_each", value.ListOf(anyType))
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
		if s.Has(option.Name) && !s.asked[option.Name] {
			s.c.Errorf(s.node.Key(option.Name).Pos, "unused-option", "`%s` has no effect with this node's other options; remove it", option.Name)
		}
	}
}
