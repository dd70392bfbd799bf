package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// A piece is one ${…} of a template, or the text between two.
type piece struct {
	nodes.Template
	data bool // it reads something of a run
	free bool // and may be any text, unlike a number or an enum
}

// pieces cuts up a template that compiles, so that what comes from a run can
// be treated apart from what the flow wrote.
func (s *section) pieces(n *syntax.Node) (pieces []piece) {
	for rest := n.Text; rest != ""; {
		before, _, found := strings.Cut(rest, "${")
		unescaped, isEscape := strings.CutSuffix(before, "$")
		if found && isEscape {
			pieces, rest = append(pieces, piece{Template: constant{unescaped + "${"}}), rest[len(before)+len("${"):]
			continue
		}
		if rest = rest[len(before):]; before != "" {
			pieces = append(pieces, piece{Template: constant{before}})
		}
		e, length := s.leadingExpression(rest)
		if e == nil {
			break
		}
		t := e.Type()
		data := slices.ContainsFunc(e.Reads(), isOfRun)
		bounded := len(t.Enum) > 0 || t.Kind == value.Int || t.Kind == value.Number || t.Kind == value.Bool
		pieces, rest = append(pieces, piece{expression{e, n.Pos}, data, data && !bounded}), rest[length:]
	}
	return pieces
}

// leadingExpression finds the ${…} that text starts with: it ends at the first
// brace up to which it compiles.
func (s *section) leadingExpression(text string) (*exprs.Expr, int) {
	for i, b := range []byte(text) {
		if b != '}' {
			continue
		}
		if e, _ := s.scope.Template(text[:i+1]); e != nil {
			return e, i + 1
		}
	}
	return nil, 0
}

func isOfRun(r exprs.Read) bool { return r.Root != "vars" && r.Root != "env" }
