package exprs

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/graphrun/graphrun/engine/value"
)

// A Text is an expression or a template as it is written, for an editor to ask about. It may have mistakes.
type Text struct {
	Scope      *Scope
	Text       string
	IsTemplate bool
}

// programs returns the expressions that parse, with all the types that could be inferred.
func (t Text) programs() (programs []*program) {
	add := func(src *source) {
		if tree, _ := src.parse(); tree != nil {
			if c := t.Scope.check(src, tree); !c.exhausted() {
				programs = append(programs, c.program)
			}
		}
	}
	if !t.IsTemplate {
		add(&source{text: t.Text})
		return programs
	}
	for src := range sourcesIn(t.Text) {
		add(src)
	}
	return programs
}

// A Mention is a name in an expression: a key of an object, or a text that a value is compared with.
type Mention struct {
	Origin string // of that object or value, such as state or run.errors.node
	Name   string
	Offset int
	Dotted bool // it stands after a dot, and not in quotes
}

// Mentions follows values through let, filter, map and the like. Its order is not fixed.
func (t Text) Mentions() (mentions []Mention) {
	for _, p := range t.programs() {
		add := func(origin string, n ast.Node) {
			if word, isText := n.(*ast.StringNode); isText && origin != "" && word.Location().To > 0 {
				at := p.source.locate(word.Location())
				if written := p.source.slice(at); written == word.Value {
					mentions = append(mentions, Mention{origin, word.Value, at.from, true})
				} else if written[1:len(written)-1] == word.Value {
					mentions = append(mentions, Mention{origin, word.Value, at.from + 1, false})
				}
			}
		}
		for n := range p.types {
			if member, ok := n.(*ast.MemberNode); ok && p.typeOf(member.Node).kind == kindObject {
				add(p.typeOf(member.Node).origin, member.Property)
			}
			p.comparisons(n, func(subject *typ, operand ast.Node) { add(subject.origin, operand) })
		}
	}
	return mentions
}

// typeOf is any for a node that a mistake kept from being checked.
func (p *program) typeOf(n ast.Node) *typ {
	if t := p.types[n]; t != nil {
		return t
	}
	return anyType
}

// comparisons passes each operand that n looks for in a value, with the type of that value or of its elements.
func (p *program) comparisons(n ast.Node, visit func(subject *typ, operand ast.Node)) {
	var left, right ast.Node
	if b, ok := n.(*ast.BinaryNode); ok && (b.Operator == "==" || b.Operator == "!=" || b.Operator == "in" || b.Operator == "??") {
		left, right = b.Left, b.Right
	} else if call, ok := n.(*ast.BuiltinNode); ok && call.Name == "get" && len(call.Arguments) == 2 {
		left, right = call.Arguments[0], call.Arguments[1]
	} else {
		return
	}
	for _, sides := range [][2]ast.Node{{left, right}, {right, left}} {
		for _, operand := range elementsOf(sides[1]) {
			visit(leaf(p.typeOf(sides[0])), operand)
		}
	}
}

// elementsOf is outcomes, which also goes into lists.
func elementsOf(n ast.Node) (elements []ast.Node) {
	for _, outcome := range outcomes(n) {
		if list, ok := outcome.(*ast.ArrayNode); ok {
			for _, element := range list.Nodes {
				elements = append(elements, elementsOf(element)...)
			}
		} else {
			elements = append(elements, outcome)
		}
	}
	return elements
}

// A Part is a part of an expression, with its type in words.
type Part struct {
	Offset, Length int
	Text, Type     string
	Doc            string // a field's description, or what a function takes
}

// PartAt returns the smallest part around an offset.
func (t Text) PartAt(offset int) (part Part, found bool) {
	for _, p := range t.programs() {
		if whole := p.source.whole(); offset < whole.from-len("${") || offset > whole.to {
			continue
		}
		n := p.nodeAt(offset)
		at := p.source.span(n)
		part = Part{Offset: at.from, Length: at.to - at.from, Text: p.source.quote(n), Type: p.typeOf(n).inFull(), Doc: p.docOf(n)}
		return part, p.typeOf(n).kind != kindNever
	}
	return part, false
}

// nodeAt returns the node whose own token is at an offset, or else the whole expression.
func (p *program) nodeAt(offset int) ast.Node {
	found := ast.Find(p.tree, func(n ast.Node) bool { // the last one, so a member and not its name
		at := p.source.locate(n.Location())
		_, isConditional := n.(*ast.ConditionalNode) // it carries the place of the token after it
		return at.from <= offset && offset < at.to && p.types[n] != nil && !isConditional
	})
	if found == nil {
		return p.tree
	}
	return found
}

func (p *program) docOf(n ast.Node) string {
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return meaning(p.typeOf(n).origin)
	case *ast.MemberNode:
		name, _ := literal(n.Property)
		return cmp.Or(p.typeOf(n.Node).description(as[string](name)), meaning(p.typeOf(n).origin))
	case *ast.BuiltinNode:
		return signature(n.Name)
	case *ast.CallNode:
		if _, isMethod := n.Callee.(*ast.MemberNode); !isMethod {
			return signature(calleeName(n)) + "\n\n" + meaning(calleeName(n))
		}
	}
	return ""
}

// description returns that of an object's field, if it was declared with one.
func (t *typ) description(name string) string {
	if t.shape == nil || t.shape.declared == nil {
		return ""
	}
	f, _ := t.shape.declared.Field(name)
	return f.Description
}

// inFull is String with the values of an enum, and null.
func (t *typ) inFull() string {
	text := t.String()
	if enum := leaf(t).enum; enum != nil {
		text += " (" + shorten(strings.Join(collect(enum, value.Text), ", "), maxMessage) + ")"
	}
	if t.nullable && t.kind != kindNull {
		text += " or null"
	}
	return text
}

// TypeName returns a type in the words of a Part.
func TypeName(t value.Type) string {
	if t.Date || t.File {
		return t.String() + map[bool]string{true: " or null"}[t.Nullable]
	}
	return declared(t, "").inFull()
}

func signature(name string) string {
	if f, known := functions()[name]; known {
		return f.signature(name)
	}
	return name + "(list, expression with # for each element)"
}

func (f function) signature(name string) string {
	params := collect(f.params, kind.String)
	for i := f.least(); i < len(params); i++ {
		params[i] = "[" + params[i] + "]"
	}
	if f.variadic {
		params = append(params, "…")
	}
	return fmt.Sprintf("%s(%s)", name, strings.Join(params, ", "))
}
