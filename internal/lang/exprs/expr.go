// Package exprs compiles and evaluates the expressions and templates of a flow.
//
// An expression passes through three stages. expr's parser reads it. The checker
// here infers its type in the flow language's terms, which expr's own checker
// loses after first, sort and the like. Then its operations are lowered to calls
// that are exact and bounded in cost, and expr compiles and runs the result.
package exprs

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"

	"github.com/graphrun/graphrun/engine/value"
)

// An Expr is a compiled expression or template. It is safe for concurrent use.
type Expr struct {
	single *program // a bare expression, or a template that is exactly one
	parts  []part   // any other template
	typ    *typ
	length int
}

// An Env gives an expression its names and its clock.
type Env interface {
	Lookup(name string) any
	Now() time.Time
}

// A Read is one use of Root.Field, at these bytes of the source. Field is empty
// if the root is used whole, or indexed by a computed key.
type Read struct {
	Root, Field    string
	Offset, Length int
}

func (r Read) at(s span) Read {
	r.Offset, r.Length = s.from, s.to-s.from
	return r
}

// A program is one expression, with what checking it has found.
type program struct {
	source *source
	tree   ast.Node
	types  map[ast.Node]*typ
	roots  map[ast.Node]Read // by identifier
	guards nullFacts

	code    *vm.Program
	sites   []ast.Node // what each operation of the code stands for
	records value.Kind // of the result, if it is a list of records
}

// Compile compiles a bare expression. The Expr is nil if a problem is an error.
func (s *Scope) Compile(text string) (*Expr, []Problem) {
	p, problems := s.compile(&source{text: text})
	if p == nil {
		return nil, problems
	}
	return &Expr{single: p, typ: p.types[p.tree], length: len(text)}, problems
}

func (s *Scope) check(src *source, tree ast.Node) *checker {
	p := &program{source: src, tree: tree, types: map[ast.Node]*typ{}, roots: map[ast.Node]Read{}}
	c := &checker{program: p, scope: s, notNull: s.assumed(), facts: map[ast.Node]nullFacts{}, paths: map[ast.Node]string{}}
	p.records = c.check(tree).records()
	return c
}

func (s *Scope) compile(src *source) (*program, []Problem) {
	tree, problem := src.parse()
	if tree == nil {
		return nil, []Problem{problem}
	}
	c := s.check(src, tree)
	p := c.program
	switch {
	case c.exhausted():
		return nil, []Problem{src.tooLarge()}
	case hasError(c.problems):
		return nil, c.problems.sorted()
	}
	p.guards = c.facts[tree]
	if err := p.generate(); err != nil {
		return nil, []Problem{newProblem(src.whole(), codeSyntax, "%s", shorten(err.Error(), maxMessage))}
	}
	return p, c.problems.sorted()
}

// Type returns the type of the result, which is any where it is not known.
func (e *Expr) Type() value.Type { return e.typ.public() }

// IsList reports whether the result, unless it is null, is certainly a list.
func (e *Expr) IsList() bool { return e.typ.kind == kindList }

// Constant returns the text of a template that holds no expression.
func (e *Expr) Constant() (any, bool) {
	if e.single != nil || len(e.parts) > 1 {
		return nil, false
	}
	return e.parts[0].text, true
}

// Reads returns each use of a name of the scope, in the order written.
func (e *Expr) Reads() []Read {
	var reads []Read
	if e.single != nil {
		reads = slices.AppendSeq(reads, maps.Values(e.single.roots))
	}
	for _, part := range e.parts {
		if part.program != nil {
			reads = slices.AppendSeq(reads, maps.Values(part.program.roots))
		}
	}
	slices.SortFunc(reads, func(a, b Read) int { return a.Offset - b.Offset })
	return reads
}

// Guards returns the nullable paths, such as state.budget, that are not null
// when this condition is true, and when it is false. The Expr may be nil.
func (e *Expr) Guards() (ifTrue, ifFalse []string) {
	if e == nil || e.single == nil {
		return nil, nil
	}
	isInner := func(path string) bool { return strings.Contains(path, "#") }
	guards := e.single.guards
	return slices.DeleteFunc(slices.Clone(guards.ifTrue), isInner), slices.DeleteFunc(slices.Clone(guards.ifFalse), isInner)
}

// MayBeNull reports whether the result is null or of a nullable type.
func (e *Expr) MayBeNull() bool { return e.typ.nullable || e.typ.kind == kindNull }

// Eval computes the result. It changes nothing that env gives it, and the
// result may share memory with that.
func (e *Expr) Eval(env Env) (any, error) {
	if text, isConstant := e.Constant(); isConstant {
		return text, nil
	}
	ev := newEvaluation(env)
	defer ev.release()
	if e.single != nil {
		return ev.run(e.single)
	}
	return ev.render(e.parts)
}

// A Scope is the set of names that an expression may use. It is immutable, so
// scopes share what they have in common and are safe for concurrent use.
type Scope struct {
	parent  *Scope
	name    string
	typ     *typ     // nil if the name may not be used
	why     string   // the error for using it
	notNull []string // paths known not to be null
	noHints bool
}

// NewScope returns a scope with no names.
func NewScope() *Scope { return &Scope{} }

// With declares a name. An object's fields are indexed on first use, so declare
// a large one once and derive other scopes from the result.
func (s *Scope) With(name string, t value.Type) *Scope {
	return &Scope{parent: s, name: name, typ: declared(t, name)}
}

// WithElement declares name as one element of the list that of yields. If of is
// nil, because it did not compile, the name may hold anything.
func (s *Scope) WithElement(name string, of *Expr) *Scope {
	element := anyType
	if of != nil {
		element = of.typ.element()
	}
	return &Scope{parent: s, name: name, typ: element}
}

// Without makes every use of name an error whose message is why.
func (s *Scope) Without(name, why string) *Scope {
	return &Scope{parent: s, name: name, why: why}
}

// Assuming returns a scope in which the paths, as from Guards, are not null.
func (s *Scope) Assuming(paths []string) *Scope {
	if len(paths) == 0 {
		return s
	}
	return &Scope{parent: s, notNull: paths}
}

// WithoutHints returns a scope that suggests no near spellings of fields, which costs
// too much if thousands of names are wrong.
func (s *Scope) WithoutHints() *Scope { return &Scope{parent: s, noHints: true} }

func (s *Scope) find(name string) *Scope {
	for s != nil && s.name != name {
		s = s.parent
	}
	return s
}

// names returns the usable names, innermost first.
func (s *Scope) names() []string {
	var names []string
	for entry := s; entry != nil; entry = entry.parent {
		if entry.typ != nil && s.find(entry.name) == entry {
			names = append(names, entry.name)
		}
	}
	return names
}

func (s *Scope) assumed() []string {
	var paths []string
	for ; s != nil; s = s.parent {
		paths = append(paths, s.notNull...)
	}
	return paths
}
