package dsl

import (
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/nodes"
)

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
