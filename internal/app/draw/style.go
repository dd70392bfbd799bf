package draw

import "github.com/graphrun/graphrun/engine"

const (
	paper = "#ffffff"
	ink   = "#1f2937"
	faint = "#4b5563"
	slate = "#64748b"
	pale  = "#b6bfcc"
	green = "#15803d"
	amber = "#b45309"
	red   = "#c62828"
	blue  = "#2563eb"
	plum  = "#7e3fc2"
)

// A pen says how a shape is painted. An empty colour paints nothing.
type pen struct {
	fill, stroke string
	width        float64
	dashed       bool
}

// boxPen tells kinds of node apart by their fill, and a run's progress by their outline.
func (d *Diagram) boxPen(b *box) pen {
	p := pen{fill: b.fill(), stroke: slate, width: 1.2, dashed: b.node.When != nil}
	switch b.progress {
	case ran:
		p.stroke, p.width = green, 2.5
	case skipped:
		p.stroke = green
	case waiting, next:
		p.stroke, p.width = amber, 3
	case failed, caught:
		p.stroke, p.width = red, 3
	default:
		if d.marked {
			p.fill, p.stroke = paper, pale
		}
	}
	return p
}

func (b *box) fill() string {
	if b.shape != shapeNode {
		return "#e2e8f0"
	}
	switch b.node.Category {
	case engine.CategoryModel:
		return "#dbeafe"
	case engine.CategoryRetrieval:
		return "#d5f5ec"
	case engine.CategoryTool:
		return "#ffe4d1"
	case engine.CategoryQuestion:
		return "#fef3c7"
	case engine.CategoryReply:
		return "#fce7f3"
	case engine.CategorySubflow:
		return "#ede4fe"
	default:
		return "#f6f8fa"
	}
}

func (d *Diagram) linkPen(l *link) pen {
	p := pen{stroke: slate, width: 1.3, dashed: l.kind != linkPlain}
	switch {
	case l.taken:
		p.stroke, p.width = green, 2.5
	case d.marked:
		p.stroke = pale
	case l.kind == linkError:
		p.stroke = red
	case l.kind == linkHandoff:
		p.stroke = blue
	case l.kind == linkIntercept:
		p.stroke = plum
	}
	return p
}
