package document

import (
	"strings"
)

type kind int

const (
	prose        kind = iota // cut between sentences
	list                     // cut between lines, then sentences
	preformatted             // a table or code: cut between lines, and never part of an overlap
	heading                  // starts a section
)

// A block is what every format is read into: a heading, paragraph, list, table or piece of code.
type block struct {
	kind  kind
	text  string
	level int // of a heading; the document's title is 0

	// head and foot frame the text, and each part of it if it is split: a table's header, or the fences of code.
	head, foot string

	place     int   // the line, page or paragraph where the block starts
	verbatim  bool  // each line break in the block is one in the file, so place advances with it
	rowPlaces []int // of each line of the text, for a table that is not verbatim

	anchor string // of the ids from this heading on, in place of the format's: each sheet counts its own rows

	entries [][]block      // of a table of questions and answers: what is cut into chunks in its place
	meta    map[string]any // of the whole document, on its first block

	newPage bool // so it starts a new chunk
	item    bool // of a list, so no blank line separates it from the item before
}

func plainBlocks(text string) ([]block, error) { return paragraphs(text), nil }

// paragraphs splits text at its blank lines.
func paragraphs(text string) []block {
	var blocks []block
	start, end, line, first := 0, 0, 0, 1
	for row := range strings.Lines(text + "\n\n") {
		line++
		if isBlank(row) {
			if end > start {
				body := strings.TrimSpace(text[start:min(end, len(text))])
				blocks = append(blocks, block{text: body, place: first, verbatim: true})
			}
			start, first = end+len(row), line+1
		}
		end += len(row)
	}
	return blocks
}

// asMarkdown writes blocks out whole.
func asMarkdown(blocks []block) string {
	var out strings.Builder
	var last block
	for _, b := range blocks {
		text := b.head + b.text + b.foot
		switch {
		case isBlank(text), b.kind == heading && last.kind == heading && last.level == 0 && strings.EqualFold(b.text, last.text):
			continue
		case b.item && last.item:
			out.WriteByte('\n')
		case out.Len() > 0:
			out.WriteString(blockGap)
		}
		if b.kind == heading {
			out.WriteString(strings.Repeat("#", min(max(b.level, 1), 6)) + " ")
		}
		out.WriteString(text)
		last = b
	}
	return out.String()
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }
