package document

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/graphrun/graphrun/internal/search/document/script"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

const (
	maxSpan   = 64     // columns that one cell may cover
	lineBreak = "\x00" // stands for <br> until white space has been collapsed; decoded text has no NUL
)

// An htmlReader walks a page and collects its blocks.
type htmlReader struct {
	blocks []block
	line   int // of the last tag

	open   strings.Builder // the paragraph being read
	start  int             // its line
	marker string          // what goes before it, if it starts a list item
	depth  int             // of lists
}

func (r *htmlReader) read(n *html.Node) {
	if n.Type == html.TextNode {
		if r.open.Len() == 0 && isBlank(n.Data) {
			return
		} else if r.open.Len() == 0 {
			r.start = r.line
		}
		r.open.WriteString(n.Data)
	}
	if isSkipped(n) {
		return
	}
	r.line = numberAttribute(n, lineAttribute, r.line)
	if isBlock(n) || n.DataAtom == atom.Title {
		r.endParagraph()
		defer r.endParagraph()
	}
	switch {
	case headingLevel(n) > 0, n.DataAtom == atom.Title && len(r.blocks) == 0:
		r.blocks = append(r.blocks, headingBlocks(flatText(n), headingLevel(n), r.line)...)
	case n.DataAtom == atom.Pre:
		if text := rawText(n, "\n"); !isBlank(text) {
			r.blocks = append(r.blocks, codeBlock(text, r.line))
		}
	case n.DataAtom == atom.Table && holdsData(n):
		r.readTable(n)
	case n.DataAtom == atom.Ul, n.DataAtom == atom.Ol:
		r.readList(n)
	case n.DataAtom == atom.Br && r.open.Len() > 0:
		r.open.WriteString(lineBreak)
	default:
		for child := range n.ChildNodes() {
			r.read(child)
		}
	}
}

func (r *htmlReader) endParagraph() {
	lines := strings.Split(r.open.String(), lineBreak)
	r.open.Reset()
	for i, line := range lines {
		lines[i] = unwrap(line)
	}
	if text := strings.TrimSpace(strings.Join(lines, "\n")); text != "" {
		r.blocks = append(r.blocks, block{kind: list, text: r.marker + text, place: r.start, item: r.marker != ""})
		r.marker = ""
	}
}

func (r *htmlReader) readList(n *html.Node) {
	number, step := numberAttribute(n, "start", 1), 1
	if hasAttribute(n, "reversed") {
		items := slices.DeleteFunc(slices.Collect(n.ChildNodes()), func(child *html.Node) bool { return child.DataAtom != atom.Li })
		number, step = numberAttribute(n, "start", len(items)), -1
	}
	format := map[string]string{"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}[attribute(n, "type")]
	indent := strings.Repeat("  ", min(r.depth, 8))
	r.depth++
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.Li {
			number = numberAttribute(child, "value", number)
			if r.marker = indent + "- "; n.DataAtom == atom.Ol {
				r.marker = indent + numeral(number, format) + ". "
			}
			number += step
		}
		r.read(child)
	}
	r.depth, r.marker = r.depth-1, ""
}

func hasAttribute(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

// holdsData tells a table of data from one that lays out a page or draws a box around a note.
func holdsData(table *html.Node) bool {
	rows, wide := 0, 0
	for n := range table.Descendants() {
		if headingLevel(n) > 0 || n.DataAtom == atom.Table || n.DataAtom == atom.Pre {
			return false
		}
		if n.DataAtom == atom.Tr {
			rows++
			cells := 0
			for cell := range n.ChildNodes() {
				if isCell(cell) && !isBlank(rawText(cell, " ")) {
					cells++
				}
			}
			wide = max(wide, cells)
		}
	}
	return rows > 1 && wide > 1
}

func isCell(n *html.Node) bool { return n.DataAtom == atom.Td || n.DataAtom == atom.Th }

// A rowSpan covers rows below its own, each of which repeats it so as to stand alone.
type rowSpan struct {
	text string
	rows int
}

func (r *htmlReader) readTable(table *html.Node) {
	var rows []row
	var spans [maxSpan]rowSpan
	for n := range table.Descendants() {
		switch n.DataAtom {
		case atom.Caption:
			r.read(n)
		case atom.Tr:
			r.line = numberAttribute(n, lineAttribute, r.line)
			rows = append(rows, tableRow(n, r.line, &spans))
		}
	}
	r.blocks = append(r.blocks, tableBlocks(rows)...)
}

func tableRow(tr *html.Node, line int, spans *[maxSpan]rowSpan) row {
	r := row{place: line}
	fillFromAbove := func() {
		for len(r.cells) < maxSpan && spans[len(r.cells)].rows > 0 {
			spans[len(r.cells)].rows--
			r.cells = append(r.cells, spans[len(r.cells)].text)
		}
	}
	for cell := range tr.ChildNodes() {
		if !isCell(cell) {
			continue
		}
		fillFromAbove()
		first := len(r.cells)
		r.add(flatText(cell), numberAttribute(cell, "colspan", 1))
		for i := first; i < min(len(r.cells), maxSpan); i++ {
			spans[i] = rowSpan{repeatable(r.cells[i]), numberAttribute(cell, "rowspan", 1) - 1}
		}
	}
	fillFromAbove()
	return r
}

func flatText(n *html.Node) string { return unwrap(rawText(n, " ")) }

// rawText returns the text within an element, with gap for each line break and around each block.
func rawText(n *html.Node, gap string) string {
	var text strings.Builder
	var collect func(*html.Node)
	collect = func(parent *html.Node) {
		for child := range parent.ChildNodes() {
			switch {
			case child.Type == html.TextNode:
				text.WriteString(child.Data)
			case isSkipped(child):
			case isBlock(child), child.DataAtom == atom.Br:
				if text.Len() > 0 && !strings.HasSuffix(text.String(), gap) {
					text.WriteString(gap)
				}
				collect(child)
				if isBlock(child) {
					text.WriteString(gap)
				}
			default:
				collect(child)
			}
		}
	}
	collect(n)
	return text.String()
}

// unwrap collapses white space. A line break in the source is no space between Chinese characters.
func unwrap(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line = phrase.OneLine(line); line != "" && out.Len() > 0 && !script.Unspaced(out.String(), line) {
			out.WriteByte(' ')
		}
		out.WriteString(line)
	}
	return out.String()
}
