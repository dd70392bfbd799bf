// Package knowledge keeps an index of a flow's documents up to date and searches it.
//
// The index is a cache. What is missing, stale or damaged in it is rebuilt from
// the documents. Vectors and the text of pictures cost money, so they are reused
// wherever possible.
package knowledge

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// A Config is one entry of a flow's knowledge section.
type Config struct {
	Name         string
	Owner        string             // names this entry among all in a database, and stays the same when it is edited
	Dir          string             // the flow file's folder
	Files        []document.Pattern // relative to Dir
	ChunkSize    int                // 0 for the default size and overlap
	ChunkOverlap int
	Language     terms.Language
	Embedder     modelapi.Embedder // optional
	OCR          document.OCR      // optional; reads pictures and scanned pages
	OCRName      string            // of its model, under which the text is kept
	IndexDir     string            // where the index is saved; "" keeps it in memory
	Notify       func(string)      // optional; gets the problems that do not stop a search
}

func (c Config) withDefaults() Config {
	if c.ChunkSize == 0 {
		c.ChunkSize, c.ChunkOverlap = document.DefaultSize, document.DefaultOverlap
	}
	if c.Notify == nil {
		c.Notify = func(string) {}
	}
	return c
}

func (c Config) absoluteDir() string {
	if dir, err := filepath.Abs(c.Dir); err == nil {
		return dir
	}
	return c.Dir
}

// analysis returns the settings, besides files and sizes, on which chunks and terms depend. It is "" by default.
func (c Config) analysis() string {
	return c.OCRName + strings.Join(c.Language.Codes(), ",")
}

func (c Config) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("knowledge %q: %w", c.Name, err)
}

func (c Config) notice(text string) { c.Notify(fmt.Sprintf("knowledge %q: %s", c.Name, text)) }

// A Report says what Index did.
type Report struct {
	Files    int            `json:"files"`
	Chunks   int            `json:"chunks"`
	Added    int            `json:"added"`            // files
	Changed  int            `json:"changed"`          // files
	Removed  int            `json:"removed"`          // files
	Embedded int            `json:"embedded"`         // chunks sent to the model
	Headings int            `json:"headings"`         // sent to the model alone
	Pictures int            `json:"pictures"`         // and scanned pages, sent to the model
	Skipped  map[string]int `json:"skipped"`          // the files that were passed over, by extension
	Problems []string       `json:"problems"`         // what could not be read, now or when it last changed
	Advice   string         `json:"advice,omitempty"` // on the language of the documents

	Partial bool `json:"-"` // the model failed to read a picture, so its file will be tried again
}
