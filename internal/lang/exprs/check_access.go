package exprs

import (
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

func (c *checker) member(n *ast.MemberNode) *typ {
	base, mayBeNull := c.receiver(n.Node, isOptional(n))
	key := c.check(n.Property)
	var t *typ
	if name, isFixed := n.Property.(*ast.StringNode); isFixed {
		c.noteField(n, name)
		t = c.field(n, base, name)
	} else {
		t = c.index(n, base, key)
	}
	if mayBeNull {
		return t.withNull(true)
	}
	return t
}

// receiver checks what comes before a dot or bracket. It also reports whether an
// optional access (?.) can give null because the receiver is null.
func (c *checker) receiver(n ast.Node, optional bool) (*typ, bool) {
	t := c.check(n)
	switch {
	case optional:
		_, isComputed := n.(*ast.BuiltinNode) // first([]) is null, though its type does not say so
		return t.withNull(false), t.nullable || isComputed
	case t.kind == kindNull:
		return t, false
	case t.nullable:
		c.report(n, codeNullable, "%s may be null; test it with != null first, or write ?. after it", c.quote(n))
	}
	return t.withNull(false), false
}

// isOptional reports whether n follows a ?. and so passes a null along.
func isOptional(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.ChainNode:
		return true
	case *ast.MemberNode:
		return n.Optional || isOptional(n.Node)
	case *ast.SliceNode:
		return n.Optional || isOptional(n.Node)
	case *ast.CallNode:
		return isOptional(n.Callee)
	default:
		return false
	}
}

// noteField records which field of a root is read.
func (c *checker) noteField(n *ast.MemberNode, name *ast.StringNode) {
	if read, isRoot := c.roots[n.Node]; isRoot {
		read.Field = name.Value
		end := c.source.locate(name.Location()).to
		if n.Location() != name.Location() { // root["field"]
			end = c.source.span(n).to
		}
		c.roots[n.Node] = read.at(span{read.Offset, end})
	}
}

func (c *checker) field(n *ast.MemberNode, base *typ, name *ast.StringNode) *typ {
	switch base.kind {
	case kindAny, kindNever:
		return base
	case kindMap:
		return base.elem
	case kindObject:
		if t := base.field(name.Value); t != nil {
			return t
		}
		return c.unknownField(n.Node, base, name)
	default:
		return c.reportToken(name, codeUnknownField, "%s, which has no field %q%s",
			c.describe(n.Node, base), name.Value, fieldHint(base, c.quote(n.Node), name.Value))
	}
}

func (c *checker) unknownField(owner ast.Node, t *typ, name *ast.StringNode) *typ {
	const maxListed = 8
	names := t.shape.fields().names
	var hint diag.Hint
	if !c.scope.noHints && len(c.problems) < maxProblems {
		hint = diag.Spelling(name.Value, names, "")
	}
	if c.path(owner) == "run.visits" {
		return c.reportToken(name, codeUnknownNode, "there is no node %q%s", name.Value, hint)
	}
	if hint.Text == "" && len(names) > 0 && len(names) <= maxListed {
		hint.Text = "; it has " + strings.Join(names, ", ")
	}
	subject := c.quote(owner)
	if _, isElement := owner.(*ast.PointerNode); isElement {
		subject = "the element"
	}
	if t.shape.name != "" {
		subject = "a " + t.shape.name
	}
	return c.reportToken(name, codeUnknownField, "%s has no field %q%s", subject, name.Value, hint)
}

func fieldHint(base *typ, text, name string) string {
	switch {
	case base.is(kindList|kindText) && (name == "length" || name == "len" || name == "size" || name == "count"):
		return fmt.Sprintf("; write len(%s)", text)
	case base.is(kindList) && (name == "first" || name == "last"):
		return fmt.Sprintf("; write %s(%s)", name, text)
	case base.is(kindList) && base.elem.kind == kindObject && base.elem.field(name) != nil:
		return fmt.Sprintf("; write last(%s).%s for one element, or map(%[1]s, .%[2]s) for all", text, name)
	case base.is(kindTime | kindDuration):
		return "; it has methods, such as .String()"
	default:
		return ""
	}
}

func (c *checker) index(n *ast.MemberNode, base, key *typ) *typ {
	switch {
	case base.unknown():
		return base
	case base.is(kindKeyed):
		return base.entry()
	case !base.is(kindList | kindText):
		return c.report(n.Node, codeMismatch, "%s, which has no elements", c.describe(n.Node, base))
	}
	c.accept(n.Property, key, kindInt, "an index")
	if base.kind == kindText {
		return textType
	}
	return base.elem
}

func (c *checker) slice(n *ast.SliceNode) *typ {
	base, mayBeNull := c.receiver(n.Node, isOptional(n))
	for _, bound := range []ast.Node{n.From, n.To} {
		if bound != nil {
			c.expect(bound, kindInt, "an index")
		}
	}
	switch {
	case !base.may(kindList | kindText):
		return c.report(n.Node, codeMismatch, "%s, which cannot be sliced", c.describe(n.Node, base))
	case base.kind == kindText:
		base = textType
	}
	return base.withNull(mayBeNull)
}
