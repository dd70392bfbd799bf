package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/text/media"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

const (
	maxTextBytes   = 64 << 20
	maxDataBytes   = 16 << 20  // of JSON or YAML, which grows most when it is parsed
	maxPackedBytes = 256 << 20 // of a PDF or Office file, which is mostly pictures
)

// A format reads one kind of file, with one of its two functions. Beside an error, they return the blocks that could
// be read.
type format struct {
	fromText  func(text string) ([]block, error)
	fromBytes func(ctx context.Context, data []byte, ocr OCR) ([]block, error)
	anchor    string // stands between the source and a block's place in an id

	asWritten bool // the source is already the best text of the whole file
	isHTML    bool
	isRecords bool // JSON lines, which are streamed and have neither function
	isPicture bool
	isData    bool // may hold credentials, so it is read only where it is asked for
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

func formatOf(path string) (format, bool) {
	switch extensionOf(path) {
	case ".md", ".markdown", ".mdx":
		return format{fromText: markdownBlocks, anchor: "#L", asWritten: true}, true
	case ".txt", ".text", ".rst":
		return format{fromText: plainBlocks, anchor: "#L", asWritten: true}, true
	case ".html", ".htm", ".xhtml":
		return format{fromText: htmlBlocks, anchor: "#L", isHTML: true}, true
	case ".csv", ".tsv":
		return format{fromText: csvBlocks, anchor: "#L"}, true
	case ".pdf":
		return format{fromBytes: pdfBlocks, anchor: "#page="}, true
	case ".docx":
		return format{fromBytes: docxBlocks, anchor: "#p"}, true
	case ".xlsx", ".xlsm":
		return format{fromBytes: xlsxBlocks}, true
	case ".pptx":
		return format{fromBytes: pptxBlocks, anchor: "#slide="}, true
	case ".json":
		return format{fromText: jsonBlocks, anchor: "#L", asWritten: true, isData: true}, true
	case ".yaml", ".yml":
		return format{fromText: yamlBlocks, anchor: "#L", asWritten: true, isData: true}, true
	case ".jsonl", ".ndjson":
		return format{isRecords: true, asWritten: true}, true
	}
	if media.IsPicture(media.ByName(path)) {
		return format{fromBytes: pictureBlocks, anchor: "#page=", isPicture: true}, true
	}
	return format{}, false
}

func (f File) format() (format, error) {
	if form, ok := formatOf(f.Path); ok {
		return form, nil
	}
	switch extension := extensionOf(f.Path); {
	case f.Data != nil && utf8.Valid(f.Data) && bytes.IndexByte(f.Data, 0) < 0: // someone chose this file, so code and logs are wanted
		return File{Path: ".txt"}.format()
	case isOldOffice(extension):
		return format{}, fmt.Errorf("an old Office format; save it as %sx", extension)
	case strings.HasPrefix(media.ByName(f.Path), "image/"):
		return format{}, errors.New("not a kind of picture that models take; save it as .png, .jpg or .pdf")
	}
	return format{}, errors.New("not a format that can be read; save it as .md, .txt, .html, .pdf, .docx, .xlsx, .pptx, .csv, .json or .jsonl")
}

func (f File) open() (content io.ReadCloser, size int64, err error) {
	if f.Data != nil {
		return io.NopCloser(bytes.NewReader(f.Data)), int64(len(f.Data)), nil
	}
	info, err := os.Stat(f.Path)
	if err != nil {
		return nil, 0, err
	} else if !info.Mode().IsRegular() { // opening a pipe would wait for ever
		return nil, 0, errors.New("not a regular file")
	}
	content, err = os.Open(f.Path)
	return content, info.Size(), err
}

func (form format) load(f File) ([]byte, error) {
	content, size, err := f.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	limit := int64(maxTextBytes)
	switch {
	case form.isData:
		limit = maxDataBytes
	case form.isPicture:
		limit = media.MaxSize
	case form.fromBytes != nil:
		limit = maxPackedBytes
	}
	if size > limit {
		return nil, fmt.Errorf("larger than the limit of %d MiB for this format; split it", limit>>20)
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(content, limit))
	return data.Bytes(), err
}

func (form format) read(ctx context.Context, f File, ocr OCR) ([]block, error) {
	data, err := form.load(f)
	if err != nil {
		return nil, err
	}
	if form.fromBytes != nil {
		return form.fromBytes(ctx, data, ocr)
	}
	if form.isHTML && f.Encoding == textfile.UTF8 {
		f.Encoding = htmlEncoding(data)
	}
	text, err := decode(data, f.Encoding)
	if err != nil {
		return nil, err
	}
	return form.fromText(text)
}
