// Package pdfium runs PDFium, Chrome's PDF library, as WebAssembly with no access to files. It reports what is drawn
// on a page and where, in points from the bottom left corner of the page before it is rotated.
package pdfium

import (
	"cmp"
	"context"
	"errors"
	"image"
	"math"
)

// Values of PDFium's C API.
const (
	errPassword, errSecurity = 4, 5
	formXFA                  = 2
	bitmapGray               = 1
	renderAnnotations        = 1
)

// A Document is an open file. It holds one of a few instances of PDFium until it is closed, and is not for concurrent use.
type Document struct {
	Pages     int
	Encrypted bool
	Repaired  bool // its table of objects was damaged
	XFA       bool // it is a form that only Adobe's programs lay out, and its pages are stand-ins

	*instance
	handle, form uint64
	chars        []Char // reused by each page
}

// Start waits for a free instance of PDFium.
func Start(ctx context.Context) (*Document, error) {
	in, err := newInstance(ctx)
	if err != nil {
		return nil, err
	}
	return &Document{instance: in}, nil
}

// Load opens the file. The end of ctx interrupts this and every later call.
func (d *Document) Load(ctx context.Context, data []byte) error {
	d.ctx = ctx
	address := d.allocate(uint64(len(data)))
	if d.err != nil {
		return d.err
	}
	copy(d.bytes(address, uint64(len(data))), data)
	if d.handle = d.call("FPDF_LoadMemDocument", address, uint64(len(data)), 0); d.handle == 0 {
		if code := d.call("FPDF_GetLastError"); code == errPassword || code == errSecurity {
			return errors.New("encrypted PDF; save a copy that opens without a password")
		}
		return cmp.Or(d.err, errors.New("damaged PDF: it is cut short, or its structure cannot be repaired"))
	}
	d.Pages = int(d.count("FPDF_GetPageCount", d.handle))
	d.Encrypted = d.count("FPDF_GetSecurityHandlerRevision", d.handle) > 0
	d.Repaired = d.call("FPDF_DocumentHasValidCrossReferenceTable", d.handle) == 0
	d.XFA = d.call("FPDF_GetFormType", d.handle) == formXFA
	return d.err
}

// Broken reports whether a call has crashed or been interrupted, so that no other can succeed.
func (d *Document) Broken() bool { return d.err != nil }

// A Rect is a box on a page.
type Rect struct{ Left, Bottom, Right, Top float64 }

// Area is 0 for a box that is inside out.
func (r Rect) Area() float64 { return max(r.Right-r.Left, 0) * max(r.Top-r.Bottom, 0) }

// Contains reports whether a point is in the box.
func (r Rect) Contains(x, y float64) bool {
	return r.Left <= x && x <= r.Right && r.Bottom <= y && y <= r.Top
}

// A Page is what is drawn on one page.
type Page struct {
	Box      Rect
	Chars    []Char  // roughly in the order of drawing; valid until the next page is read
	Rules    []Rect  // horizontal and vertical lines
	Pictures float64 // the share of the page that they cover
	Curves   int     // the segments of all other drawings, such as text that was turned into outlines
	Marks    []Mark
	Objects  int
	Links    []Link
	Fields   []Field
}

// Page reads the page of an index, from 0.
func (d *Document) Page(index int) (Page, error) {
	var p Page
	var tooLong error
	err := d.withPage(index, func(page uint64) {
		d.call("FPDF_GetPageBoundingBox", page, d.scratch)
		p.Box = d.rect()
		p.Objects = int(d.count("FPDFPage_CountObjects", page))
		for i := range uint64(p.Objects) {
			d.readObject(&p, d.call("FPDFPage_GetObject", page, i), matrix{1, 0, 0, 1, 0, 0})
		}
		p.Chars, tooLong = d.readChars(page)
		d.readAnnotations(&p, page)
	})
	return p, cmp.Or(err, tooLong)
}

// Render draws the page of an index upright, with so many pixels on its longer side.
func (d *Document) Render(index, pixels int) (*image.Gray, error) {
	var picture *image.Gray
	err := d.withPage(index, func(page uint64) {
		width := float64(math.Float32frombits(uint32(d.call("FPDF_GetPageWidthF", page))))
		height := float64(math.Float32frombits(uint32(d.call("FPDF_GetPageHeightF", page))))
		scale := float64(pixels) / max(width, height, 1)
		w, h := uint64(max(math.Round(width*scale), 1)), uint64(max(math.Round(height*scale), 1))
		buffer := d.allocate(w * h)
		bitmap := d.call("FPDFBitmap_CreateEx", w, h, bitmapGray, buffer, w)
		d.call("FPDFBitmap_FillRect", bitmap, 0, 0, w, h, math.MaxUint32)
		d.call("FPDF_RenderPageBitmap", bitmap, page, 0, 0, w, h, 0, renderAnnotations)
		if d.err == nil {
			picture = image.NewGray(image.Rect(0, 0, int(w), int(h)))
			copy(picture.Pix, d.bytes(buffer, w*h))
		}
		d.call("FPDFBitmap_Destroy", bitmap)
		d.call("free", buffer)
	})
	return picture, err
}

func (d *Document) withPage(index int, use func(page uint64)) error {
	if d.err == nil {
		d.err = context.Cause(d.ctx)
	}
	page := d.call("FPDF_LoadPage", d.handle, uint64(index))
	if page == 0 {
		return cmp.Or(d.err, errors.New("damaged: the page is missing"))
	}
	use(page)
	d.call("FPDF_ClosePage", page)
	return d.err
}
