// Package document finds the files of a knowledge base, reads them, and cuts them into chunks that can be cited.
package document

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/internal/text/textfile"
)

// Version changes whenever the same file would give other chunks, so that indexes are rebuilt.
const Version = 7

const (
	maxTextBytes   = 64 << 20
	maxPackedBytes = 256 << 20 // of a PDF or Word file, which is mostly pictures
)

// A Chunk is a passage of one file.
type Chunk struct {
	ID     string // unique within the file, and says where the passage is
	Source string // File.Source
	Title  string // the headings above the passage, joined by " > "
	Text   string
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

// Text returns a whole file as Markdown. Beside an error, it returns the text that could be read.
func Text(ctx context.Context, f File, ocr OCR) (string, error) {
	var parts []string
	var faults []error
	for chunk, err := range Chunks(ctx, f, Options{Size: maxTextBytes, OCR: ocr}) {
		if faults = append(faults, err); err == nil {
			parts = append(parts, strings.TrimSpace(chunk.Title+"\n\n"+chunk.Text))
		}
	}
	return strings.Join(parts, "\n\n"), errors.Join(faults...)
}

// Chunks cuts a file into chunks of at most Size characters. Within a section, a chunk begins with up to Overlap
// characters of the one before, but never more than half its size. Chunks may follow an error: one bad record or page
// does not spoil the rest.
func Chunks(ctx context.Context, f File, o Options) iter.Seq2[Chunk, error] {
	size, overlap := o.Size, o.Overlap
	return func(yield func(Chunk, error) bool) {
		out := &output{source: f.Source, yield: yield}
		if size < 1 || overlap < 0 {
			out.fail(fmt.Errorf("cannot cut chunks of size %d with overlap %d", size, overlap))
			return
		}
		if err := read(ctx, f, o.OCR, limits{size, min(overlap, size/2)}, out); err != nil {
			out.fail(err)
		}
	}
}

// A format reads one kind of file, with one of its two functions. Beside an
// error, they return the blocks that could be read. JSON lines are streamed, and have neither.
type format struct {
	fromText  func(text string) ([]block, error)
	fromBytes func(ctx context.Context, data []byte, ocr OCR) ([]block, error)
	anchor    string // stands between the source and a block's place in an id
	isHTML    bool
}

func formatOf(path string) (format, bool) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".md", ".markdown", ".mdx":
		return format{fromText: markdownBlocks, anchor: "#L"}, true
	case ".txt", ".text", ".rst":
		return format{fromText: plainBlocks, anchor: "#L"}, true
	case ".html", ".htm", ".xhtml":
		return format{fromText: htmlBlocks, anchor: "#L", isHTML: true}, true
	case ".csv", ".tsv":
		return format{fromText: csvBlocks, anchor: "#L"}, true
	case ".pdf":
		return format{fromBytes: pdfBlocks, anchor: "#page="}, true
	case ".docx":
		return format{fromBytes: docxBlocks, anchor: "#p"}, true
	case ".jsonl", ".ndjson":
		return format{}, true
	}
	return format{}, false
}

func (f format) parse(ctx context.Context, data []byte, encoding textfile.Encoding, ocr OCR) ([]block, error) {
	if f.fromBytes != nil {
		return f.fromBytes(ctx, data, ocr)
	}
	if f.isHTML && encoding == textfile.UTF8 {
		encoding = htmlEncoding(data)
	}
	text, err := decode(data, encoding)
	if err != nil {
		return nil, err
	}
	return f.fromText(text)
}

func read(ctx context.Context, f File, ocr OCR, lim limits, out *output) error {
	form, ok := formatOf(f.Path)
	if !ok {
		return errors.New("not a format that can be read; save it as .md, .txt, .html, .pdf, .docx, .csv or .jsonl")
	}
	maxBytes := int64(maxTextBytes)
	if form.fromBytes != nil {
		maxBytes = maxPackedBytes
	}
	if f.Data != nil {
		blocks, err := form.parse(ctx, f.Data, f.Encoding, ocr)
		cutSections(blocks, form.anchor, lim, out)
		return err
	}
	info, err := os.Stat(f.Path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("not a regular file")
	case form.fromText == nil && form.fromBytes == nil:
		return readRecords(f, lim, out)
	case info.Size() > maxBytes:
		return fmt.Errorf("larger than the limit of %d MiB for this format; split it", maxBytes>>20)
	}
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return err
	}
	blocks, err := form.parse(ctx, data, f.Encoding, ocr)
	cutSections(blocks, form.anchor, lim, out)
	return err
}

// output hands chunks and errors to the caller's loop until that ends.
type output struct {
	source  string
	yield   func(Chunk, error) bool
	stopped bool
}

func (o *output) send(id, title, text string) {
	o.stopped = o.stopped || !o.yield(Chunk{ID: id, Source: o.source, Title: title, Text: text}, nil)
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
