// Package pdf reads the paragraphs and headings of a PDF. pdfcpu parses, repairs and decrypts the file; this package
// follows the pages' drawing instructions and puts their glyphs back together as text.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pdfcpu/pdfcpu/pkg/filter"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
)

const (
	maxStreamBytes = 64 << 20  // of one stream, unpacked
	maxWork        = 512 << 20 // bytes of instructions in a file, counting each use of a form
	maxDepth       = 32        // of forms within forms
	parseTimeout   = time.Minute
)

var errTooLarge = errors.New("its contents unpack to more than the limit")

// A Paragraph has a line break only where the author seems to have made one.
type Paragraph struct {
	Text  string
	Page  int // from 1
	Level int // of a heading, from 1; otherwise 0
}

// Read returns the paragraphs of the pages that can be read, and an error for those that cannot.
func Read(data []byte) (paragraphs []Paragraph, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			paragraphs, err = nil, fmt.Errorf("damaged PDF: %v", cause)
		}
	}()
	doc, err := open(data)
	if err != nil {
		return nil, err
	}
	var pages [][]line
	var faults pageFaults
	for leaf := range doc.pages() {
		lines, err := doc.readPage(leaf)
		pages = append(pages, lines)
		faults.add(len(pages), err)
		if doc.work > maxWork {
			return nil, errTooLarge
		}
	}
	paragraphs = layout(pages)
	switch {
	case len(pages) == 0:
		return nil, errors.New("damaged PDF: it has no pages")
	case len(paragraphs) == 0 && len(faults) == 0:
		return nil, errors.New("no text; if it is a scan, run OCR on it first")
	}
	return paragraphs, faults.err()
}

func open(data []byte) (*file, error) {
	if !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) {
		return nil, errors.New("not a PDF: it does not start with %PDF")
	}
	ctx, cancel := context.WithTimeout(context.Background(), parseTimeout)
	defer cancel()
	conf := model.NewStatelessConfiguration()
	conf.Limits.MaxDecodeBytes = maxStreamBytes
	parsed, err := pdfcpu.Read(ctx, bytes.NewReader(data), conf)
	switch {
	case errors.Is(err, pdfcpu.ErrWrongPassword), errors.Is(err, pdfcpu.ErrUnsupportedEncryptionFeature):
		return nil, errors.New("encrypted PDF; save a copy that opens without a password")
	case errors.Is(err, filter.ErrDecodeLimitExceeded):
		return nil, errTooLarge
	case err != nil:
		return nil, fmt.Errorf("damaged PDF: %.120s", strings.Join(strings.Fields(strings.ToValidUTF8(err.Error(), "")), " "))
	}
	return &file{table: parsed.XRefTable, fonts: map[int]*font{}}, nil
}

// pageFaults gathers the pages that share a cause, so that a long scan makes one message.
type pageFaults []pageFault

type pageFault struct {
	cause string
	pages []int
}

func (f *pageFaults) add(page int, err error) {
	if err == nil {
		return
	}
	for i, known := range *f {
		if known.cause == err.Error() {
			(*f)[i].pages = append((*f)[i].pages, page)
			return
		}
	}
	*f = append(*f, pageFault{err.Error(), []int{page}})
}

func (f pageFaults) err() error {
	var parts []string
	for _, fault := range f {
		parts = append(parts, pageRanges(fault.pages)+": "+fault.cause)
	}
	if parts == nil {
		return nil
	}
	return errors.New(strings.Join(parts, "; "))
}

func pageRanges(pages []int) string {
	if len(pages) == 1 {
		return "page " + strconv.Itoa(pages[0])
	}
	var ranges []string
	for i := 0; i < len(pages); i++ {
		first := i
		for i+1 < len(pages) && pages[i+1] == pages[i]+1 {
			i++
		}
		text := strconv.Itoa(pages[first])
		if i > first {
			text += "-" + strconv.Itoa(pages[i])
		}
		ranges = append(ranges, text)
	}
	return "pages " + strings.Join(ranges, ", ")
}
