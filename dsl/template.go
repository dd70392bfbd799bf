package dsl

import (
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/nodes"
)

// The forms that a compiled value takes. Each is a nodes.Template.
type (
	constant struct{ value any }

	expression struct {
		*exprs.Expr
		pos diag.Pos
	}

	listTemplate []nodes.Template

	mapTemplate struct {
		keys, values []nodes.Template // the keys give text
		pos          diag.Pos
	}

	// converted passes a template's result through a check.
	converted struct {
		nodes.Template
		convert func(any) (any, error)
		pos     diag.Pos
	}
)

func (c constant) Eval(nodes.Env) (any, error) { return c.value, nil }

func (e expression) Eval(env nodes.Env) (any, error) {
	v, err := e.Expr.Eval(env)
	if err != nil {
		return nil, evalError{e.pos, redactCause(e, err)}
	}
	return v, nil
}

func (l listTemplate) Eval(env nodes.Env) (_ any, err error) {
	list := make([]any, len(l))
	for i, element := range l {
		if list[i], err = element.Eval(env); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (m mapTemplate) Eval(env nodes.Env) (any, error) {
	entries := make(map[string]any, len(m.keys))
	for i := range m.keys {
		name, err := m.keys[i].Eval(env)
		if err != nil {
			return nil, err
		}
		key := value.Text(name)
		if _, taken := entries[key]; taken { // or a computed key could overwrite one that the flow fixed
			return nil, evalError{m.pos, redactCause(m, fmt.Errorf("two keys here are %.60q", key))}
		}
		if entries[key], err = m.values[i].Eval(env); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (c converted) Eval(env nodes.Env) (any, error) {
	v, err := c.Template.Eval(env)
	if err != nil {
		return nil, err
	}
	if v, err = c.convert(v); err != nil {
		return nil, evalError{c.pos, redactCause(c, err)}
	}
	return v, nil
}

// asText renders the result as it would read inside text.
func (e expression) asText() nodes.Template {
	kind := e.Type().Kind
	isRecords := kind == value.Messages || kind == value.Documents || kind == value.Memories
	return converted{e, func(v any) (any, error) {
		if list, ok := v.([]any); ok && isRecords && len(list) == 0 {
			return "", nil
		}
		return stringType.Coerce(value.Text(v))
	}, e.pos}
}

func readsOf(t nodes.Template) (reads []exprs.Read) {
	switch t := t.(type) {
	case expression:
		return t.Reads()
	case converted:
		return readsOf(t.Template)
	case mapTemplate:
		return readsOf(listTemplate(slices.Concat(t.keys, t.values)))
	case listTemplate:
		for _, element := range t {
			reads = append(reads, readsOf(element)...)
		}
	}
	return reads
}

// fold turns a list or a map of constants into one constant. It returns nil if a part
// had an error.
func fold(whole nodes.Template, parts []nodes.Template) nodes.Template {
	if slices.Contains(parts, nil) {
		return nil
	}
	if slices.ContainsFunc(parts, func(part nodes.Template) bool { _, isConstant := part.(constant); return !isConstant }) {
		return whole
	}
	v, err := whole.Eval(nil)
	if err != nil {
		return whole
	}
	return constant{v}
}

// An evalError is an expression's failure in a run, with its place in the flow.
type evalError struct {
	pos   diag.Pos
	cause error
}

func (e evalError) Error() string   { return fmt.Sprintf("%s: %v", e.pos, e.cause) }
func (e evalError) Unwrap() error   { return e.cause }
func (evalError) ErrorKind() string { return "expression" }

// A segment is one ${…} of a template, or the text between two.
type segment struct {
	nodes.Template
	fromRun bool // it reads a value of the run
	free    bool // and may be any text, unlike a number or an enum
}

// segmentsOf splits a template, so that values from a run can be escaped and
// checked apart from the text that the flow wrote.
func segmentsOf(t nodes.Template) (segments []segment) {
	switch t := t.(type) {
	case constant:
		return []segment{{Template: t}}
	case converted:
		return segmentsOf(t.Template)
	case expression:
		for text, e := range t.Segments {
			if text != "" {
				segments = append(segments, segment{Template: constant{text}})
			}
			if e != nil {
				typ, fromRun := e.Type(), slices.ContainsFunc(e.Reads(), readsRun)
				bounded := len(typ.Enum) > 0 || typ.Kind == value.Int || typ.Kind == value.Number || typ.Kind == value.Bool
				segments = append(segments, segment{expression{e, t.pos}, fromRun, fromRun && !bounded})
			}
		}
	}
	return segments
}

func readsRun(r exprs.Read) bool { return r.Root != "vars" && r.Root != "env" }
