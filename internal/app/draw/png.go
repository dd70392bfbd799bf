package draw

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"strconv"

	"golang.org/x/image/vector"

	"github.com/graphrun/graphrun/internal/app/draw/layout"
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
	c := canvas{RGBA: image.NewRGBA(image.Rect(0, 0, int(width*scale), int(height*scale))), scale: scale}
	draw.Draw(c.RGBA, c.Rect, paint(paper), image.Point{}, draw.Src)
	fonts := newFontSet(fontFiles)
	for _, g := range s.groups {
		for _, f := range g.figures {
			c.figure(f)
		}
		for _, t := range g.texts {
			fonts.write(&c, t)
		}
	}
	var out bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, c.RGBA)
	return out.Bytes(), err
}

// paint reads a colour such as #1f2937.
func paint(colour string) image.Image {
	rgb, _ := strconv.ParseUint(colour[1:], 16, 24) // all are constants of this package
	return image.NewUniform(color.RGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), 0xff})
}

// A canvas is a picture with scale pixels for each of the scene's.
type canvas struct {
	*image.RGBA
	scale      float64
	rasterizer vector.Rasterizer
}

func (c *canvas) figure(f figure) {
	for _, points := range f.path.flatten() {
		if f.fill != "" {
			c.fill(points, f.fill)
		}
		var lines [][]layout.Point
		switch {
		case f.stroke == "":
		case f.dashed:
			lines = pieces(points, dashLength, dashLength+dashGap)
		case f.fill == "": // a long edge is painted fastest in short pieces, which overlap to leave no seam
			lines = pieces(points, 40.3, 40)
		default:
			lines = append(lines, points)
		}
		for _, piece := range lines {
			c.fill(outline(piece, f.width), f.stroke)
		}
	}
}

// fill paints a polygon. The rasterizer visits every pixel that it is given, so it gets only the polygon's box.
func (c *canvas) fill(polygon []layout.Point, colour string) {
	var box image.Rectangle
	for _, p := range polygon {
		x, y := int(p.X*c.scale), int(p.Y*c.scale)
		box = box.Union(image.Rect(x, y, x+1, y+1))
	}
	if box = box.Intersect(c.Rect); box.Empty() {
		return
	}
	c.rasterizer.Reset(box.Dx(), box.Dy())
	to := c.rasterizer.MoveTo
	for _, p := range polygon {
		to(float32(p.X*c.scale-float64(box.Min.X)), float32(p.Y*c.scale-float64(box.Min.Y)))
		to = c.rasterizer.LineTo
	}
	c.rasterizer.ClosePath()
	c.rasterizer.Draw(c.RGBA, box, paint(colour), image.Point{})
}
