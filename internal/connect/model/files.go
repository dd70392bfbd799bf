package model

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/text/media"
	"github.com/graphrun/graphrun/internal/text/tokens"
)

// maxAttached is the most bytes that the files of one request may come to, since it is built in memory.
const maxAttached = 128 << 20

// A pdfForm is a way to send a PDF.
type pdfForm uint8

const (
	pdfAsFile        pdfForm = iota // in the API's part for files
	pdfAsImage                      // in its part for pictures, as Gemini wants
	pdfAsFileAndText                // for a server that may drop the file without a word
	pdfAsText                       // its text, and its scanned pages as pictures
)

// An attachment is a file that has been opened for a request.
type attachment struct {
	data  []byte   // of a picture or PDF that is sent as it is
	text  string   // of a document, between its tags
	scans [][]byte // of a PDF that is sent as text
}

// attachments are the files of one call. They are nil if it has none.
type attachments map[value.File]attachment

// open reads what the prompt's files need in this form and has not been read yet.
func (a *attachments) open(ctx context.Context, prompt modelapi.Prompt, form pdfForm) error {
	total := 0
	for i := range prompt.Messages {
		for _, file := range prompt.Messages[i].Files {
			if prompt.Files == nil {
				return failf("the prompt has no way to open %q", file.Name)
			} else if *a == nil {
				*a = attachments{}
			}
			opened := (*a)[file]
			if err := opened.read(ctx, prompt.Files, file, form); err != nil {
				if ctx.Err() != nil {
					return interrupted(ctx)
				}
				return &failure{problem: fmt.Sprintf("cannot be sent %q", file.Name), quote: err.Error(), cause: err, unopened: true}
			}
			if (*a)[file], total = opened, total+opened.size(); total > maxAttached {
				return &failure{problem: fmt.Sprintf("with %q, the files of the request come to more than %d MiB", file.Name, maxAttached>>20), hint: sendLessHint}
			}
		}
	}
	return nil
}

func (a *attachment) read(ctx context.Context, files modelapi.Files, file value.File, form pdfForm) (err error) {
	asItIs := media.IsPicture(file.MediaType) || file.MediaType == media.PDF && form != pdfAsText
	if !asItIs {
		a.data = nil
	} else if a.data == nil {
		a.data, err = files.Bytes(ctx, file)
	}
	asText := !asItIs || file.MediaType == media.PDF && form == pdfAsFileAndText
	if err == nil && asText && a.text == "" {
		a.text, a.scans, err = files.Unpack(ctx, file)
		a.text = betweenTags(file.Name, a.text)
	}
	return err
}

// betweenTags names the tag after the text's hash, so that no text can hold its own closing tag.
func betweenTags(name, text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("<file-%[1]x name=%[2]q>\n%[3]s\n</file-%[1]x>", sum[:6], name, strings.TrimRight(text, "\n"))
}

func (a *attachment) size() int {
	size := len(a.data) + len(a.text)
	for _, scan := range a.scans {
		size += len(scan)
	}
	return size
}

func (a attachments) isText(file value.File) bool {
	return a[file].data == nil && len(a[file].scans) == 0
}

func (a attachments) isPicture(file value.File) bool {
	return media.IsPicture(file.MediaType) || len(a[file].scans) > 0
}

func (a attachments) isRawPDF(file value.File) bool {
	return file.MediaType == media.PDF && a[file].data != nil
}

func (a attachments) tokens(file value.File) int {
	opened := a[file]
	if opened.text == "" {
		return tokens.OfFile(file)
	}
	total := tokens.Count(opened.text)
	for _, scan := range opened.scans {
		total += tokens.OfFile(value.File{MediaType: media.PNG, Size: len(scan)})
	}
	return total
}

// A filePart is a picture or PDF for a built-in model.
type filePart struct {
	llms.BinaryContent
	name string
}

func (f filePart) isPDF() bool { return f.MIMEType == media.PDF }

// pdfName returns a name that OpenAI takes, since it tells a file's type by the extension.
func (f filePart) pdfName() string { return strings.TrimSuffix(path.Base(f.name), ".pdf") + ".pdf" }

// parts returns a message's files and then its text. A line before each picture
// and PDF names it, since most APIs have no place for that. Neighbouring texts
// are joined, so a message whose files are all text needs no list of parts.
func (a attachments) parts(m value.Message) (parts []llms.ContentPart) {
	var texts []string
	endText := func() {
		parts, texts = append(parts, llms.TextPart(strings.Join(texts, "\n\n"))), nil
	}
	add := func(label string, file filePart) {
		texts = append(texts, fmt.Sprintf("[%s %q]", label, file.name))
		endText()
		parts = append(parts, file)
	}
	for _, file := range m.Files {
		opened := a[file]
		if opened.data != nil {
			add("File", filePart{llms.BinaryPart(file.MediaType, opened.data), file.Name})
		}
		if opened.text != "" {
			texts = append(texts, opened.text)
		}
		for _, scan := range opened.scans {
			add("A scanned page of", filePart{llms.BinaryPart(media.PNG, scan), file.Name})
		}
	}
	if !isBlank(m.Content) {
		texts = append(texts, m.Content)
	}
	if texts != nil {
		endText()
	}
	return parts
}

// textOf joins the texts among parts.
func textOf(parts []llms.ContentPart) string {
	var texts []string
	for _, part := range parts {
		if text, ok := part.(llms.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// mapParts writes each text and file among parts in one API's form.
func mapParts[T any](parts []llms.ContentPart, text func(string) T, file func(filePart) T) (written []T) {
	for _, part := range parts {
		switch part := part.(type) {
		case llms.TextContent:
			written = append(written, text(part.Text))
		case filePart:
			written = append(written, file(part))
		}
	}
	return written
}

// pluggedParts rewrites parts for langchaingo's own clients. Ollama's takes only
// one text, and OpenAI's takes a picture only as a URL. That one is known by its
// type's name, since importing it would slow every start.
func pluggedParts(llm llms.Model, parts []llms.ContentPart) (plain []llms.ContentPart) {
	for _, part := range parts {
		if file, ok := part.(filePart); ok && fmt.Sprintf("%T", llm) == "*openai.LLM" {
			plain = append(plain, llms.ImageURLPart(file.String()))
		} else if ok {
			plain = append(plain, file.BinaryContent)
		}
	}
	return append(plain, llms.TextPart(textOf(parts)))
}

// list returns the files of messages that pass a test, the latest first.
func (a attachments) list(messages []value.Message, test func(value.File) bool) (files []value.File) {
	if a == nil {
		return nil
	}
	seen := map[value.File]bool{}
	for _, m := range slices.Backward(messages) {
		for _, file := range m.Files {
			if !seen[file] && test(file) {
				files, seen[file] = append(files, file), true
			}
		}
	}
	return files
}
