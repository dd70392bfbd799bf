// Package document finds the files of a knowledge base, reads them, and cuts them into chunks that can be cited.
package document

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Version changes whenever the same file would give other chunks, so that indexes are rebuilt.
const Version = 6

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

// Chunks cuts a file into chunks of at most size characters. Within a section, a chunk begins with up to overlap
// characters of the one before, but never more than half its size. Chunks may follow an error: one bad record or page
// does not spoil the rest.
func Chunks(f File, size, overlap int) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		out := &output{source: f.Source, yield: yield}
		if size < 1 || overlap < 0 {
			out.fail(fmt.Errorf("cannot cut chunks of size %d with overlap %d", size, overlap))
			return
		}
		if err := read(f.Path, limits{size, min(overlap, size/2)}, out); err != nil {
			out.fail(err)
		}
	}
}

// A format reads one kind of file. Beside an error, parse returns the blocks that it could read. JSON lines are
// streamed, and have no parse function.
type format struct {
	parse    func(data []byte) ([]block, error)
	maxBytes int64
	anchor   string // stands between the source and a block's place in an id
}

func formatOf(path string) (format, bool) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".md", ".markdown", ".mdx":
		return format{fromText(markdownBlocks), maxTextBytes, "#L"}, true
	case ".txt", ".text", ".rst":
		return format{fromText(plainBlocks), maxTextBytes, "#L"}, true
	case ".html", ".htm", ".xhtml":
		return format{htmlBlocks, maxTextBytes, "#L"}, true
	case ".csv", ".tsv":
		return format{fromText(csvBlocks), maxTextBytes, "#L"}, true
	case ".pdf":
		return format{pdfBlocks, maxPackedBytes, "#page="}, true
	case ".docx":
		return format{docxBlocks, maxPackedBytes, "#p"}, true
	case ".jsonl", ".ndjson":
		return format{}, true
	}
	return format{}, false
}

func read(path string, lim limits, out *output) error {
	form, ok := formatOf(path)
	if !ok {
		return errors.New("not a format that can be read; save it as .md, .txt, .html, .pdf, .docx, .csv or .jsonl")
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("not a regular file")
	case form.parse == nil:
		return readRecords(path, lim, out)
	case info.Size() > form.maxBytes:
		return fmt.Errorf("larger than the limit of %d MiB for this format; split it", form.maxBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	blocks, err := form.parse(data)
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
