// Package diag holds findings about source files, and prints them for people and for CI.
package diag

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A Pos is a place in a file. Line and Column count from 1, and are 0 where a
// finding concerns the whole file. Column and Length are in runes.
type Pos struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Length int    `json:"-"`
}

// String returns file:line:column, less the parts that are unknown.
func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	default:
		return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	}
}

// Resolve returns a path that is written at p, where it counts from the folder of p's file.
func (p Pos) Resolve(written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(filepath.Dir(p.File), filepath.FromSlash(written))
}

// Covers reports whether a place is within p, or just after it.
func (p Pos) Covers(at Pos) bool {
	return p.File == at.File && p.Line == at.Line && p.Column <= at.Column && at.Column <= p.Column+p.Length
}

// Compare orders places by file, line and column.
func Compare(a, b Pos) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}

// A Severity says whether a finding stops a flow from running.
type Severity string

// An Error stops a flow from running; a Warning does not.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Diagnostic is one finding.
type Diagnostic struct {
	Pos
	Severity Severity `json:"severity"`
	Code     string   `json:"code"` // stable, in kebab case
	Message  string   `json:"message"`
	Source   string   `json:"-"` // the text of the line
	Fix      Fix      `json:"-"` // zero if none is known

	Threads []string `json:"threads,omitempty"` // all that it concerns; Message names a few
	Example string   `json:"example,omitempty"` // lines that show what it is about
}

// String returns the finding on one line, without its source.
func (d Diagnostic) String() string { return headline(d, palette{}) }

// withExample is the message for a format that has no other place for the example.
func (d Diagnostic) withExample() string { return strings.TrimSuffix(d.Message+"\n"+d.Example, "\n") }

// A List collects findings.
type List []Diagnostic

// Errorf adds an error.
func (l *List) Errorf(pos Pos, code, format string, args ...any) {
	*l = append(*l, Diagnostic{Pos: pos, Severity: Error, Code: code, Message: fmt.Sprintf(format, args...), Fix: FixAmong(args)})
}

// Warnf adds a warning.
func (l *List) Warnf(pos Pos, code, format string, args ...any) {
	*l = append(*l, Diagnostic{Pos: pos, Severity: Warning, Code: code, Message: fmt.Sprintf(format, args...), Fix: FixAmong(args)})
}

// HasErrors reports whether any finding is an error.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == Error })
}

// Sorted returns a copy in the order of file, line and column, without duplicates.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, compare)
	return slices.CompactFunc(sorted, func(a, b Diagnostic) bool { return compare(a, b) == 0 })
}

func compare(a, b Diagnostic) int {
	return cmp.Or(
		Compare(a.Pos, b.Pos), cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message),
	)
}

// Error returns the findings as text, with no colour and no final newline.
func (l List) Error() string {
	return strings.TrimSuffix(text(l, palette{}), "\n")
}

// WarningCodes returns the codes that a comment can silence.
func WarningCodes() []string {
	return []string{
		"yaml-comment", "punctuation", "unknown-code", "nullable-use", "unreachable", "possible-conflict", "runs-twice",
		"read-before-write", "unread-result", "untrimmed-messages", "secret", "tools-not-run", "tools-not-offered",
		"literal-placeholder", "memory-race", "lost-write", "never-null", "doubled-write", "uninherited-variable",
		"approval-dropped", "gapped-list", "not-compared",
		"field-removed", "field-widened", "field-required", "field-shortened", "field-public", "node-removed", "route-changed", "prompt-changed", "call-needed",
	}
}
