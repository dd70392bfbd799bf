package document

import (
	"html"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/graphrun/graphrun/internal/text/phrase"
)

// markdownBlocks keeps the source as it is written. The parser only says where each top-level block starts, and a
// block runs up to the next, so nothing can fall between them.
func markdownBlocks(text string) ([]block, error) {
	blocks, body, err := frontMatter(text)
	line := 1 + strings.Count(text[:len(text)-len(body)], "\n")
	if nestsTooDeep(body) {
		return append(blocks, paragraphs(strings.Repeat("\n", line-1)+body)...), err
	}
	source := []byte(body)
	root := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(gmtext.NewReader(source))
	start := 0
	for node := root.FirstChild(); node != nil; node = node.NextSibling() {
		end := len(body)
		if next := node.NextSibling(); next != nil {
			end = max(start, strings.LastIndexByte(body[:startOf(next)], '\n')+1)
		}
		uncommented := withoutComments(node, body, start, end)
		written := strings.TrimLeft(uncommented, "\n")
		b := block{text: strings.TrimRightFunc(written, unicode.IsSpace), place: line + len(uncommented) - len(written), verbatim: true}
		blocks = append(blocks, classify(node, b, source)...)
		line += strings.Count(body[start:end], "\n")
		start = end
	}
	return blocks, err
}

// nestsTooDeep reports whether a line opens so many quotes or lists that parsing would take quadratic time.
func nestsTooDeep(text string) bool {
	const maxDepth = 200
	for line := range strings.Lines(text) {
		marks := line[:len(line)-len(strings.TrimLeft(line, ">-+*0123456789.) \t"))]
		if len(marks) > maxDepth && strings.Count(marks, ">")+len(strings.Fields(marks)) > maxDepth {
			return true
		}
	}
	return false
}

func startOf(node ast.Node) int {
	if _, ok := node.(*ast.FencedCodeBlock); !ok && node.Lines().Len() > 0 {
		return node.Lines().At(0).Start
	}
	return max(0, node.Pos())
}

func classify(node ast.Node, b block, source []byte) []block {
	switch node := node.(type) {
	case *ast.Heading:
		b.kind, b.level, b.text = heading, node.Level, headingText(node.Lines().Value(source))
	case *ast.ThematicBreak:
		return nil
	case *ast.HTMLBlock:
		b.kind = list
	case *ast.FencedCodeBlock:
		b.kind = preformatted
		if lines := strings.Split(b.text, "\n"); len(lines) > 2 && len(lines) == node.Lines().Len()+2 {
			b.head, b.foot = lines[0]+"\n", "\n"+lines[len(lines)-1]
			b.text = b.text[len(b.head) : len(b.text)-len(b.foot)]
		}
	case *ast.CodeBlock:
		b.kind = preformatted
	case *ast.List:
		b.kind = list
	case *ast.Paragraph:
		return findTable(b)
	}
	return []block{b}
}

// findTable separates a table, which starts one line above a rule such as |---|---|, from the paragraph that holds it.
func findTable(b block) []block {
	lines := strings.SplitAfter(b.text, "\n")
	for i := 1; i < len(lines); i++ {
		if rule := lines[i]; strings.Contains(rule, "|") && strings.Contains(rule, "-") && strings.Trim(rule, "|-: \t\n") == "" {
			table := block{kind: preformatted, head: lines[i-1] + rule, text: strings.Join(lines[i+1:], ""), place: b.place + i - 1, verbatim: true}
			b.text = strings.TrimSpace(strings.Join(lines[:i-1], ""))
			return []block{b, table}
		}
	}
	return []block{b}
}

// headingText drops the marks of emphasis, code and links, and an {#anchor}.
func headingText(source []byte) string {
	if len(source) > 4*maxHeading {
		return string(source)
	}
	root := parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
	).Parse(gmtext.NewReader(source))
	text := inlineText(root, source)
	if i := strings.LastIndex(text, "{#"); i > 0 && strings.HasSuffix(text, "}") {
		text = text[:i]
	}
	return phrase.OneLine(text)
}

func inlineText(node ast.Node, source []byte) string {
	switch node := node.(type) {
	case *ast.Text:
		text := string(node.Value(source))
		if !node.IsRaw() {
			text = html.UnescapeString(string(util.UnescapePunctuations([]byte(text))))
		}
		if node.SoftLineBreak() || node.HardLineBreak() {
			text += " "
		}
		return text
	case *ast.AutoLink:
		return string(node.Label(source))
	case *ast.RawHTML:
		// <a name="x"> is markup, but the <T> of List<T> is a word.
		if tag := string(node.Segments.Value(source)); !strings.ContainsAny(tag, "=/!") {
			return tag
		}
	}
	var text strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		text.WriteString(inlineText(child, source))
	}
	return text.String()
}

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
