// Package document finds the files of a knowledge base, reads them, and cuts them into chunks that can be cited.
package document

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strconv"
)

// Version changes whenever the same file would give other chunks, so that indexes are rebuilt.
const Version = 9

// A Chunk is a passage of one file.
type Chunk struct {
	ID     string // unique within the file, and says where the passage is
	Source string // File.Source
	Title  string // the headings above the passage, joined by " > "
	Text   string
	Meta   map[string]any // shared with other chunks, so it must not be changed
}

// An OCR returns the text that a picture shows, or "" if it shows none. It may be called from several goroutines.
type OCR func(ctx context.Context, mediaType string, picture []byte) (string, error)

// An OCRError is the failure of an OCR. Unlike a fault in a file, it may be gone at the next try.
type OCRError struct{ error }

func (e OCRError) Unwrap() error { return e.error }

// Options say how a file is read and cut.
type Options struct {
	Size, Overlap int
	OCR           OCR // reads pictures and scanned pages; without it they are reported as unread
}

// Text returns a whole file as Markdown, or as it is written if it is Markdown, plain text, JSON or YAML. Beside an
// error, it returns the text that could be read.
func Text(ctx context.Context, f File, ocr OCR) (string, error) {
	form, err := f.format()
	if form.asWritten {
		form.fromText = func(text string) ([]block, error) { return []block{{text: text}}, nil }
	}
	var blocks []block
	if err == nil {
		blocks, err = form.read(ctx, f, ocr)
	}
	if err != nil {
		err = named(f.Source, err)
	}
	return asMarkdown(blocks), err
}

// Chunks cuts a file into chunks of at most Size characters. Within a section, a chunk begins with up to Overlap
// characters of the one before, but never more than half its size. Chunks may follow an error: one bad record or page
// does not spoil the rest.
func Chunks(ctx context.Context, f File, o Options) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		out := &output{source: f.Source, meta: f.Meta, yield: yield}
		lim := limits{o.Size, min(o.Overlap, o.Size/2)}
		form, err := f.format()
		switch {
		case err != nil:
		case o.Size < 1 || o.Overlap < 0:
			err = fmt.Errorf("cannot cut chunks of size %d with overlap %d", o.Size, o.Overlap)
		case form.isRecords:
			err = readRecords(f, lim, out)
		default:
			var blocks []block
			blocks, err = form.read(ctx, f, o.OCR)
			if len(blocks) > 0 {
				out.meta = overlaid(blocks[0].meta, f.Meta)
			}
			cutSections(blocks, form.anchor, lim, out)
		}
		if err != nil {
			out.fail(err)
		}
	}
}

// output hands chunks and errors to the caller's loop until that ends.
type output struct {
	source  string
	meta    map[string]any
	yield   func(Chunk, error) bool
	stopped bool
}

func (o *output) send(id, title, text string) {
	o.stopped = o.stopped || !o.yield(Chunk{ID: id, Source: o.source, Title: title, Text: text, Meta: o.meta}, nil)
}

func (o *output) fail(err error) {
	o.stopped = o.stopped || !o.yield(Chunk{}, named(o.source, err))
}

// named puts the file, and the line if err has one, before the cause.
func named(source string, err error) error {
	if at, ok := errors.AsType[lineError](err); ok {
		source += ":" + strconv.Itoa(at.line)
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	return fmt.Errorf("%s: %w", source, err)
}

type lineError struct {
	line int
	error
}
