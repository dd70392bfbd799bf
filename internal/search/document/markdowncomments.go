package document

import (
	"strings"

	"github.com/yuin/goldmark/ast"
)

const (
	commentStart = "<!--"
	commentEnd   = "-->"
	maxBackticks = 32 // that open a code span; each length that is never closed costs a pass over the paragraph
)

// withoutComments returns body[start:end], the source of a top-level block, less its comments. Their line breaks
// stay, so that the lines after them keep their numbers.
func withoutComments(block ast.Node, body string, start, end int) string {
	if !strings.Contains(body[start:end], commentStart) {
		return body[start:end]
	}
	var kept strings.Builder
	var visit func(ast.Node)
	visit = func(node ast.Node) {
		if from, to := proseOf(node); start <= from && from < to && to <= end {
			kept.WriteString(body[start:from])
			kept.WriteString(cutComments(body[from:to]))
			start = to
		}
		for child := node.FirstChild(); child != nil; child = child.NextSibling() {
			visit(child)
		}
	}
	visit(block)
	return kept.String() + body[start:end]
}

// proseOf returns where a node's own text lies. Code has none.
func proseOf(node ast.Node) (from, to int) {
	if node.Type() != ast.TypeBlock || node.Lines().Len() == 0 || node.Kind() == ast.KindCodeBlock || node.Kind() == ast.KindFencedCodeBlock {
		return 0, 0
	}
	lines := node.Lines()
	if markup, ok := node.(*ast.HTMLBlock); ok && markup.HasClosure() {
		return lines.At(0).Start, markup.ClosureLine.Stop
	}
	return lines.At(0).Start, lines.At(lines.Len() - 1).Stop
}

func cutComments(text string) string {
	var kept strings.Builder
	for {
		start, end := findComment(text)
		if start < 0 {
			return kept.String() + text
		}
		before, after := text[:start], text[end:]
		if rest := strings.TrimLeft(after, " \t"); rest == "" || rest[0] == '\n' || rest != after {
			before = strings.TrimRight(before, " \t")
			if before == "" && kept.Len() == 0 {
				after = rest
			}
		}
		kept.WriteString(before + strings.Repeat("\n", strings.Count(text[start:end], "\n")))
		text = after
	}
}

// findComment returns the bounds of the first comment that is neither escaped nor in a code span, or -1.
func findComment(text string) (start, end int) {
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case rest[0] == '\\':
			i++
		case rest[0] == '`':
			i += codeSpanLength(rest) - 1
		case strings.HasPrefix(rest, commentStart):
			inside, _, closed := strings.Cut(rest[len("<!"):], commentEnd) // <!--> is a whole comment
			if !closed {
				return -1, -1
			}
			return i, i + len("<!") + len(inside) + len(commentEnd)
		}
	}
	return -1, -1
}

// codeSpanLength measures the code span that opens text, or only its backticks if as many never follow.
func codeSpanLength(text string) int {
	backticks := func(s string) int { return len(s) - len(strings.TrimLeft(s, "`")) }
	opening := backticks(text)
	for i := opening; i < len(text) && opening <= maxBackticks; {
		n := backticks(text[i:])
		if i += max(n, 1); n == opening {
			return i
		}
	}
	return opening
}
