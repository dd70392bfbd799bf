package draw

import (
	"fmt"
	"math"
	"strconv"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/draw/layout"
)

// Sizes, in the SVG's pixels.
const (
	titleSize   = 14
	noteSize    = 12
	lineSpacing = 1.35
	stackOffset = 5 // of the card behind a for_each node
	slant       = 9 // of an ask's sides
)

// A scene is a laid-out diagram, as the outlines and text that SVG and PNG both paint.
type scene struct {
	name   string
	size   layout.Size
	groups []group
}

// A group is one box or link.
type group struct {
	class      string
	key, value string // the data attribute that identifies it, if any
	tooltip    string
	figures    []figure
	texts      []text
}

type figure struct {
	class string
	path  path
	pen
}

// A text is one line, placed by the middle of its baseline.
type text struct {
	class, content, colour string
	at                     layout.Point
	size                   float64
	bold                   bool
}

func (d *Diagram) scene() (*scene, error) {
	sizes := make([]layout.Size, len(d.boxes))
	for i, b := range d.boxes {
		sizes[i] = b.size()
	}
	edges := make([]layout.Edge, len(d.links))
	for i, l := range d.links {
		edges[i] = layout.Edge{From: l.from.index, To: l.to.index, Label: l.labelSize()}
	}
	placed, err := layout.Layered(sizes, edges)
	if err != nil {
		return nil, fmt.Errorf("flow %s is too tangled to draw (%w); the formats mermaid and dot have no limit", d.name, err)
	}
	s := &scene{name: d.name, size: placed.Size}
	for i, l := range d.links {
		s.groups = append(s.groups, d.linkGroup(l, placed.Routes[i]))
	}
	for i, b := range d.boxes {
		s.groups = append(s.groups, d.boxGroup(b, placed.Centres[i], sizes[i]))
	}
	return s, nil
}

func measure(lines []string, size float64) (s layout.Size) {
	for _, line := range lines {
		s.Width = max(s.Width, textWidth(line, size))
		s.Height += size * lineSpacing
	}
	return s
}

// stack places lines one under the other, from the middle of their top edge.
func stack(lines []string, top layout.Point, like text) (texts []text) {
	for i, line := range lines {
		like.content, like.at = line, layout.Point{X: top.X, Y: top.Y + (float64(i)*lineSpacing+1.02)*like.size}
		texts = append(texts, like)
	}
	return texts
}

func (b *box) titleSize() float64 {
	if b.shape == shapeNode {
		return titleSize
	}
	return noteSize
}

func (b *box) size() layout.Size {
	title, notes := b.lines()
	top, rest := measure(title, b.titleSize()), measure(notes, noteSize)
	switch b.shape {
	case shapeFork:
		return layout.Size{Width: 10, Height: 10}
	case shapeNode:
		return layout.Size{Width: math.Ceil(max(top.Width, rest.Width, 56)) + 36, Height: math.Ceil(top.Height+rest.Height) + 16}
	default:
		return layout.Size{Width: math.Ceil(top.Width) + 32, Height: 26}
	}
}

func (d *Diagram) boxGroup(b *box, centre layout.Point, size layout.Size) group {
	g := group{class: string(b.shape), tooltip: b.node.Description, figures: b.figures(centred(centre, size), d.boxPen(b))}
	if d.named[b.title] == b {
		g.key, g.value = "data-node", b.title
	}
	if b.shape == shapeNode {
		g.class += " type-" + b.node.Type
	}
	if b.progress != "" {
		g.class += " " + string(b.progress)
	}
	title, notes := b.lines()
	titleHeight := measure(title, b.titleSize()).Height
	top := layout.Point{X: centre.X, Y: centre.Y - (titleHeight+measure(notes, noteSize).Height)/2}
	g.texts = stack(title, top, text{class: "name", colour: ink, size: b.titleSize(), bold: true})
	top.Y += titleHeight
	g.texts = append(g.texts, stack(notes, top, text{class: "note", colour: faint, size: noteSize})...)
	return g
}

func (b *box) figures(r rectangle, p pen) (figures []figure) {
	var outline path
	switch middle := (r.top + r.bottom) / 2; {
	case b.shape == shapeJoin:
		outline = polygon(r.left, middle, r.left+slant, r.top, r.right-slant, r.top, r.right, middle, r.right-slant, r.bottom, r.left+slant, r.bottom)
	case b.shape != shapeNode:
		outline = r.rounded(middle - r.top)
	case b.node.Category == engine.CategoryQuestion:
		outline = polygon(r.left+slant, r.top, r.right, r.top, r.right-slant, r.bottom, r.left, r.bottom)
	case b.node.ForEach != nil:
		behind := rectangle{r.left + stackOffset, r.top, r.right, r.bottom - stackOffset}
		figures = append(figures, figure{"shape", behind.rounded(7), p})
		r.right, r.top = r.right-stackOffset, r.top+stackOffset
		fallthrough
	default:
		outline = r.rounded(7)
	}
	if b.shape == shapeFork {
		p.fill = p.stroke
	}
	figures = append(figures, figure{"shape", outline, p})
	if b.node.Category == engine.CategorySubflow {
		bars := append(line(r.left+7, r.top, r.left+7, r.bottom), line(r.right-7, r.top, r.right-7, r.bottom)...)
		figures = append(figures, figure{"bars", bars, pen{stroke: p.stroke, width: 1.2}})
	}
	return figures
}

func (l *link) labelSize() layout.Size {
	if l.label == "" {
		return layout.Size{}
	}
	s := measure(wrap(l.label, labelColumns), noteSize)
	return layout.Size{Width: s.Width + 12, Height: s.Height + 4}
}

func (d *Diagram) linkGroup(l *link, route layout.Route) group {
	g, p := group{class: "edge " + string(l.kind), tooltip: l.label}, d.linkPen(l)
	if l.taken {
		g.class += " taken"
	}
	if l.index != noIndex {
		g.key, g.value = "data-edge", strconv.Itoa(l.index)
	}
	if l.kind == linkIntercept {
		g.key = "data-intercept"
	}
	if l.to.shape == shapeFork {
		g.figures = []figure{{"line", curve(route.Points), p}}
	} else {
		shaft, head := arrow(route.Points)
		g.figures = []figure{{"line", shaft, p}, {"arrow", head, pen{fill: p.stroke}}}
	}
	if l.label != "" {
		r := centred(route.Label, l.labelSize())
		g.figures = append(g.figures, figure{"label", r.rounded(4), pen{fill: "#f1f4f8"}})
		top := layout.Point{X: route.Label.X, Y: r.top + 2}
		g.texts = stack(wrap(l.label, labelColumns), top, text{class: "condition", colour: ink, size: noteSize})
	}
	return g
}
