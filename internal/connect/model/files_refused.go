package model

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/media"
)

const (
	sendLessHint   = "send smaller or fewer files, or leave out earlier ones with trim on this node"
	noPicturesHint = "use a model that takes pictures, here or as this one's fallback, or turn the file into text with a read node that has ocr"
)

// fileWords matches how servers speak of a file, or of the list of parts that holds one.
var fileWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)image|图片|multi-?modal|(\b|_)(vision|files?|pdfs?|documents?|media)(\b|_)|` +
		`content\W*\[|(content|part|item) type|content part|message format|(be a|valid) string`)
})

// base64Text matches a file that a server echoes, whole or shortened.
var base64Text = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`base64,[\w+/\\=.]+|[A-Za-z0-9+/\\]{80,}=*`)
})

func withoutBase64(text string) string { return base64Text().ReplaceAllLiteralString(text, "[data]") }

func (f *failure) rejected() bool {
	return f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
}

// isAboutFiles reports whether a failure is a complaint about pictures or PDFs.
// model is the model's name, which may have one of the words.
func (f *failure) isAboutFiles(model string) bool {
	words := slices.DeleteFunc(strings.Fields(withoutBase64(f.quote)), func(word string) bool { return strings.Trim(word, "'\"`.,:()") == model })
	complaint := strings.Join(words, " ")
	if f.answered || f.unsent || f.unopened || mentions(complaint, "schema", "response_format") || !fileWords().MatchString(complaint) {
		return false
	}
	switch f.status {
	case 0, http.StatusNotFound, http.StatusInternalServerError, http.StatusNotImplemented: // these have many other causes
		return mentions(complaint, "support", "modal", "unknown", "missing data", "failed to load", "decod")
	default:
		return f.rejected() || f.status == http.StatusUnsupportedMediaType
	}
}

func (f *failure) filesAreTooLarge(model string) bool {
	return f.status == http.StatusRequestEntityTooLarge ||
		f.isAboutFiles(model) && mentions(f.quote, "exceed", "too large", "too big", "too long", "too many", "maximum", "at most", "below")
}

// sendPDFsAsText changes the form of PDFs if the request had one, and reports whether it did.
func (g *generation) sendPDFsAsText(f *failure) bool {
	if g.files.list(g.prompt.Messages, g.files.isRawPDF) == nil || f.filesAreTooLarge(g.client.model) {
		return false
	}
	g.dialect.pdfs, g.prepared = pdfAsText, false
	// If this PDF was at fault, the next one may still be accepted.
	g.oneOff = g.oneOff || !f.isAboutFiles(g.client.model) || !mentions(f.quote, "type", "support", "variant", "message format", "string")
	return true
}

// explain makes a failure name the files that caused it, or may have, and ends its retries if they did.
func (a attachments) explain(f *failure, model string, messages []value.Message) {
	all := a.list(messages, func(value.File) bool { return true })
	binary := slices.DeleteFunc(slices.Clone(all), a.isText)
	switch {
	case all != nil && f.filesAreTooLarge(model):
		slices.SortStableFunc(all, func(x, y value.File) int { return cmp.Compare(y.Size, x.Size) })
		f.problem, f.hint = "the request is too large with "+a.describe(all), sendLessHint
	case all != nil && f.overflows():
		f.hint = "the prompt, with " + a.describe(all) + ", does not fit the model's context: " + sendLessHint
		return
	case binary != nil && f.isAboutFiles(model):
		f.problem, f.hint = "cannot take "+a.describe(binary), noPicturesHint
		if mentions(f.quote, "format", "decod", "failed to load", "could not process", "mime", "valid image", "invalid image") {
			f.hint = "check that the file opens, and save a picture as PNG or JPEG"
		}
	case binary != nil && f.rejected() && f.hint == "":
		f.hint = "the request had " + a.describe(binary) + ", which the model may be unable to take"
		return
	default:
		return
	}
	f.transient = false
}

// describe names the first few of some files.
func (a attachments) describe(files []value.File) string {
	const most = 3
	var names []string
	for _, file := range files[:min(len(files), most)] {
		name := fmt.Sprintf("%q (%d kB)", file.Name, (file.Size+999)/1000)
		if media.IsPicture(file.MediaType) {
			name = "the picture " + name
		} else if a.isPicture(file) {
			name = "the scanned pages of " + name
		}
		names = append(names, name)
	}
	if len(files) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(files)-most)
	}
	return strings.Join(names, ", ")
}
