package exprs

import (
	"fmt"
	"slices"
)

// A Problem is a mistake in an expression. Offset and Length count bytes of the
// source that was compiled.
type Problem struct {
	Offset, Length int
	Code, Message  string
	Warning        bool
}

const (
	codeSyntax          = "expr-syntax"
	codeUnknownName     = "unknown-name"
	codeUnknownField    = "unknown-field"
	codeUnknownNode     = "unknown-node"
	codeUnknownFunction = "unknown-function"
	codeOutOfScope      = "out-of-scope"
	codeMismatch        = "type-mismatch"
	codeEnum            = "enum-value"
	codeLimit           = "limit"
	codeNeverNull       = "never-null"
	codeNullable        = "nullable-use"
)

// maxProblems is how many problems of one expression are worth reading.
const maxProblems = 50

// A span is a range of bytes.
type span struct{ from, to int }

func newProblem(at span, code, format string, args ...any) Problem {
	return Problem{
		Offset: at.from, Length: at.to - at.from,
		Code: code, Message: fmt.Sprintf(format, args...), Warning: code == codeNullable || code == codeNeverNull,
	}
}

type problemList []Problem

// add skips a repeat: the parser shares b between the halves of a < b < c.
func (l *problemList) add(at span, code, format string, args ...any) {
	p := newProblem(at, code, format, args...)
	if len(*l) >= maxProblems && (p.Warning || hasError(*l)) || slices.Contains(*l, p) {
		return
	}
	*l = append(*l, p)
}

func (l problemList) sorted() []Problem {
	slices.SortStableFunc(l, func(a, b Problem) int { return a.Offset - b.Offset })
	return l
}

func hasError(problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool { return !p.Warning })
}
