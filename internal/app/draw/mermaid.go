package draw

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/engine"
)

func (d *Diagram) mermaid() []byte {
	var out bytes.Buffer
	out.WriteString("flowchart TD\n")
	for _, b := range d.boxes {
		title, notes := b.lines()
		text := "<b>" + mermaidText(strings.Join(title, " ")) + "</b>"
		for _, note := range notes {
			text += "<br/>" + mermaidText(note)
		}
		fmt.Fprintf(&out, "    %s"+mermaidShape(b)+"\n", mermaidID(b), text)
	}
	for _, l := range d.links {
		arrow := "-->"
		if l.kind != linkPlain {
			arrow = "-.->"
		}
		if l.label != "" {
			arrow += `|"` + mermaidText(oneLine(l.label)) + `"|`
		}
		fmt.Fprintf(&out, "    %s %s %s\n", mermaidID(l.from), arrow, mermaidID(l.to))
	}
	d.mermaidStyles(&out)
	return out.Bytes()
}

// mermaidStyles leaves alone what needs no colour, so that a page's theme applies.
func (d *Diagram) mermaidStyles(out *bytes.Buffer) {
	for _, b := range d.boxes {
		p := d.boxPen(b)
		var styles []string
		if b.progress != "" {
			styles = append(styles, fmt.Sprintf("stroke:%s,stroke-width:%gpx", p.stroke, p.width))
		}
		if p.dashed {
			styles = append(styles, "stroke-dasharray:5 4")
		}
		if styles != nil {
			fmt.Fprintf(out, "    style %s %s\n", mermaidID(b), strings.Join(styles, ","))
		}
	}
	for i, l := range d.links {
		if p := d.linkPen(l); p.stroke != slate && p.stroke != pale {
			fmt.Fprintf(out, "    linkStyle %d stroke:%s,stroke-width:%gpx\n", i, p.stroke, p.width)
		}
	}
}

// mermaidShape returns a format for a box's text.
func mermaidShape(b *box) string {
	switch {
	case b.shape == shapeTerminal:
		return `(["%s"])`
	case b.shape == shapeJoin:
		return `{{"%s"}}`
	case b.shape == shapeFork:
		return `((" %.0s"))`
	case b.node.Category == engine.CategoryQuestion:
		return `[/"%s"/]`
	case b.node.Category == engine.CategorySubflow:
		return `[["%s"]]`
	default:
		return `("%s")`
	}
}

// mermaidID keeps a plain name readable, behind a prefix that makes it no keyword.
func mermaidID(b *box) string {
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	}
	switch {
	case b.shape == shapeTerminal:
		return b.title
	case b.shape == shapeNode && !strings.ContainsFunc(b.title, odd) && !strings.HasSuffix(b.title, "direction"):
		return "n_" + b.title
	default:
		return string(b.shape) + strconv.Itoa(b.index)
	}
}

// mermaidText writes as entities what Mermaid would read as its own syntax, as
// HTML, as Markdown or as a formula, even between quotes.
func mermaidText(text string) string {
	var out strings.Builder
	for i, r := range text {
		before, after := text[:i], text[i+1:]
		special := strings.ContainsRune("\"#<`%\\$*~", r) ||
			r == '&' && after != "" && unicode.IsLetter(rune(after[0])) ||
			r == ':' && !strings.HasPrefix(after, " ") ||
			r == '_' && (i == 0 || !unicode.IsLetter(rune(text[i-1]))) ||
			r == '(' && strings.HasSuffix(before, "]") ||
			r == ' ' && strings.HasSuffix(before, "direction") ||
			i == 0 && strings.ContainsRune("-+>0123456789", r)
		switch {
		case r == '"':
			out.WriteString("#quot;")
		case special:
			fmt.Fprintf(&out, "#%d;", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
