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
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
)

const (
	maxPages    = 10_000
	maxChars    = 50_000_000
	maxCrashes  = 3    // in one share of the pages, after which the rest of it is given up
	scanPixels  = 2000 // on the longer side of a rendered page
	sharePages  = 50   // that are worth a second instance of PDFium
	sharedBytes = 32 << 20
	timeLimit   = 2 * time.Minute
)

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
	pages, damage, err := readPages(ctx, data)
	if err != nil {
		return nil, err
	}
	var faults pageFaults
	var scans []Paragraph
	for i := range pages {
		p := &pages[i]
		if ocr != nil && (errors.Is(p.fault, errScan) || errors.Is(p.fault, errNoText)) {
			text, err := p.recognize(ctx, data, i, ocr)
			if err != nil {
				return nil, err
			}
			if text != "" {
				scans = append(scans, Paragraph{Markdown: text, Page: i + 1})
			}
		}
		faults.add(i+1, p.fault)
	}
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

// withDocument opens the file for a limited time, which does not include the wait for PDFium.
func withDocument(ctx context.Context, data []byte, use func(context.Context, *pdfium.Document) error) error {
	doc, err := pdfium.Start(ctx)
	if err != nil {
		return err
	}
	defer doc.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTooSlow)
	defer cancel()
	if err := doc.Load(ctx, data); err != nil {
		return err
	}
	return use(ctx, doc)
}

// readPages also returns a fault that belongs to no known page.
func readPages(ctx context.Context, data []byte) (pages []page, damage, err error) {
	var helpers sync.WaitGroup
	var unread []page
	var repaired, broken bool
	err = withDocument(ctx, data, func(limited context.Context, doc *pdfium.Document) error {
		switch {
		case doc.Pages == 0:
			return errors.New("damaged PDF: it has no pages")
		case doc.Pages > maxPages:
			return fmt.Errorf("%d pages are more than the limit of %d; split it", doc.Pages, maxPages)
		case doc.XFA:
			damage = errors.New("an XFA form, whose fields may be left out; print it to a new PDF first")
		}
		pages, repaired = make([]page, doc.Pages), doc.Repaired
		for i := range pages {
			pages[i].index = i
		}
		if !doc.Encrypted {
			helpers.Go(func() { broken = hasBrokenStream(ctx, data) })
		}
		own := pages
		if half := len(pages) / 2; half >= sharePages && len(data) <= sharedBytes && runtime.GOMAXPROCS(0) > 1 {
			own = pages[:half]
			helpers.Go(func() { finishShare(ctx, data, pages[half:]) })
		}
		unread = readShare(limited, doc, own)
		return nil
	})
	finishShare(ctx, data, unread)
	helpers.Wait()
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, nil, err
	}
	for i, p := range pages {
		if p.empty && (repaired || broken) {
			pages[i].fault = errDamaged
		}
	}
	if len(pages) > 2 && errors.Is(pages[0].fault, errScan) && pages[0].mayBeCover && pages[1].fault == nil {
		pages[0].fault = nil
	}
	if broken {
		damage = errors.New("damaged PDF: some of its contents cannot be unpacked, so text may be missing")
	}
	return pages, damage, nil
}

// readShare returns the pages that are left if PDFium crashes. They are marked as unread until they are tried again.
func readShare(ctx context.Context, doc *pdfium.Document, pages []page) (unread []page) {
	chars := 0
	var buffer []glyph
	for i := range pages {
		drawn, err := doc.Page(pages[i].index)
		if chars += len(drawn.Chars); chars > maxChars {
			giveUp(pages[i:], errTooLong)
			break
		}
		if doc.Broken() {
			if giveUp(pages[i:], err); ctx.Err() == nil {
				return pages[i+1:]
			}
			break
		}
		if pages[i].fault = err; err == nil {
			if err := guarded(func() { buffer = pages[i].read(drawn, buffer[:0]) }); err != nil {
				pages[i].sheets, pages[i].fault = nil, err
			}
		}
	}
	return nil
}

// finishShare reads pages with an instance of its own, and with a new one after each crash.
func finishShare(ctx context.Context, data []byte, pages []page) {
	for crashes := 0; len(pages) > 0 && crashes < maxCrashes; crashes++ {
		err := withDocument(ctx, data, func(ctx context.Context, doc *pdfium.Document) error {
			pages = readShare(ctx, doc, pages)
			return nil
		})
		if err != nil {
			giveUp(pages, err)
			return
		}
	}
}

func giveUp(pages []page, cause error) {
	for i := range pages {
		pages[i].fault = cause
	}
}

// recognize returns the text that takes the page's place. PDFium is free for other files while the model works.
func (p *page) recognize(ctx context.Context, data []byte, index int, ocr OCR) (string, error) {
	var picture *image.Gray
	err := withDocument(ctx, data, func(_ context.Context, doc *pdfium.Document) (err error) {
		picture, err = doc.Render(index, scanPixels)
		return err
	})
	var file bytes.Buffer
	if err == nil {
		err = png.Encode(&file, picture)
	}
	if err != nil {
		p.fault = err
		return "", context.Cause(ctx)
	}
	text, err := ocr(index+1, file.Bytes())
	if text != "" {
		p.sheets = nil
	}
	if text != "" || errors.Is(p.fault, errScan) { // a photograph has no text to miss
		p.fault = nil
	}
	return text, err
}
