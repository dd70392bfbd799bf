package inspect

import (
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// An Index records what the compiler, or the reader of a test, took each part of the files for.
// Recording is cheap, and the work is left to the questions. A nil Index records nothing.
type Index struct {
	// Completing is the file that holds syntax.Cursor, if any. Only the way there need be compiled.
	Completing string

	mappings    []mapping
	expressions []Expression
	resolvers   []func(*References)
	offers      []func() []Choice
}

type mapping struct {
	*syntax.Node
	options []nodes.Option
}

// An Expression is a scalar that is compiled as an expression or a template.
type Expression struct {
	*syntax.Node
	Scope      *exprs.Scope
	IsTemplate bool
	Wanted     []value.Type
	Of         Names
	Arguments  Names // the flow whose fields name the members of args, if any
}

func (e Expression) text() exprs.Text {
	return exprs.Text{Scope: e.Scope, Text: e.Text, IsTemplate: e.IsTemplate}
}

// Mapping records that the keys of n are these options.
func (x *Index) Mapping(n *syntax.Node, options []nodes.Option, of Names) {
	if x == nil {
		return
	}
	x.mappings = append(x.mappings, mapping{n, options})
	x.offerOptions(n, options, of)
	for _, pair := range n.Pairs {
		if o := optionOf(pair, options); o != nil && (o.Kind == nodes.FlowFile || o.Kind == nodes.Examples) {
			x.Path(pair.Value, map[nodes.OptionKind][]string{nodes.FlowFile: {".yaml", ".yml", ".json"}}[o.Kind]...)
		}
	}
}

func optionOf(pair syntax.Pair, options []nodes.Option) *nodes.Option {
	for i := range options {
		if options[i].Name == pair.Key.Text {
			return &options[i]
		}
	}
	return nil
}

// Expression records an expression, whether or not it compiles.
func (x *Index) Expression(e Expression) {
	if x != nil {
		x.expressions = append(x.expressions, e)
		x.Offer(e.Node, e.choices)
	}
}

// Path records that n names a file. If there are extensions, the file has one of them.
func (x *Index) Path(n *syntax.Node, extensions ...string) {
	if x == nil || n == nil || n.Kind != syntax.String {
		return
	}
	x.Offer(n, func(typed string) []Choice { return filesAt(n.Pos, typed, extensions) })
	x.Resolve(func(r *References) {
		path := n.Pos.Resolve(n.Text)
		*r = append(*r, Reference{Kind: File, Name: path, Use: n.Pos, Declaration: diag.Pos{File: path, Line: 1, Column: 1}, Written: n})
	})
}

// Refer records that n is a name, if that is declared.
func (x *Index) Refer(of Names, kind Kind, n *syntax.Node) {
	if x != nil {
		x.Resolve(func(r *References) { r.Add(of, kind, n.Text, n, 0) })
	}
}

// ReferOutside records that n names a field, and also a member of a tool's result.
func (x *Index) ReferOutside(of Names, n *syntax.Node) {
	x.Resolve(func(r *References) {
		before := len(*r)
		if r.Add(of, Field, n.Text, n, 0); len(*r) > before {
			(*r)[before].Outside = true
		}
	})
}

// Resolve records a function that finds references, once somebody asks for them.
func (x *Index) Resolve(find func(*References)) {
	if x != nil {
		x.resolvers = append(x.resolvers, find)
	}
}

// Declare records the declarations of a flow.
func (x *Index) Declare(of Names) {
	x.Resolve(func(r *References) {
		for kind := range Kind(len(Sections)) {
			for _, name := range of.Declared(kind) {
				r.Add(of, kind, name, of.Entry(kind, name).Key, 0)
			}
		}
	})
}

// References returns all of them, ordered by Use.
func (x *Index) References() References {
	var all References
	for _, find := range x.resolvers {
		find(&all)
	}
	for _, e := range x.expressions {
		for _, m := range e.text().Mentions() {
			all.addMention(e, m)
		}
	}
	// An option may be read more than once, and a subflow is compiled for each caller.
	slices.SortStableFunc(all, compareReferences)
	return slices.CompactFunc(all, func(a, b Reference) bool { return compareReferences(a, b) == 0 })
}

// OptionAt returns the option whose key is at a place, or whose value is if that is a word of the language.
func (x *Index) OptionAt(at diag.Pos) (pair syntax.Pair, option *nodes.Option) {
	for _, m := range x.mappings {
		for _, pair := range m.Pairs {
			o := optionOf(pair, m.options)
			_, isAtKey := pair.Key.OffsetAt(at) // false for a key that a short form implies
			if o != nil && (isAtKey || (o.Name == "type" || o.Type.Enum != nil) && pair.Value.IsScalar() && pair.Value.Pos.Covers(at)) {
				return pair, o
			}
		}
	}
	return pair, nil
}

// PartAt returns the part of an expression at a place, and where that is written.
func (x *Index) PartAt(at diag.Pos) (part exprs.Part, pos diag.Pos, found bool) {
	for _, e := range x.expressions {
		if offset, ok := e.OffsetAt(at); ok {
			if part, found = e.text().PartAt(offset); found {
				return part, e.Span(part.Offset, part.Length), true
			}
		}
	}
	return part, pos, false
}
