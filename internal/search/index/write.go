// Package index is a knowledge index in row files: one for the chunks and their
// terms, and one for their vectors.
//
// A chunk's place is its number, from 0. Chunks are grouped in segments to bound
// the memory of writing. A segment's rows are its chunks, its long posting lists,
// and a hash table of its terms, which holds the short lists itself. A posting
// is two bytes for the place in the segment of a chunk that holds the term, and
// one for flags: how often it occurs, and whether in the title.
package index

import (
	"crypto/rand"
	"encoding/binary"
	"io"
	"math"
	"path"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// Version changes with the layout of the file of chunks and terms.
const Version = 9

const (
	segmentSize = 8 << 20 // occurrences of terms
	lengthsSize = 2       // bytes a chunk
)

type segment struct {
	firstPlace  int
	firstChunk  int // row
	firstBucket int // row
	buckets     int
}

// A Writer writes the file of chunks and terms.
type Writer struct {
	rows     *rowfile.Writer
	analyzer terms.Analyzer
	segments []segment
	lengths  []byte // of each chunk, in terms
	total    int    // of the lengths
	headings headingList

	open     segment
	inverter inverter
	budget   int // of occurrences in a segment

	record wire.Writer
	terms  []terms.Term
	meta   metaEncoder
}

// NewWriter starts a file.
func NewWriter(out io.Writer, language terms.Language) *Writer {
	return &Writer{rows: rowfile.NewWriter(out), analyzer: terms.Analyzer{Language: language}, headings: headingList{numbers: map[Key]int{}}, budget: segmentSize}
}

// Len returns the number of chunks so far.
func (w *Writer) Len() int { return len(w.lengths) / lengthsSize }

// Add gives a chunk the next place.
func (w *Writer) Add(chunk value.Document) {
	w.record = w.record[:0]
	for _, field := range [...]string{chunk.ID, chunk.Source, chunk.Title, chunk.Text} {
		w.record.Text(field)
	}
	w.meta.take(chunk.Source, chunk.Meta)
	w.record.Text(string(w.meta.encoded))
	w.rows.Add(w.record)
	w.inverter.add(w.meta.terms, uint32(w.Len()-w.open.firstPlace)*2)

	// The headings above a chunk's own are shared with others, so they count as text.
	// Without any, the file's name is what tells its subject.
	above, heading := splitTitle(chunk.Title)
	w.headings.add(heading, w.Len())
	if chunk.Title == "" && strings.HasPrefix(chunk.ID, chunk.Source+"#") { // a JSON line is unrelated to its file's name
		above = strings.TrimSuffix(path.Base(chunk.Source), path.Ext(chunk.Source))
	}
	length := min(w.addTerms(heading, inTitle)+w.addTerms(above, 0)+w.addTerms(chunk.Text, 0), math.MaxUint16)
	w.lengths = binary.LittleEndian.AppendUint16(w.lengths, uint16(length))
	w.total += length
	if w.inverter.len >= w.budget || w.Len()-w.open.firstPlace > math.MaxUint16 {
		w.endSegment()
	}
}

// addTerms indexes the terms of text at the current place, and counts them.
func (w *Writer) addTerms(text string, flags uint32) int {
	w.terms = w.analyzer.Append(w.terms[:0], text)
	w.inverter.add(w.terms, uint32(w.Len()-w.open.firstPlace)*2|flags)
	return len(w.terms)
}

func (w *Writer) endSegment() {
	w.open.firstBucket, w.open.buckets = w.inverter.flush(w.rows)
	w.segments = append(w.segments, w.open)
	w.open = segment{firstPlace: w.Len(), firstChunk: w.rows.Rows()}
}

// Finish ends the file and returns its ID.
func (w *Writer) Finish() (id string, err error) {
	if w.Len() > w.open.firstPlace {
		w.endSegment()
	}
	var root wire.Writer
	root.Int(Version)
	id = rand.Text()
	root.Text(id)
	root.Int(w.Len())
	root.Int(w.total)
	root.Int(w.rows.Add(w.lengths))
	root.Int(w.Len() + len(w.headings.numbers))
	root.Int(w.rows.Add(append(w.headings.ofChunk, w.headings.firsts...)))
	root.Texts(w.analyzer.Language.Codes())
	wire.WriteList(&root, w.segments, func(w *wire.Writer, s segment) {
		for _, n := range [...]int{s.firstPlace, s.firstChunk, s.firstBucket, s.buckets} {
			w.Int(n)
		}
	})
	return id, w.rows.Finish(root)
}
