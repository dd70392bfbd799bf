package dsl

import (
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// expression compiles an option that is a bare expression of type t.
func (s *section) expression(option string, t value.Type) *exprs.Expr {
	n, v := s.value(option), s.values(option)
	if n == nil {
		return nil
	}
	if n.Kind == syntax.List || n.Kind == syntax.Map {
		s.c.Errorf(n.Pos, "needs-quotes", "%s takes an expression, which YAML reads here as %s; put it in quotes", v.what, n.Kind)
		return nil
	}
	if !n.IsScalar() {
		return nil
	}
	e := v.parse(n, v.scopeNow().Compile)
	if e == nil || !v.fits(n, e, t) {
		return nil
	}
	return e
}

// condition returns the option when, and the nullable paths that it proves set.
func (s *section) condition() (engine.Condition, []string) {
	e := s.expression("when", boolType)
	if e == nil {
		if s.Has("when") {
			s.markFaulty()
		}
		return nil, nil
	}
	when := converted{expression{e, s.pos("when")}, boolType.Coerce, s.pos("when")}
	if s.part != nil {
		s.part.When = e
	}
	guards, _ := e.Guards()
	return func(scope *engine.Scope) (bool, error) {
		holds, err := when.Eval(scope)
		return holds == true, err
	}, guards
}
