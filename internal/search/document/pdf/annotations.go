package pdf

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

// markLinks puts Markdown's brackets around the text of each link, unless that text is the address.
func markLinks(glyphs []glyph, links []pdfium.Link) {
	addressOf := func(g *glyph) string {
		x, y := (g.box.Left+g.box.Right)/2, (g.box.Bottom+g.box.Top)/2
		for i := range links {
			if links[i].Box.Contains(x, y) {
				return links[i].Address
			}
		}
		return ""
	}
	for i := 0; i < len(glyphs) && len(links) > 0; i++ {
		address := addressOf(&glyphs[i])
		if address == "" {
			continue
		}
		var text strings.Builder
		first := i
		for ; i < len(glyphs) && addressOf(&glyphs[i]) == address; i++ {
			text.WriteString(glyphs[i].text)
		}
		i--
		if strings.Contains(text.String(), bareAddress(address)) {
			continue
		}
		if rightToLeft(glyphs[first].first) { // PDFium's order is not that of reading
			glyphs[rightmost(glyphs, first, i, 1)].opens, glyphs[rightmost(glyphs, i, first, -1)].address = true, address
			continue
		}
		glyphs[first].opens, glyphs[i].address = true, address
	}
}

// rightmost returns the glyph between two indexes that is furthest in a direction, on the line of the first.
func rightmost(glyphs []glyph, from, to int, sign float64) int {
	best := from
	for i := min(from, to); i <= max(from, to); i++ {
		if g := glyphs[i]; math.Abs(g.run.Y-glyphs[from].run.Y) < g.size/2 && sign*(g.box.Left-glyphs[best].box.Left) > 0 {
			best = i
		}
	}
	return best
}

func bareAddress(address string) string {
	for _, prefix := range []string{"https://", "http://", "mailto:", "tel:", "www."} {
		address = strings.TrimPrefix(address, prefix)
	}
	return strings.TrimSuffix(address, "/")
}

// linkEnd escapes what would end the address early in Markdown.
func linkEnd(address string) string {
	var end strings.Builder
	end.WriteString("](")
	for _, b := range []byte(strings.ToValidUTF8(strings.TrimSpace(address), "")) {
		if b <= ' ' || b == '(' || b == ')' {
			fmt.Fprintf(&end, "%%%02X", b)
		} else {
			end.WriteByte(b)
		}
	}
	return end.String() + ")"
}

// withFields adds each field's value as text: on the line of the label beside it, or after the label above it. A field
// with no text nearby is labelled with its own name.
func withFields(spans []span, fields []pdfium.Field, d direction) []span {
	printed := len(spans)
	for _, f := range fields {
		box := d.turn(f.Box)
		value := span{text: phrase.OneLine(f.Value), left: box.Left, size: min(max(box.Top-box.Bottom, 4), 10), field: true}
		value.base = max((box.Bottom+box.Top)/2-value.size/3, box.Top-2*value.size)
		beside, above := labelsOf(box, spans[:printed])
		inGrid := slices.ContainsFunc(fields, func(other pdfium.Field) bool { // so the text above is a column's header
			b := d.turn(other.Box)
			return b.Left < box.Right && box.Left < b.Right && math.Abs(box.Bottom-b.Top) < value.size*0.8
		})
		checkBox := box.Right-box.Left < 2*(box.Top-box.Bottom)
		switch {
		case above != nil && !inGrid && (beside == nil || beside.left > box.Left && !checkBox):
			above.text, above.field = strings.TrimRight(above.text, ":：")+": "+value.text, true
			continue
		case beside != nil:
			value.base, value.size, value.order = beside.base, beside.size, beside.order
		case above != nil:
			value.size, value.order = above.size, above.order
		case f.Name != "" && !slices.ContainsFunc(spans[printed:], func(s span) bool { return s.left == box.Left && s.base-value.base < 3*s.size }):
			value.text = strings.TrimRight(phrase.OneLine(f.Name), ":：") + ": " + value.text
		}
		value.right = min(box.Right, box.Left+float64(utf8.RuneCountInString(value.text))*value.size/2)
		spans = append(spans, value)
	}
	return spans
}

// labelsOf returns the nearest text at a field's height, preferring the left, and the text just above it.
func labelsOf(box pdfium.Rect, spans []span) (beside, above *span) {
	nearest := math.Inf(1)
	for i := range spans {
		s := &spans[i]
		middle := s.base + s.size/3
		distance := max(box.Left-s.right, 2*(s.left-box.Right), 0) + (box.Top-middle)/2
		switch over := s.left < box.Right && box.Left < s.right && box.Left-s.left < 3*s.size; {
		case over && box.Top-s.size/2 < s.base && s.base < box.Top+1.5*s.size && (above == nil || s.base < above.base):
			above = s
		case box.Bottom-s.size/4 < middle && middle < box.Top+s.size/4 && distance < nearest:
			nearest, beside = distance, s
		}
	}
	return beside, above
}
