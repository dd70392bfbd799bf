package pdf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
)

const (
	maxPages    = 10_000
	maxChars    = 50_000_000
	timeLimit   = 2 * time.Minute
	maxRestarts = 3        // of PDFium after a crash, for one share of the pages
	sharePages  = 50       // that are worth a second instance of PDFium
	sharedBytes = 32 << 20 // the largest file that a second instance copies
)

// A file is read by one instance of PDFium, or by two that each have a share of its pages.
type file struct {
	data  []byte
	chars atomic.Int64
}

// withDocument opens the file for a limited time, which does not include the wait for PDFium.
func (f *file) withDocument(ctx context.Context, use func(context.Context, *pdfium.Document) error) error {
	doc, err := pdfium.Start(ctx)
	if err != nil {
		return err
	}
	defer doc.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTooSlow)
	defer cancel()
	if err := doc.Load(ctx, f.data); err != nil {
		return err
	}
	return use(ctx, doc)
}

// readPages also returns a fault that belongs to no known page.
func (f *file) readPages(ctx context.Context) (pages []page, damage, err error) {
	var helpers sync.WaitGroup
	var unread []page
	var repaired, broken bool
	err = f.withDocument(ctx, func(limited context.Context, doc *pdfium.Document) error {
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
			helpers.Go(func() { broken = hasBrokenStream(ctx, f.data) })
		}
		own := pages
		if half := len(pages) / 2; half >= sharePages && len(f.data) <= sharedBytes && runtime.GOMAXPROCS(0) > 1 {
			own = pages[:half]
			helpers.Go(func() { f.finishShare(ctx, pages[half:]) })
		}
		unread = f.readShare(limited, doc, own)
		return nil
	})
	f.finishShare(ctx, unread)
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
func (f *file) readShare(ctx context.Context, doc *pdfium.Document, pages []page) (unread []page) {
	var buffer []glyph
	for i := range pages {
		drawn, err := doc.Page(pages[i].index)
		if f.chars.Add(int64(len(drawn.Chars))) > maxChars {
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
func (f *file) finishShare(ctx context.Context, pages []page) {
	for restarts := 0; len(pages) > 0 && restarts < maxRestarts; restarts++ {
		err := f.withDocument(ctx, func(ctx context.Context, doc *pdfium.Document) error {
			pages = f.readShare(ctx, doc, pages)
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
