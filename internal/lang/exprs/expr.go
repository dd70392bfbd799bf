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
	Member         string // the fixed key after Field, if any; it is not within Length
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

func (s *Scope) compile(src *source) (*program, []Problem) {
	tree, problem := src.parse()
	if tree == nil {
		return nil, []Problem{problem}
	}
	p := &program{source: src, tree: tree, types: map[ast.Node]*typ{}, roots: map[ast.Node]Read{}}
	c := checker{program: p, scope: s, notNull: s.assumed(), facts: map[ast.Node]nullFacts{}, paths: map[ast.Node]string{}}
	p.records = c.check(tree).records()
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
