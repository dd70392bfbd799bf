package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// A segment is one ${…} of a template, or the text between two.
type segment struct {
	nodes.Template
	fromRun bool // it reads a value of the run
	free    bool // and may be any text, unlike a number or an enum
}

// splitTemplate splits a template that has compiled, so that values from a run can be
// escaped and checked apart from the text that the flow wrote.
func splitTemplate(scope *exprs.Scope, n *syntax.Node) (segments []segment) {
	for rest := n.Text; rest != ""; {
		before, _, found := strings.Cut(rest, "${")
		unescaped, isEscape := strings.CutSuffix(before, "$")
		if found && isEscape {
			segments, rest = append(segments, segment{Template: constant{unescaped + "${"}}), rest[len(before)+len("${"):]
			continue
		}
		if rest = rest[len(before):]; before != "" {
			segments = append(segments, segment{Template: constant{before}})
		}
		e, length := leadingExpression(scope, rest)
		if e == nil {
			break
		}
		t := e.Type()
		fromRun := slices.ContainsFunc(e.Reads(), readsRun)
		bounded := len(t.Enum) > 0 || t.Kind == value.Int || t.Kind == value.Number || t.Kind == value.Bool
		segments, rest = append(segments, segment{expression{e, n.Pos}, fromRun, fromRun && !bounded}), rest[length:]
	}
	return segments
}

// leadingExpression finds the ${…} that text starts with: it ends at the first
// brace up to which it compiles.
func leadingExpression(scope *exprs.Scope, text string) (*exprs.Expr, int) {
	for i, b := range []byte(text) {
		if b != '}' {
			continue
		}
		if e, _ := scope.Template(text[:i+1]); e != nil {
			return e, i + 1
		}
	}
	return nil, 0
}

func readsRun(r exprs.Read) bool { return r.Root != "vars" && r.Root != "env" }
