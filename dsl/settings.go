package dsl

import (
	"fmt"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/duration"
	"github.com/graphrun/graphrun/nodes"
)

func (s *section) With(name string, t value.Type) nodes.Builder {
	return s.in(s.scope.With(name, t))
}

// in returns the section with another scope.
func (s *section) in(scope *exprs.Scope) *section {
	scoped := *s
	scoped.scope = scope
	return &scoped
}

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
		return s.values(option).text(n, o.NotEmpty)
	}
}

func (s *section) Namespace(option string, use nodes.MemoryUse) nodes.Template {
	if n := s.value(option); n != nil && s.part != nil {
		s.part.Memory = &check.MemoryUse{Writes: use.Writes, Erases: use.Erases, Facts: use.Facts, Turns: use.Turns}
		if n.IsScalar() {
			s.part.Memory.Namespace = []string{n.Text}
		}
		for _, segment := range n.Items {
			s.part.Memory.Namespace = append(s.part.Memory.Namespace, segment.Text)
		}
	}
	return s.Template(option)
}

func (v valueCompiler) text(n *syntax.Node, notEmpty bool) nodes.Template {
	if !v.c.isWord(n, v.what) {
		return nil
	}
	v.checkPlaceholders(n)
	if notEmpty && n.Text == "" {
		v.c.Errorf(n.Pos, "invalid-value", "%s is empty", v.what)
	}
	if !strings.Contains(n.Text, "${") {
		return constant{n.Text}
	}
	e := v.parse(n, v.scopeNow().Template)
	if e == nil {
		return nil
	}
	if notEmpty {
		v.report(n, v.what+": ", e.NotNull())
	}
	if text, ok := e.Constant(); ok {
		return constant{text}
	}
	return expression{e, n.Pos}.asText()
}

// setting compiles a value of the option's type, within the option's bounds.
func (v valueCompiler) setting(n *syntax.Node, option *nodes.Option) nodes.Template {
	types := []value.Type{option.Type}
	if option.Type.Kind == value.List {
		types = append(types, *option.Type.Elem)
	}
	return v.checked(v.compile(n, types...), n.Pos, func(result any) (any, error) {
		if _, isList := value.Elements(result); !isList && option.Type.Kind == value.List {
			result = []any{result}
		}
		result, err := option.Type.Coerce(result)
		if err == nil {
			err = checkBounds(option, result)
		}
		return result, err
	})
}

// checked applies convert to a template's result: now, if it is a constant.
func (v valueCompiler) checked(t nodes.Template, pos diag.Pos, convert func(any) (any, error)) nodes.Template {
	named := func(result any) (any, error) {
		result, err := convert(result)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", v.what, err)
		}
		return result, nil
	}
	known, isConstant := t.(constant)
	switch {
	case t == nil:
		return nil
	case !isConstant:
		return converted{t, named, pos}
	}
	result, err := named(known.value)
	if err != nil {
		v.c.Errorf(pos, "invalid-value", "%v", err)
		return nil
	}
	return constant{result}
}

func checkBounds(option *nodes.Option, v any) error {
	number, isNumber := v.(float64)
	if whole, ok := v.(int); ok {
		number, isNumber = float64(whole), true
	}
	switch {
	case isNumber && option.Min != nil && number < *option.Min:
		return fmt.Errorf("must be at least %v, not %v", *option.Min, v)
	case isNumber && option.Max != nil && number > *option.Max:
		return fmt.Errorf("must be at most %v, not %v", *option.Max, v)
	default:
		return nil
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
	if v == nil && n.Kind == syntax.String && !s.c.List[before:].HasErrors() {
		s.Errorf(option, "invalid-value", "`%s` comes out as null", option)
	}
	return v
}

func (s *section) fixedValues(option string) valueCompiler {
	v := s.in(s.c.constants).values(option)
	v.fixed = true
	return v
}

// verbatim returns a name, or a note for people, as it was written. It is nil if there is none.
func (s *section) verbatim(option string) any {
	if n := s.value(option); n != nil && s.c.isWord(n, "`"+option+"`") {
		return n.Text
	}
	return nil
}

// static evaluates an option now. It may use vars, but nothing of a run.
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
