package pdf

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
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
	address = strings.Join(strings.Fields(strings.ToValidUTF8(address, "")), "%20")
	return "](" + strings.NewReplacer("(", "%28", ")", "%29", "\x00", "").Replace(address) + ")"
}

// withFields adds each field's value as text in its place, on the line of the label beside it. A field with no text
// nearby is labelled with its own name.
func withFields(spans []span, fields []pdfium.Field, d direction) []span {
	labels := spans
	for _, f := range fields {
		box := d.turn(f.Box)
		value := span{text: strings.Join(strings.Fields(f.Value), " "), left: box.Left, size: min(max(box.Top-box.Bottom, 4), 10), field: true}
		value.base = max((box.Bottom+box.Top)/2-value.size/3, box.Top-2*value.size)
		nearest := math.Inf(1)
		for _, label := range labels {
			middle := label.base + label.size/3
			distance := max(box.Left-label.right, label.left-box.Right, 0) + (box.Top-middle)/2
			if box.Bottom-label.size/4 < middle && middle < box.Top+label.size/4 && distance < nearest {
				nearest, value.base, value.size, value.order = distance, label.base, label.size, label.order
			}
		}
		if math.IsInf(nearest, 1) {
			above := slices.IndexFunc(labels, func(l span) bool {
				return l.left < box.Right && box.Left < l.right && box.Top-l.size < l.base && l.base < box.Top+2*l.size
			})
			if above >= 0 {
				value.order, value.size = labels[above].order, labels[above].size
			} else if f.Name != "" {
				value.text = strings.TrimSuffix(strings.Join(strings.Fields(f.Name), " "), ":") + ": " + value.text
			}
		}
		value.right = min(box.Right, box.Left+float64(utf8.RuneCountInString(value.text))*value.size/2)
		spans = append(spans, value)
	}
	return spans
}
