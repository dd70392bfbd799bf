package dsl

import (
	"fmt"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/duration"
	"github.com/graphrun/graphrun/nodes"
)

func (s *section) Template(option string) nodes.Template {
	n := s.value(option)
	if n == nil {
		return nil
	}
	switch o := s.option(option); o.Kind {
	case nodes.Condition:
		if e := s.expression(option, boolType); e != nil {
			return converted{expression{e, n.Pos}, boolType.Coerce, n.Pos}
		}
		return nil
	case nodes.Setting:
		return s.values(option).setting(n, o)
	default:
		if (option == "system" || option == "prompt") && looksLikePromptFile(n.Text) {
			s.c.Warnf(n.Pos, "literal-path", "the model would be sent this path, and not the file's text; write `%s: %s`", option, diag.Replace(n.Text, "{file: "+n.Text+"}", false))
		}
		if option == "system" || option == "prompt" || option == "context" {
			s.warnOfFilesAsText(n)
		}
		return s.values(option).text(n, o.NotEmpty)
	}
}

func (s *section) warnOfFilesAsText(n *syntax.Node) {
	for _, f := range s.c.graph.Fields {
		if !f.Type.IsFiles() {
			continue
		}
		written := "${state." + f.Name + "}"
		if at := strings.Index(n.Text, written); at >= 0 {
			s.c.Warnf(n.Span(at, len(written)), "file-as-text", "the model would be sent this file's name and id, and not the file; write `attach: %s`, or get its text with a read node", written)
		}
	}
}

func (s *section) Constant(option string) any {
	n, o := s.value(option), s.option(option)
	if n == nil || (o.Kind == nodes.Group && !n.IsScalar()) {
		return nil
	}
	if o.Kind != nodes.Constant && o.Kind != nodes.Group {
		return s.verbatim(option)
	}
	before := len(s.c.List)
	v := s.c.evalNow(s.fixedValues(option).setting(n, o), n)
	if v == nil && n.Kind == syntax.String && !s.c.unreadable["vars"] && !s.c.List[before:].HasErrors() {
		s.Errorf(option, "invalid-value", "`%s` comes out as null", option)
	}
	return v
}

func (s *section) fixedValues(option string) valueCompiler {
	v := s.in(s.c.constants).values(option)
	v.fixed = true
	return v
}

// verbatim returns a name or a description as it was written, never as a template. It
// is nil if the option is absent.
func (s *section) verbatim(option string) any {
	if n := s.value(option); n != nil && s.c.isScalar(n, "`"+option+"`") {
		s.referToEntry(s.option(option), n)
		return n.Text
	}
	return nil
}

// static evaluates an option at compile time. It may use vars, and in settings env,
// but nothing of a run.
func (s *section) static(option string) any {
	if s.scope != s.c.settings {
		s = s.in(s.c.constants)
	}
	return s.c.evalNow(s.Template(option), s.value(option))
}

func (s *section) Duration(option string) time.Duration {
	text, given := s.static(option).(string)
	if !given {
		return 0
	}
	d, err := duration.Parse(text)
	if err != nil {
		s.c.refuse(s.value(option), "invalid-value", "a duration such as 30s", fmt.Errorf("`%s`: %w", option, err))
	}
	return d
}

// expression compiles an option that is a bare expression of type t.
func (s *section) expression(option string, t value.Type) *exprs.Expr {
	return s.values(option).expression(s.value(option), t)
}

func (v valueCompiler) expression(n *syntax.Node, t value.Type) *exprs.Expr {
	if !n.IsScalar() {
		if n != nil && n.Kind != syntax.Invalid {
			v.c.Errorf(n.Pos, "needs-quotes", "%s takes an expression, which YAML reads here as %s; put it in quotes", v.what, n.Kind)
		}
		return nil
	}
	e := v.parse(n, false, t)
	if e == nil || !v.fits(n, e, t) {
		return nil
	}
	return e
}

// condition compiles the option when. It also returns the nullable paths that are not
// null if it holds.
func (s *section) condition() (engine.Condition, []string) {
	e := s.expression("when", boolType)
	if e == nil {
		if s.Has("when") {
			s.owner.Faulty = true
		}
		return nil, nil
	}
	when := converted{expression{e, s.pos("when")}, boolType.Coerce, s.pos("when")}
	s.owner.When = e
	guards, _ := e.Guards()
	return func(scope *engine.Scope) (bool, error) {
		holds, err := when.Eval(scope)
		return holds == true, err
	}, guards
}
