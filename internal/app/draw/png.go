package draw

import (
	"bytes"
	"fmt"
	"image/png"
	"math"

	"github.com/fogleman/gg"
)

// Limits on a PNG: the first bounds memory, the second is the most that browsers show.
const (
	maxPixels = 40_000_000
	maxSide   = 32_000
)

// png paints at twice the SVG's size, or less if it must, but never smaller.
// Characters that the built-in outlines lack are sought in fontFiles.
func (s *scene) png(fontFiles []string) ([]byte, error) {
	width, height := s.size.Width, s.size.Height
	scale := min(2, math.Sqrt(maxPixels/(width*height)), maxSide/max(width, height))
	if scale < 1 {
		return nil, fmt.Errorf("flow %s would take %.0f by %.0f pixels, too many for a PNG; use the format svg", s.name, width, height)
	}
	writer, err := newTypesetter(fontFiles, scale)
	if err != nil {
		return nil, err
	}
	canvas := gg.NewContext(int(width*scale), int(height*scale))
	canvas.SetHexColor(paper)
	canvas.Clear()
	canvas.SetLineCapButt()
	for _, g := range s.groups {
		for _, f := range g.figures {
			f.paint(canvas, scale)
		}
		for _, t := range g.texts {
			writer.write(canvas, t)
		}
	}
	var out bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, canvas.Image())
	return out.Bytes(), err
}

func (f figure) paint(canvas *gg.Context, scale float64) {
	canvas.Push()
	defer canvas.Pop()
	canvas.Scale(scale, scale)
	for _, c := range f.path {
		switch v := c.xy; c.verb {
		case 'M':
			canvas.MoveTo(v[0], v[1])
		case 'L':
			canvas.LineTo(v[0], v[1])
		case 'C':
			canvas.CubicTo(v[0], v[1], v[2], v[3], v[4], v[5])
		default:
			canvas.ClosePath()
		}
	}
	if f.fill != "" {
		canvas.SetHexColor(f.fill)
		canvas.FillPreserve()
	}
	if f.dashed {
		canvas.SetDash(6*scale, 4*scale)
	}
	if f.stroke != "" {
		canvas.SetHexColor(f.stroke)
		canvas.SetLineWidth(f.width * scale)
		canvas.StrokePreserve()
	}
	canvas.ClearPath()
}
