package dsl

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// A request does not show all that decides what comes of a call. The rest is in the flow's
// text, from which this file makes the engine.CallTraits that a replay compares.

// A definition identifies some of a flow's text, and names the values that this reads.
type definition struct {
	sum   string
	reads []exprs.Read
}

func (d *definition) add(parts ...any) {
	sum := sha256.Sum256(fmt.Appendln([]byte(d.sum), parts...))
	d.sum = string(sum[:16])
}

func (d *definition) include(other definition) {
	d.add(other.sum)
	d.reads = append(d.reads, other.reads...)
}

func (d *definition) in(env nodes.Env) string {
	if len(d.reads) == 0 {
		return d.sum
	}
	sum := sha256.New()
	writeValuesRead(sum, d.reads, env)
	return d.sum + string(sum.Sum(nil))
}

// flowTraits describe the calls of one flow.
type flowTraits struct {
	*compiler
	scope *exprs.Scope // with every name that an option may see
	nodes map[string]*nodeTraits
	tools map[string]*toolTraits // by entry
	whole definition
}

type nodeTraits struct {
	index             int
	handling          definition
	models            map[string]*definition // by the name of a model
	servers, searches definition
	whole             *definition // see wholeOf
}

type toolTraits struct {
	isPure            bool
	reaches, handling definition
}

// describe adds a flow and its subflows. Fields count by the names that they have in present.
func (p *versionPair) describe(c *compiler, present *engine.Graph) {
	f := &flowTraits{compiler: c, scope: c.running, nodes: map[string]*nodeTraits{}, tools: map[string]*toolTraits{}}
	p.flows[c.graph] = f
	for _, name := range []string{"item", "index", "args", "result", "answer", "match", "env"} {
		f.scope = f.scope.With(name, anyType)
	}
	f.whole.add(c.graph.Hash)
	for _, key := range sortedKeys(c.subflows) {
		child := c.subflows[key]
		p.describe(child, child.graph)
		f.whole.include(p.flows[child.graph].whole)
	}
	for name, e := range c.tools.entries {
		f.tools[name] = p.describeTool(f, e)
	}
	for i := range c.decls {
		f.nodes[c.decls[i].name] = &nodeTraits{index: i, handling: f.handlingOf(i, present), models: map[string]*definition{}}
	}
	for _, r := range c.references {
		if r.kind == inspect.Model { // it may be the caller's
			f.whole.include(f.model(r.name))
		}
		if n := f.nodes[r.node]; n != nil {
			f.addReference(n, r)
		}
	}
	for _, n := range f.nodes {
		n.whole = f.wholeOf(n)
	}
}

// wholeOf returns all that decides what a node writes. It is nil unless that is known, and quick to compare.
func (f *flowTraits) wholeOf(n *nodeTraits) *definition {
	spec, s, d := f.decls[n.index].spec, f.options(n.index), &definition{}
	if !spec.Computes {
		return nil
	}
	for _, use := range f.outline.Nodes[n.index].Uses {
		field, isOne := f.graph.Field(use.Field)
		isScalar := slices.Contains([]value.Kind{value.String, value.Int, value.Number, value.Bool}, field.Type.Kind)
		dependsOnValue := !slices.Contains([]engine.Reducer{"", engine.Replace, engine.Append}, field.Reducer)
		if !isOne || use.Access == check.Read && !isScalar || use.Access != check.Read && dependsOnValue {
			return nil
		}
		d.add(field.Name, field.Reducer, field.Description, string(field.Type.Schema()), value.JSON(field.Start()))
	}
	for _, option := range s.options {
		written := s.value(option.Name)
		f.addText(d, option.Name, written, option.Kind == nodes.Condition)
		if option.Kind == nodes.Examples && written.IsScalar() {
			d.add(f.includeText(written).Text)
		}
	}
	for _, name := range sortedKeys(n.models) {
		d.include(*n.models[name])
	}
	return d
}

func (f *flowTraits) addReference(n *nodeTraits, r reference) {
	switch r.kind {
	case inspect.Model:
		n.models[f.findModel(r.name).Name()] = new(f.model(r.name))
	case inspect.Knowledge:
		n.searches.include(f.knowledgeBase(r.name))
	case inspect.Tool:
		tool := f.tools[r.name]
		if f.compiler.tools.entries[r.name].server != nil { // only the server knows what it offers
			n.servers.include(tool.reaches)
		}
		if f.hidesRounds(n.index) {
			n.handling.include(tool.reaches)
			n.handling.include(tool.handling)
		}
	}
}

// hidesRounds reports whether a node makes all its rounds in one step, where only its first request can be seen.
func (f *flowTraits) hidesRounds(node int) bool {
	return f.decls[node].spec.Continues && f.graph.Nodes[node].ForEach != nil
}

func (f *flowTraits) options(node int) *section {
	options := grammar.Node(f.decls[node].spec)
	return &section{node: f.outline.Nodes[node].Written, at: f.decls[node].pos, options: options, read: make([]bool, len(options))}
}

func (f *flowTraits) handlingOf(node int, present *engine.Graph) (d definition) {
	spec, s := f.decls[node].spec, f.options(node)
	if f.graph.Nodes[node].Key != nil {
		f.addText(&d, "key", s.value("key"), false)
	}
	for _, option := range spec.Options {
		n := s.value(option.Name)
		boundsRounds := option.Name == "max_rounds" || option.Name == "max_calls"
		isSeen := slices.Contains(spec.InRequests, option.Name) && (!boundsRounds || !f.hidesRounds(node))
		switch {
		case n == nil || isSeen:
		case option.Kind == nodes.WriteField || option.Kind == nodes.EditField || option.Kind == nodes.ReadField:
			d.add(option.Name, n.Kind == syntax.List)
			for _, field := range n.OneOrMany() {
				f.addField(&d, field.Text, present)
			}
		case option.Kind == nodes.Copies:
			for _, pair := range n.Pairs {
				f.addField(&d, pair.Key.Text, present)
				d.add(pair.Value.Text)
			}
		case option.Default == nil || value.JSON(n.Value()) != value.JSON(option.Default):
			f.addText(&d, option.Name, n, option.Kind == nodes.Condition)
		}
	}
	return d
}

func (f *flowTraits) addField(d *definition, name string, present *engine.Graph) {
	field, _ := f.graph.Field(name)
	for _, later := range present.Fields {
		if slices.ContainsFunc(later.Was, func(former engine.Former) bool { return former.Name == field.Name }) {
			name = later.Name
		}
	}
	d.add(name, cmp.Or(field.Reducer, engine.Replace))
}

// addText adds an option as it is written. isBare says that it is an expression, and no template.
func (f *flowTraits) addText(d *definition, name string, n *syntax.Node, isBare bool) {
	if n == nil {
		return
	}
	d.add(name, value.JSON(n.Value()))
	reads := readsUnder(f.scope, n)
	if isBare {
		if e, _ := f.scope.Compile(n.Text); e != nil {
			reads = e.Reads()
		}
	}
	for _, read := range reads {
		if slices.Contains([]string{"state", "vars", "input", "run"}, read.Root) {
			d.reads = append(d.reads, read)
		}
	}
}
