package document

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/internal/search/document/script"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

const maxStyleDepth = 16

// A wordReader walks the body of a Word file and collects its blocks. Paragraphs are numbered from 1, with empty ones
// and those in tables.
type wordReader struct {
	styles map[string]*element
	notes  map[string]*element // by the name of their reference and their id
	lists  numbering

	blocks    []block
	paragraph int
	titled    bool
	pending   []*element // notes and text boxes, which follow the block that they are anchored in
	err       error
}

func newWordReader(styles, numbers, footnotes, endnotes *element) *wordReader {
	r := &wordReader{styles: map[string]*element{}, notes: map[string]*element{}, lists: newNumbering(numbers)}
	for _, style := range styles.all("style") {
		r.styles[style.attr("styleId")] = style
	}
	for _, note := range append(footnotes.all("footnote"), endnotes.all("endnote")...) {
		r.notes[note.name+"Reference"+note.attr("id")] = note
	}
	return r
}

func (r *wordReader) read(parent *element) {
	for _, e := range parent.children {
		switch e.name {
		case "p":
			r.readParagraph(e)
		case "tbl":
			r.readTable(e)
		case "altChunk":
			r.err = errors.New("part of it is an embedded file; open it in Word and save it again")
		case "del", "moveFrom", "Fallback":
		default:
			before := len(r.blocks)
			if r.read(e); e.child("sdtPr").child("docPartObj").setting("docPartGallery") == "Table of Contents" {
				r.blocks = r.blocks[:before]
			}
		}
		for ; len(r.pending) > 0; r.pending = r.pending[1:] {
			place := r.paragraph
			r.add(block{kind: list, text: r.text(r.pending[0]), place: place})
			r.paragraph = place
		}
	}
}

func (r *wordReader) add(b block) {
	if !isBlank(b.text) {
		r.blocks = append(r.blocks, b)
	}
}

func (r *wordReader) readParagraph(p *element) {
	b := block{kind: list, place: r.paragraph + 1}
	b.text = r.text(p)
	level, numbers := r.properties(p)
	marker := r.lists.next(numbers)
	switch {
	case b.text == "":
	case level >= 0:
		r.blocks = append(r.blocks, headingBlocks(phrase.OneLine(marker+b.text), level, b.place)...)
		r.titled = r.titled || level == 0
		return
	case marker != "":
		b.text, b.item = marker+b.text, true
	}
	r.add(b)
}

// properties follows a paragraph's styles to its heading level (0 for the title, -1 for none) and its numbering.
// Word keeps the English names of its built-in styles in every language, and translates only their ids.
func (r *wordReader) properties(p *element) (level int, numbers *element) {
	const bodyText = 9
	level = -1
	settled := false
	id := p.child("pPr").setting("pStyle")
	for depth, name := 0, ""; depth < maxStyleDepth && (p != nil || name != ""); depth++ {
		own := p.child("pPr")
		numbers = cmp.Or(numbers, own.child("numPr"))
		outline := own.number("outlineLvl", -1)
		switch n, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(name, "heading"))); {
		case settled:
		case name == "title":
			level, settled = 0, true
		case outline >= bodyText:
			settled = true
		case outline >= 0:
			level, settled = outline+1, true
		case err == nil && strings.HasPrefix(name, "heading"):
			level, settled = n, true
		}
		p = r.styles[id]
		name, id = strings.ToLower(cmp.Or(p.setting("name"), id)), p.setting("basedOn")
	}
	return level, numbers
}

// text returns what a reader sees of an element, with tracked changes accepted.
func (r *wordReader) text(e *element) string {
	var text wordText
	r.write(&text, e, runFormat{})
	return strings.TrimSpace(text.String())
}

func (r *wordReader) write(text *wordText, e *element, format runFormat) {
	switch e.name {
	case "p":
		format = r.styled(runFormat{}, e.child("pPr").setting("pStyle"))
	case "r":
		own := e.child("rPr")
		if format = r.styled(format, own.setting("rStyle")).with(own); format.isRemoved() {
			return
		}
	case "sub":
		format.level = script.Lowered
	}
	switch e.name {
	case "t":
		text.add(string(e.text), format.level)
	case "tab", "ptab":
		text.WriteByte('\t')
	case "br", "cr":
		text.WriteByte('\n')
	case "noBreakHyphen":
		text.add("-", format.level)
	case "sym":
		text.add(symbolOf(e), format.level)
	case "footnoteReference", "endnoteReference":
		key := e.name + e.attr("id")
		if note := r.notes[key]; note != nil {
			r.pending = append(r.pending, note)
			delete(r.notes, key)
		}
	case "fldChar", "instrText":
		text.followField(e)
	case "txbxContent":
		r.pending = append(r.pending, &element{children: e.children})
	case "pPr", "del", "moveFrom", "Fallback", "rt":
	case "f", "rad", "sup", "nary", "d":
		text.add(r.formula(e), format.level)
	default:
		start := text.Len()
		for _, child := range e.children {
			r.write(text, child, format)
		}
		text.link(start, wordLink(e))
		if e.name == "p" {
			r.paragraph++
			text.WriteByte('\n')
		}
	}
}

func (r *wordReader) readTable(table *element) {
	lines := table.unwrapped("tr")
	if len(lines) == 1 || table.child("tblGrid") != nil && len(table.child("tblGrid").children) == 1 { // a frame, not data
		r.read(table)
		return
	}
	var rows []row
	var above []string
	for _, tr := range lines {
		current := row{cells: make([]string, min(max(tr.child("trPr").number("gridBefore", 0), 0), maxSpan)), place: r.paragraph + 1}
		for _, cell := range tr.unwrapped("tc") {
			text, own := r.text(cell), cell.child("tcPr")
			if own.child("vMerge") != nil && own.setting("vMerge") != "restart" && text == "" && len(current.cells) < len(above) {
				text = repeatable(above[len(current.cells)])
			}
			current.add(text, own.number("gridSpan", 1))
		}
		rows, above = append(rows, current), current.cells
	}
	r.blocks = append(r.blocks, tableBlocks(rows)...)
}

// unwrapped returns the children of that name, with those that stand within content controls.
func (e *element) unwrapped(name string) []*element {
	var found []*element
	for _, child := range e.children {
		if child.name == name {
			found = append(found, child)
		} else {
			found = append(found, child.unwrapped(name)...)
		}
	}
	return found
}

// A runFormat is the formatting that changes what a run of text means.
type runFormat struct {
	hidden, struck, struckTwice bool
	level                       script.Level
}

func (f runFormat) isRemoved() bool { return f.hidden || f.struck || f.struckTwice }

// with applies the properties of a run or a style to f.
func (f runFormat) with(properties *element) runFormat {
	if properties == nil {
		return f
	}
	for _, p := range properties.children {
		value := p.attr("val")
		on := value != "0" && value != "false" && value != "off"
		switch p.name {
		case "vanish":
			f.hidden = on
		case "strike":
			f.struck = on
		case "dstrike":
			f.struckTwice = on
		case "vertAlign":
			f.level = wordLevel(value)
		}
	}
	return f
}

// wordLevel reads the alignment of a run.
func wordLevel(name string) script.Level {
	switch name {
	case "superscript":
		return script.Raised
	case "subscript":
		return script.Lowered
	}
	return script.Baseline
}

// styled applies a style to f, after those that it is based on.
func (r *wordReader) styled(f runFormat, id string) runFormat {
	var chain []*element
	for style := r.styles[id]; style != nil && len(chain) < maxStyleDepth; style = r.styles[style.setting("basedOn")] {
		chain = append(chain, style)
	}
	for _, style := range slices.Backward(chain) {
		f = f.with(style.child("rPr"))
	}
	return f
}
