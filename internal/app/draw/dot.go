package draw

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/graphrun/graphrun/engine"
)

func (d *Diagram) dot() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "digraph %s {\n", dotText(d.name))
	out.WriteString("    node [fontname=\"sans-serif\", fontsize=11];\n    edge [fontname=\"sans-serif\", fontsize=10];\n")
	for _, b := range d.boxes {
		title, notes := b.lines()
		p, style := d.boxPen(b), "filled"
		if p.dashed {
			style += ",dashed"
		}
		fmt.Fprintf(&out, "    %s [label=%s, %s, style=%q, fillcolor=%q, color=%q, penwidth=%g];\n",
			d.dotID(b), dotText(append(title, notes...)...), dotShape(b), style, p.fill, p.stroke, p.width)
	}
	for _, l := range d.links {
		p, attributes := d.linkPen(l), ""
		if l.label != "" {
			attributes = "label=" + dotText(oneLine(l.label)) + ", "
		}
		if p.dashed {
			attributes += "style=dashed, "
		}
		fmt.Fprintf(&out, "    %s -> %s [%scolor=%q, penwidth=%g];\n", d.dotID(l.from), d.dotID(l.to), attributes, p.stroke, p.width)
	}
	out.WriteString("}\n")
	return out.Bytes()
}

func dotShape(b *box) string {
	switch {
	case b.shape == shapeTerminal:
		return "shape=oval"
	case b.shape == shapeJoin:
		return "shape=hexagon, height=0.3"
	case b.shape == shapeFork:
		return "shape=point, width=0.12"
	case b.node.Category == engine.CategoryQuestion:
		return "shape=parallelogram"
	case b.node.ForEach != nil:
		return "shape=box3d"
	case b.node.Category == engine.CategorySubflow:
		return "shape=box, peripheries=2"
	default:
		return "shape=box"
	}
}

// dotID gives a box that has no usable name one with a #, which no node's name holds.
func (d *Diagram) dotID(b *box) string {
	if d.named[b.title] == b && b.title == printable(b.title) {
		return dotText(b.title)
	}
	return fmt.Sprintf(`"%s#%d"`, b.shape, b.index)
}

// dotText quotes lines as one string. Graphviz reads HTML entities there too.
func dotText(lines ...string) string {
	var out strings.Builder
	for n, line := range lines {
		if n > 0 {
			out.WriteString(`\n`)
		}
		line = printable(line)
		for i, r := range line {
			switch {
			case r == '"' || r == '\\':
				out.WriteString(`\` + string(r))
			case r == '&' && strings.Contains(line[i:], ";"):
				out.WriteString("&amp;")
			default:
				out.WriteRune(r)
			}
		}
	}
	return `"` + out.String() + `"`
}
