package exprs

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// A source is the text of one expression. It finds the bytes that a whole node covers,
// since expr counts in runes and records only one token's location for each node.
type source struct {
	text   string
	offset int // of the text within its template

	lexed  sync.Once
	tokens []lexer.Token
}

// lex fills in the tokens. After an error, those before it are still of use.
func (s *source) lex() {
	s.lexed.Do(func() {
		l := lexer.New()
		l.Reset(file.NewSource(s.text))
		for token, err := l.Next(); err == nil && token.Kind != lexer.EOF; token, err = l.Next() {
			s.tokens = append(s.tokens, token)
		}
	})
}

// locate converts one of expr's locations to bytes of the template.
func (s *source) locate(at file.Location) span {
	from := runeOffset(s.text, at.From)
	return span{s.offset + from, s.offset + from + runeOffset(s.text[from:], at.To-at.From)}
}

func (s *source) whole() span { return span{s.offset, s.offset + len(s.text)} }

func (s *source) slice(at span) string { return s.text[at.from-s.offset : at.to-s.offset] }

// span returns the bytes of a node with all its operands and brackets.
func (s *source) span(n ast.Node) span {
	s.lex()
	var e extent
	ast.Walk(&n, &e)
	first := sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].To > e.From })
	last := sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].From >= e.To }) - 1
	if first > last {
		return s.whole()
	}
	if last+1 < len(s.tokens) && s.tokens[last+1].Is(lexer.Bracket, "(") { // a call with no arguments
		last++
	}
	first, last = s.balance(first, last)
	return s.locate(file.Location{From: s.tokens[first].From, To: s.tokens[last].To})
}

// balance widens a range of tokens until its brackets match.
func (s *source) balance(first, last int) (int, int) {
	depth, lowest := 0, 0
	for _, token := range s.tokens[first : last+1] {
		depth += nesting(token)
		lowest = min(lowest, depth)
	}
	for open := depth - lowest; open > 0 && last+1 < len(s.tokens); {
		last++
		open += nesting(s.tokens[last])
	}
	for lowest < 0 && first > 0 {
		first--
		lowest += nesting(s.tokens[first])
	}
	return first, last
}

func nesting(token lexer.Token) int {
	switch {
	case token.Kind != lexer.Bracket:
		return 0
	case strings.ContainsAny(token.Value, "([{"):
		return 1
	default:
		return -1
	}
}

// quote returns a node's text, short and on one line, for a message.
func (s *source) quote(n ast.Node) string {
	const maxShown = 60
	return shorten(s.slice(s.span(n)), maxShown)
}

// An extent gathers the locations of a tree's tokens.
type extent file.Location

func (e *extent) Visit(n *ast.Node) {
	at := (*n).Location()
	if _, isConditional := (*n).(*ast.ConditionalNode); isConditional || at.To == 0 {
		return // a conditional carries the place of the token after it
	}
	if e.To == 0 {
		*e = extent(at)
	}
	e.From, e.To = min(e.From, at.From), max(e.To, at.To)
}

func shorten(text string, limit int) string {
	text = strings.Join(strings.Fields(text), " ")
	if cut := runeOffset(text, limit); cut < len(text) {
		return text[:cut] + "…"
	}
	return text
}

// runeOffset returns the byte at which the nth rune starts, or the text's length.
func runeOffset(text string, n int) int {
	for i := range text {
		if n <= 0 {
			return i
		}
		n--
	}
	return len(text)
}

// A Problem is a mistake in an expression. Offset and Length count bytes of the
// source that was compiled.
type Problem struct {
	Offset, Length int
	Code, Message  string
	Warning        bool
	Fix            diag.Fix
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
		Fix: diag.FixAmong(args),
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
