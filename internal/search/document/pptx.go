package document

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxPlaceholders = 200 // that are searched for each shape of a slide

// pptxBlocks makes a section of each slide that is shown. Slides keep the numbers that PowerPoint gives them.
func pptxBlocks(ctx context.Context, data []byte, ocr OCR) ([]block, error) {
	file, err := openOffice(data, "PowerPoint", ".pptx")
	if err != nil {
		return nil, err
	}
	presentation := file.part(cmp.Or(file.related("", "officeDocument"), "ppt/presentation.xml"))
	if presentation == nil || presentation.name != "presentation" {
		return nil, cmp.Or(file.err, errors.New("not a PowerPoint file: it has no presentation"))
	}
	var blocks []block
	var unread []string
	var fault error
	templates := map[string][]*element{}
	for i, id := range presentation.child("sldIdLst").all("sldId") {
		slide := file.part(id.target)
		if err := cmp.Or(ctx.Err(), file.err); err != nil {
			return blocks, err
		} else if slide == nil {
			return blocks, fmt.Errorf("damaged PowerPoint file: slide %d is missing", i+1)
		} else if show := slide.attr("show"); show != "" && !isOn(show) {
			continue
		}
		r := slideReader{file: file, number: i + 1, placeholders: file.placeholders(id.target, templates)}
		r.readShapes(slide.find("spTree"))
		if pictures := slide.find("spTree").pictures(); r.title == "" && len(r.blocks) == 0 && len(pictures) > 0 {
			if ocr == nil {
				unread = append(unread, strconv.Itoa(r.number))
			} else if r.blocks, err = file.readPictures(ctx, pictures, r.number, ocr); err != nil {
				fault = errors.Join(fault, fmt.Errorf("slide %d: %w", r.number, err))
			}
		}
		r.readNotes(file.part(file.related(id.target, "notesSlide")))
		if r.title != "" || len(r.blocks) > 0 {
			blocks = append(blocks, headingBlocks(cmp.Or(r.title, "Slide "+strconv.Itoa(r.number)), 1, r.number)...)
			blocks = append(blocks, r.blocks...)
		}
	}
	if len(unread) > 0 {
		fault = fmt.Errorf("pictures and no text on slide %s; to read them, name a model with `ocr`", strings.Join(unread, ", "))
	}
	return blocks, cmp.Or(file.err, fault)
}

// placeholders returns the shapes of a slide's layout and then of its master, from which its own take their positions.
func (o *officeFile) placeholders(slide string, known map[string][]*element) []*element {
	layout := o.related(slide, "slideLayout")
	if _, ok := known[layout]; !ok && layout != "" {
		shapes := func(name string) []*element { return o.xml(name).find("spTree").all("sp") }
		all := append(shapes(layout), shapes(o.related(layout, "slideMaster"))...)
		known[layout] = all[:min(len(all), maxPlaceholders)]
	}
	return known[layout]
}

// A box is a shape and where it is.
type box struct {
	shape      *element
	start, end [2]int // x and y
}

func (r *slideReader) boxOf(shape *element) box {
	frame := shape.find("xfrm")
	if own := shape.find("ph"); own != nil {
		for _, key := range []string{"idx", "type"} {
			for _, model := range r.placeholders {
				if other := model.find("ph"); frame == nil && other != nil && other.attr(key) == own.attr(key) {
					frame = model.find("xfrm")
				}
			}
		}
	}
	b := box{shape: shape}
	for axis, name := range []string{"x", "y"} {
		b.start[axis], _ = strconv.Atoi(frame.child("off").attr(name))
		size, _ := strconv.Atoi(frame.child("ext").attr("c" + name))
		b.start[axis], b.end[axis] = b.start[axis]+size/10, b.start[axis]+size-size/10 // frames that touch or just overlap are apart
	}
	return b
}

// readingOrder sorts boxes, which are stored in the order of drawing, by cutting the slide at its widest gap again and
// again. So a heading stays with the column below it, and a label with the value beside it.
func readingOrder(boxes []box, depth int) {
	const x, y = 0, 1
	along := func(axis int) {
		slices.SortStableFunc(boxes, func(a, b box) int { return cmp.Or(a.start[axis]-b.start[axis], a.start[1-axis]-b.start[1-axis]) })
	}
	if len(boxes) < 2 {
		return
	}
	var widest, at [2]int
	for axis := range 2 {
		along(axis)
		end := boxes[0].end[axis]
		for i, b := range boxes {
			if gap := b.start[axis] - end; gap > widest[axis] {
				widest[axis], at[axis] = gap, i
			}
			end = max(end, b.end[axis])
		}
	}
	axis := y
	if at[x] > 0 && (at[y] == 0 || widest[x] > widest[y] && slices.ContainsFunc(boxes, box.holdsParagraphs)) {
		axis = x
	}
	if along(axis); at[axis] > 0 && depth < maxXMLDepth {
		readingOrder(boxes[:at[axis]], depth+1)
		readingOrder(boxes[at[axis]:], depth+1)
	}
}

// holdsParagraphs tells a column of text from a cell of a table that was drawn with text boxes.
func (b box) holdsParagraphs() bool {
	const line = 60 // bytes
	paragraphs := b.shape.child("txBody").all("p")
	return len(paragraphs) > 1 || len(paragraphs) == 1 && len(slideText(paragraphs[0])) > line
}
