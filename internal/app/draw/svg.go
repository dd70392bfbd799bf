package draw

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"strconv"
)

// The fonts' names are those that macOS, Windows and Linux come with.
const fontFamily = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', 'Liberation Mono', " +
	"'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', 'WenQuanYi Micro Hei', monospace"

// svg uses presentation attributes alone, and no ids, so that a page with a
// strict content security policy can inline several pictures and restyle them.
func (s *scene) svg() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" class="graphrun" role="img" aria-label="%s" width="%s" height="%s" viewBox="0 0 %[2]s %[3]s" font-family="%s" text-anchor="middle">`+"\n",
		xmlText(s.name), number(s.size.Width), number(s.size.Height), fontFamily)
	fmt.Fprintf(&out, `<rect class="background" width="100%%" height="100%%" fill="%s"/>`+"\n", paper)
	for _, g := range s.groups {
		fmt.Fprintf(&out, `<g class="%s"`, xmlText(g.class))
		if g.key != "" {
			fmt.Fprintf(&out, ` %s="%s"`, g.key, xmlText(g.value))
		}
		out.WriteString(">")
		if g.tooltip != "" {
			fmt.Fprintf(&out, "<title>%s</title>", xmlText(oneLine(g.tooltip)))
		}
		for _, f := range g.figures {
			f.writeSVG(&out)
		}
		for _, t := range g.texts {
			t.writeSVG(&out)
		}
		out.WriteString("</g>\n")
	}
	out.WriteString("</svg>\n")
	return out.Bytes()
}

func (f figure) writeSVG(out *bytes.Buffer) {
	fmt.Fprintf(out, `<path class="%s" d="`, f.class)
	for _, c := range f.path {
		out.WriteByte(c.verb)
		for i, v := range c.xy {
			if i > 0 {
				out.WriteByte(' ')
			}
			out.WriteString(number(v))
		}
	}
	if f.fill == "" {
		f.fill = "none"
	}
	fmt.Fprintf(out, `" fill="%s"`, f.fill)
	if f.stroke != "" {
		fmt.Fprintf(out, ` stroke="%s" stroke-width="%g"`, f.stroke, f.width)
	}
	if f.dashed {
		fmt.Fprintf(out, ` stroke-dasharray="%g %g"`, dashLength, dashGap)
	}
	out.WriteString("/>")
}

func (t text) writeSVG(out *bytes.Buffer) {
	fmt.Fprintf(out, `<text class="%s" x="%s" y="%s" font-size="%g" fill="%s"`, t.class, number(t.at.X), number(t.at.Y), t.size, t.colour)
	if t.bold {
		out.WriteString(` font-weight="bold"`)
	}
	fmt.Fprintf(out, ">%s</text>", xmlText(t.content))
}

func number(v float64) string { return strconv.FormatFloat(math.Round(v*10)/10, 'f', -1, 64) }

func xmlText(text string) string { return html.EscapeString(printable(text)) }
