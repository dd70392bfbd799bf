package exprs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// A checker infers the type of every node of one expression. It reports only
// what is certainly wrong: where it cannot tell, the type is any.
type checker struct {
	*program
	scope    *Scope
	problems problemList
	visits   int

	locals  []local
	loops   []loop
	notNull []string // the paths that are not null at this point
	facts   map[ast.Node]nullFacts
	paths   map[ast.Node]string
}

// A local is a name bound by let.
type local struct {
	name, path string
	typ        *typ
}

// A loop is what # and #acc stand for inside a predicate.
type loop struct{ element, acc *typ }

// exhausted reports whether the tree has proved too large. Shared nodes can make it
// exponentially larger than its text, so nothing may walk it after that.
func (c *checker) exhausted() bool { return c.visits > 2*maxNodes }

func (c *checker) report(n ast.Node, code, format string, args ...any) *typ {
	if !c.exhausted() {
		c.problems.add(c.source.span(n), code, format, args...)
	}
	return neverType
}

// reportToken reports at the node's own token: its name or its operator.
func (c *checker) reportToken(n ast.Node, code, format string, args ...any) *typ {
	c.problems.add(c.source.locate(n.Location()), code, format, args...)
	return neverType
}

func (c *checker) quote(n ast.Node) string {
	if c.exhausted() {
		return ""
	}
	return c.source.quote(n)
}

func (c *checker) check(n ast.Node) *typ {
	if c.visits++; c.exhausted() {
		return neverType
	}
	t := c.infer(n)
	if t.nullable && t.kind != kindNull && slices.Contains(c.notNull, c.path(n)) {
		t = t.withNull(false)
	}
	c.types[n] = t
	return t
}

func (c *checker) infer(n ast.Node) *typ {
	switch n := n.(type) {
	case *ast.NilNode:
		return nullType
	case *ast.BoolNode:
		return boolType
	case *ast.IntegerNode:
		return intType
	case *ast.FloatNode:
		return numberType
	case *ast.StringNode, *ast.BytesNode:
		return textType
	case *ast.IdentifierNode:
		return c.identifier(n)
	case *ast.PointerNode:
		return c.pointer(n)
	case *ast.ChainNode:
		return c.check(n.Node)
	case *ast.MemberNode:
		return c.member(n)
	case *ast.SliceNode:
		return c.slice(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return c.conditional(n)
	case *ast.BuiltinNode:
		return c.builtin(n)
	case *ast.CallNode:
		return c.call(n)
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.SequenceNode:
		return c.checkAll(n.Nodes)[len(n.Nodes)-1]
	case *ast.ArrayNode:
		return listOf(unionOf(c.checkAll(n.Nodes)))
	case *ast.MapNode:
		return c.object(n)
	default:
		return anyType
	}
}

func (c *checker) checkAll(nodes []ast.Node) []*typ { return collect(nodes, c.check) }

func unionOf(types []*typ) *typ {
	result := neverType
	for _, t := range types {
		result = union(result, t)
	}
	return result
}

// expect checks n, an operand of operation, and reports it unless it can be of one of the kinds.
func (c *checker) expect(n ast.Node, kinds kind, operation string) *typ {
	return c.accept(n, c.check(n), kinds, operation)
}

// accept is expect for a node that has been checked, and has the type t.
func (c *checker) accept(n ast.Node, t *typ, kinds kind, operation string) *typ {
	if !t.may(kinds) {
		return c.report(n, codeMismatch, "%s needs %s, but %s%s", operation, kinds, c.describe(n, t), kindHint(t, kinds, c.quote(n)))
	}
	if kinds&kindNull == 0 {
		return c.require(n, t)
	}
	return t
}

// require warns if n may be null where null would fail the run.
func (c *checker) require(n ast.Node, t *typ) *typ {
	if t.nullable && t.kind != kindNull {
		c.report(n, codeNullable, "%s", nullWarning(c.quote(n)))
	}
	return t.withNull(false)
}

func (c *checker) describe(n ast.Node, t *typ) string { return fmt.Sprintf("%s is %s", c.quote(n), t) }

func nullWarning(text string) string {
	return fmt.Sprintf("%s may be null; test it with != null first, or give a default with ??", text)
}

// kindHint says how to turn text, of type t, into one of the wanted kinds.
func kindHint(t *typ, wanted kind, text string) string {
	switch {
	case wanted == kindBool && t.nullable:
		return fmt.Sprintf("; write %s != null", text)
	case wanted == kindBool && t.is(kindList|kindMap):
		return fmt.Sprintf("; write len(%s) > 0", text)
	case wanted == kindBool && t.is(kindText):
		return `; compare it, as in != ""`
	case wanted == kindBool && t.is(kindNumeric):
		return "; compare it, as in > 0"
	case wanted == kindInt && t.is(kindNumber):
		return "; convert it with int() or round()"
	case wanted&^kindNumeric == 0 && t.is(kindText):
		return "; convert it with int() or float()"
	case wanted == kindText && t.is(kindNumeric|kindBool):
		return "; convert it with string()"
	case wanted == kindList && t.is(kindKeyed):
		return "; take its keys() or values()"
	default:
		return ""
	}
}

func (c *checker) identifier(n *ast.IdentifierNode) *typ {
	for _, l := range slices.Backward(c.locals) {
		if l.name == n.Value {
			c.paths[n] = l.path
			return l.typ
		}
	}
	if n.Value == "null" {
		return nullType
	}
	entry := c.scope.find(n.Value)
	switch {
	case entry == nil:
		return c.reportToken(n, codeUnknownName, "unknown name %q%s", n.Value, c.nameHint(n.Value))
	case entry.typ == nil:
		return c.reportToken(n, codeOutOfScope, "%s", entry.why)
	}
	c.paths[n] = n.Value
	c.roots[n] = Read{Root: n.Value}.at(c.source.locate(n.Location()))
	return entry.typ
}

func (c *checker) nameHint(name string) diag.Hint {
	switch strings.ToLower(name) {
	case "none", "null", "nil", "undefined":
		return diag.Replace(name, "null", !strings.EqualFold(name, "none")).After("; write ")
	case "true", "yes":
		return diag.Replace(name, "true", strings.EqualFold(name, "true")).After("; write ")
	case "false", "no":
		return diag.Replace(name, "false", strings.EqualFold(name, "false")).After("; write ")
	case "config", "configurable", "context", "runtime":
		return diag.Advice("; what a run is given is declared under `vars`, and read as vars.NAME; its thread and user are run.thread and run.user")
	}
	names := c.scope.names()
	for _, root := range slices.Backward(names) {
		if t := c.scope.find(root).typ; t.kind == kindObject && t.field(name) != nil {
			return diag.DidYouMean(name, root+"."+name, false)
		}
	}
	if n := len(c.loops); n > 0 {
		if t := c.loops[n-1].element; t.kind == kindObject && t.field(name) != nil {
			return diag.DidYouMean(name, "."+name, false)
		}
	}
	if _, isFunction := functions()[name]; isFunction {
		return diag.Advice(fmt.Sprintf("; it is a function, so write %s(…)", name))
	}
	for _, l := range c.locals {
		names = append(names, l.name)
	}
	return cmp.Or(diag.Spelling(name, names, ""), diag.Advice("; if it is text, put it in quotes"))
}

func (c *checker) pointer(n *ast.PointerNode) *typ {
	current := c.loops[len(c.loops)-1] // the parser allows # only in a predicate
	switch {
	case n.Name == "":
		c.paths[n] = c.elementPath()
		return current.element
	case n.Name == "index":
		return intType
	case n.Name == "acc" && current.acc != nil:
		return current.acc
	case n.Name == "acc":
		return c.reportToken(n, codeOutOfScope, "#acc exists only inside reduce")
	default:
		return c.reportToken(n, codeUnknownName, "unknown name #%s; a field of the element is written #.%[1]s", n.Name)
	}
}

func (c *checker) let(n *ast.VariableDeclaratorNode) *typ {
	bound := local{name: n.Name, typ: c.check(n.Value), path: fmt.Sprintf("#let%d", c.visits)}
	c.locals = append(c.locals, bound)
	defer func() { c.locals = c.locals[:len(c.locals)-1] }()
	return c.check(n.Expr)
}

func (c *checker) conditional(n *ast.ConditionalNode) *typ {
	if n.Cond == n.Exp1 {
		if t := c.check(n.Cond); !t.may(kindBool) {
			return c.report(n.Cond, codeMismatch, "?: needs bool, but %s; for a default write ??", c.describe(n.Cond, t))
		}
	}
	c.expect(n.Cond, kindBool, "a condition")
	known := c.facts[n.Cond]
	var yes, no *typ
	c.assuming(known.ifTrue, func() { yes = c.check(n.Exp1) })
	c.assuming(known.ifFalse, func() { no = c.check(n.Exp2) })
	return union(yes, no)
}

func (c *checker) object(n *ast.MapNode) *typ {
	var fields fieldSet
	entry, computed := neverType, false
	for _, pair := range pairs(n) {
		c.check(pair.Key)
		t := c.check(pair.Value)
		entry = union(entry, t)
		key, isFixed := pair.Key.(*ast.StringNode)
		if !isFixed {
			computed = true
			continue
		}
		if fields.types[key.Value] != nil {
			c.reportToken(key, codeSyntax, "the key %q is given twice", key.Value)
		}
		fields.set(key.Value, t)
	}
	if computed || len(n.Pairs) == 0 {
		return mapOf(entry)
	}
	return objectOf(fields)
}

func pairs(n *ast.MapNode) []*ast.PairNode {
	return collect(n.Pairs, func(pair ast.Node) *ast.PairNode { return as[*ast.PairNode](pair) })
}
