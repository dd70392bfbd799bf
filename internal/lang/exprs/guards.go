package exprs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// nullFacts are the paths that a condition shows not to be null.
//
// A path names a value that is the same wherever it is written, such as
// state.user.name. Expressions have no side effects, so a path that was tested
// once stays tested. Paths with a # name something inside one expression: a
// predicate's element, a let, or the result of a call.
type nullFacts struct{ ifTrue, ifFalse []string }

func (f nullFacts) negated() nullFacts { return nullFacts{ifTrue: f.ifFalse, ifFalse: f.ifTrue} }

func (f nullFacts) with(other nullFacts) nullFacts {
	return nullFacts{ifTrue: mergePaths(f.ifTrue, other.ifTrue), ifFalse: mergePaths(f.ifFalse, other.ifFalse)}
}

// and gives the facts of f && other, which is false if f is, or if f is true and other is false.
func (f nullFacts) and(other nullFacts) nullFacts {
	second := mergePaths(f.ifTrue, other.ifFalse)
	both := slices.DeleteFunc(slices.Clone(f.ifFalse), func(path string) bool { return !slices.Contains(second, path) })
	return nullFacts{ifTrue: mergePaths(f.ifTrue, other.ifTrue), ifFalse: both}
}

func mergePaths(a, b []string) []string {
	a = slices.Clip(a)
	for _, path := range b {
		if !slices.Contains(a, path) {
			a = append(a, path)
		}
	}
	return a
}

func (c *checker) recordFacts(n ast.Node, f nullFacts) {
	if len(f.ifTrue)+len(f.ifFalse) > 0 {
		c.facts[n] = f
	}
}

func (c *checker) assuming(paths []string, check func()) {
	before := len(c.notNull)
	c.notNull = append(c.notNull, paths...)
	check()
	c.notNull = c.notNull[:before]
}

// expectNullable warns of comparing a state field with null if it can never be null.
// Users of other languages expect a field to start as null.
func (c *checker) expectNullable(n ast.Node) {
	member, isMember := n.(*ast.MemberNode)
	if !isMember || c.path(member.Node) != "state" || c.types[member.Node].kind != kindObject {
		return
	}
	name, _ := literal(member.Property)
	if declared := c.types[member.Node].field(as[string](name)); declared != nil && !declared.unknown() && !declared.nullable {
		c.report(n, codeNeverNull, "%s and never null; test it for its first value, such as \"\" or 0, or declare it `nullable: true`", c.describe(n, declared))
	}
}

// factsOfEqual gives what subject == other says of subject.
func (c *checker) factsOfEqual(subject, other ast.Node, otherType *typ) nullFacts {
	if otherType.kind == kindNull {
		return nullFacts{ifFalse: c.nonNull(subject)}
	}
	if _, isLiteral := literal(other); isLiteral || !otherType.unknown() && !otherType.nullable {
		return nullFacts{ifTrue: c.nonNull(subject)}
	}
	return nullFacts{}
}

// nonNull returns the nullable paths that are not null if n is not: its own,
// and in a?.b also that of a.
func (c *checker) nonNull(n ast.Node) []string {
	var paths []string
	for n != nil {
		if t := c.types[n]; t != nil && t.nullable && t.kind != kindNull {
			if path := c.path(n); path != "" {
				paths = mergePaths(paths, []string{path})
			}
		}
		switch outer := n.(type) {
		case *ast.ChainNode:
			n = outer.Node
		case *ast.MemberNode:
			n = outer.Node
		default:
			n = nil
		}
	}
	return paths
}

// path returns the path of a node that has been checked, or "".
func (c *checker) path(n ast.Node) string {
	if path, known := c.paths[n]; known || c.exhausted() {
		return path
	}
	var path string
	switch n := n.(type) {
	case *ast.ChainNode:
		path = c.path(n.Node)
	case *ast.MemberNode:
		if base := c.path(n.Node); base != "" {
			path = base + c.step(n.Property)
		}
	case *ast.BuiltinNode:
		path = c.textPath(n)
	}
	c.paths[n] = path
	return path
}

func (c *checker) step(property ast.Node) string {
	switch p := property.(type) {
	case *ast.StringNode:
		return "." + p.Value
	case *ast.IntegerNode:
		return fmt.Sprintf("[%d]", p.Value)
	default:
		return "[" + c.textPath(property) + "]"
	}
}

func (c *checker) textPath(n ast.Node) string { return "#" + c.source.slice(c.source.span(n)) }

func (c *checker) elementPath() string { return fmt.Sprintf("#%d", len(c.loops)) }

// narrowed returns the type of the elements that pass a predicate with these facts.
func (c *checker) narrowed(element *typ, known []string) *typ {
	for _, path := range known {
		rest, isElement := strings.CutPrefix(path, c.elementPath())
		field, isField := strings.CutPrefix(rest, ".")
		switch {
		case isElement && rest == "":
			element = element.withNull(false)
		case isElement && isField && element.kind == kindObject:
			changed := *element
			changed.notNull = mergePaths(element.notNull, []string{field})
			element = &changed
		}
	}
	return element
}
