// Package pdf reads the paragraphs, headings and tables of a PDF. PDFium says which characters are drawn where. This
// package joins them into spans and lines, finds the columns and tables, and puts the text in the order of reading.
package pdf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
)

const scanPixels = 2000 // on the longer side of a rendered page

var (
	errTooSlow = errors.New("not read within the limit of 2 minutes; split the file")
	errTooLong = errors.New("the file has more than the limit of 50 million characters; split it")
	errDamaged = errors.New("damaged: nothing on it can be read")
	errLayout  = errors.New("the layout cannot be followed")
	errScan    = errors.New("a picture with no text, so it was not read; name a model that can read it with `ocr`")
	errNoText  = errors.New("text is left out, because its font does not say which characters it draws; name a model that can read it with `ocr`")
)

// A Paragraph has a line break only where the author seems to have made one. It has one of Text, Table and Markdown.
type Paragraph struct {
	Text      string
	Page      int // from 1
	Level     int // of a heading, from 1; otherwise 0
	Table     [][]string
	HasHeader bool   // in the table's first row
	Markdown  string // a whole page, from the OCR
}

// An OCR returns the text in a PNG picture of a page.
type OCR func(page int, picture []byte) (string, error)

// Read returns the paragraphs of the pages that can be read, and an error for those that cannot. Pages that have no
// readable text go to ocr, if there is one. Its failure, or the end of ctx, is returned alone.
func Read(ctx context.Context, data []byte, ocr OCR) ([]Paragraph, error) {
	if !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) {
		return nil, errors.New("not a PDF: it does not start with %PDF")
	}
	f := &file{data: data}
	pages, damage, err := f.readPages(ctx)
	if err != nil {
		return nil, err
	}
	var faults pageFaults
	var scans []Paragraph
	for i := range pages {
		p := &pages[i]
		if ocr != nil && (errors.Is(p.fault, errScan) || errors.Is(p.fault, errNoText)) {
			text, err := f.recognize(ctx, p, ocr)
			if err != nil {
				return nil, err
			}
			if text != "" {
				scans = append(scans, Paragraph{Markdown: text, Page: i + 1})
			}
		}
		faults.add(i+1, p.fault)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTooSlow)
	defer cancel()
	var paragraphs []Paragraph
	if err := guarded(func() { paragraphs = append(layout(ctx, pages), scans...) }); err != nil {
		return nil, err
	}
	slices.SortStableFunc(paragraphs, func(a, b Paragraph) int { return cmp.Compare(a.Page, b.Page) })
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case len(paragraphs) == 0 && len(faults) == 0 && damage == nil:
		return nil, errors.New("no text: every page is blank")
	case damage != nil && len(faults) > 0:
		return paragraphs, fmt.Errorf("%w; %w", damage, faults.err())
	}
	return paragraphs, cmp.Or(damage, faults.err())
}

// guarded keeps one file with absurd geometry from ending the process.
func guarded(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errLayout, cause)
		}
	}()
	work()
	return nil
}

// recognize returns the text that takes the page's place. PDFium is free for other files while the model works.
func (f *file) recognize(ctx context.Context, p *page, ocr OCR) (string, error) {
	var picture *image.Gray
	err := f.withDocument(ctx, func(_ context.Context, doc *pdfium.Document) (err error) {
		picture, err = doc.Render(p.index, scanPixels)
		return err
	})
	var encoded bytes.Buffer
	if err == nil {
		err = png.Encode(&encoded, picture)
	}
	if err != nil {
		p.fault = err
		return "", context.Cause(ctx)
	}
	text, err := ocr(p.index+1, encoded.Bytes())
	if text = strings.TrimSpace(text); text != "" {
		p.sheets = nil
	}
	if text != "" || errors.Is(p.fault, errScan) { // a photograph has no text to miss
		p.fault = nil
	}
	return text, err
}
