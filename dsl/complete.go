package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// This file tells an editor what may be written at its cursor, where that takes more than an option's kind.

func (c *compiler) isCompleting() bool { return c.index != nil && c.index.Completing == c.source.Path }

// compileAtCursor takes the place of compiling the nodes and edges, and leaves the graph unusable.
func (c *compiler) compileAtCursor() {
	for i := range c.decls {
		if c.decls[i].options.HoldsCursor() {
			c.addNode(i)
		}
	}
	for _, key := range []string{"edges", "intercept"} {
		edges, _ := c.edgeList(key)
		for _, s := range edges {
			if e := (edgeCompiler{s}); s.node.HoldsCursor() {
				e.nodeNames("from", engine.Start)
				e.compile()
			}
		}
	}
	c.top.static("max_steps")
	c.compileBudget(len(c.usedModels))
}

// offerFields offers the fields that an option may name. Only the node's type knows which
// those are, so the node is compiled with one field of each type in turn.
func (b nodeBuilder) offerFields(option string) {
	c, written := b.c, b.node.Get(option)
	c.index.OfferWhole(written, func() []inspect.Choice {
		items := written.OneOrMany()
		n, fits := items[slices.IndexFunc(items, (*syntax.Node).HoldsCursor)], map[string]bool{}
		defer func(text string) { n.Text = text }(n.Text)
		return inspect.Named(c, inspect.Field, slices.DeleteFunc(c.Declared(inspect.Field), func(name string) bool {
			f := &c.graph.Fields[c.fields[name]]
			shape := f.Type.String() + string(f.Reducer) + value.JSON(lists.Map(innermost(&f.Type).Fields, func(f value.Field) any { return f.Name + f.Type.String() }))
			if _, tried := fits[shape]; !tried {
				n.Text = name
				trial := c.scratch()
				trial.addNode(slices.IndexFunc(c.decls, func(d nodeDecl) bool { return d.name == b.owner.node }))
				fits[shape] = !slices.ContainsFunc(trial.List, func(d diag.Diagnostic) bool {
					return d.Code == "type-mismatch" && (d.Pos == n.Pos || d.Pos == b.pos(option))
				})
			}
			return !fits[shape]
		}))
	})
}

// offerNodes offers the flow's nodes, and a word of the language.
func (c *compiler) offerNodes(n *syntax.Node, word string) {
	c.index.OfferWhole(n, func() []inspect.Choice {
		return append(inspect.All(c, inspect.Node), inspect.Words(inspect.Keyword, word)...)
	})
}

func (b nodeBuilder) offerAgents(option string) {
	b.c.index.OfferWhole(b.node.Get(option), func() []inspect.Choice {
		others := slices.DeleteFunc(slices.Clone(b.c.decls), func(d nodeDecl) bool {
			return d.name == b.owner.node || !slices.ContainsFunc(d.spec.Options, func(o nodes.Option) bool { return o.Kind == nodes.AgentName })
		})
		return inspect.Named(b.c, inspect.Node, lists.Map(others, func(d nodeDecl) string { return d.name }))
	})
}

// offerLabels offers the values of a classifier's field, under its examples and in the option that gave its fallback.
func (b nodeBuilder) offerLabels(examples string, into nodes.Field, fallback string) {
	labels := func() []inspect.Choice { return inspect.Values(into.Type) }
	b.c.index.OfferKeys(b.node.Get(examples), labels)
	for _, pair := range b.node.Pairs {
		if pair.Value.Text == fallback {
			b.c.index.OfferWhole(pair.Value, labels)
		}
	}
}

// offerNodeTypes offers the values of a node's type or, while it has none, that key.
func (c *compiler) offerNodeTypes(node *syntax.Node) {
	c.index.OfferWhole(node.Get("type"), func() []inspect.Choice {
		return lists.Map(c.Nodes, func(spec nodes.Spec) inspect.Choice {
			return inspect.Choice{Kind: inspect.Type, Label: spec.Type, Detail: spec.Summary, Doc: spec.Description}
		})
	})
	if !slices.ContainsFunc(c.Nodes, func(spec nodes.Spec) bool { return node.Get("type") != nil && spec.Type == node.Get("type").Text }) {
		c.index.OfferKeys(node, func() []inspect.Choice { return inspect.Options(grammar.Node(&unknownType)) })
	}
}

func (d fieldCompiler) offerTypes() {
	d.c.index.Offer(d.node.Get("type"), func(typed string) []inspect.Choice {
		words := lists.Map(grammar.SimpleTypes, value.Type.String)
		if !strings.Contains(typed, "<") {
			words = append(words, grammar.UsualCollections...)
		}
		return lists.Map(append(inspect.Words(inspect.Type, words...), inspect.All(d.c, inspect.Type)...), func(c inspect.Choice) inspect.Choice {
			c.Typed = typed[strings.LastIndex(typed, "<")+1:]
			return c
		})
	})
}

func (s modelSection) offerProviders() {
	s.c.index.OfferWhole(s.node.Get("model"), func() []inspect.Choice {
		return inspect.Words(inspect.Model, lists.Map(model.Providers(), func(name string) string { return name + "/" })...)
	})
}

// offerValues offers what may be written for a value of one of the types.
func (v valueCompiler) offerValues(n *syntax.Node, types []value.Type) {
	if v.c.index == nil {
		return
	}
	for _, t := range types {
		v.c.index.OfferWhole(n, func() []inspect.Choice { return inspect.Values(t) })
		v.c.index.OfferKeys(n, func() []inspect.Choice { return inspect.Members(t.Fields) })
	}
}
