// Package index is a knowledge index in row files: one for the chunks and their
// terms, and one for their vectors.
//
// Chunks are numbered by place, and grouped in segments so that writing needs
// only so much memory. A segment's rows are its chunks, its long posting lists,
// and a hash table of its terms, which holds the short lists itself. A posting
// is the distance from the previous chunk that holds the term, and one byte: how
// often it occurs, and whether in the title.
package index

import (
	"crypto/rand"
	"encoding/binary"
	"io"
	"math"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/knowledge/rowfile"
	"github.com/graphrun/graphrun/internal/terms"
	"github.com/graphrun/graphrun/internal/wire"
)

// Version changes with the layout of the files.
const Version = 2

const (
	segmentBytes   = 128 << 20 // of memory
	bytesPerTerm   = 96        // of memory, beside its postings
	termsPerBucket = 16
	lengthsSize    = 3
	termSize       = 8
	rowNumberSize  = 4

	inTitle  = 1 // in a posting's byte
	oneCount = 2
)

type segment struct {
	firstPlace  int
	firstChunk  int // row
	firstBucket int // row
	buckets     int
}

func (s segment) bucketOf(term terms.Term) int {
	const golden = 0x9E3779B97F4A7C15 // spreads neighbouring code points
	return int(uint64(term) * golden >> 32 * uint64(s.buckets) >> 32)
}

type postingList struct {
	data []byte
	term terms.Term
	last int32 // place
}

// A Writer writes the file of chunks and terms.
type Writer struct {
	rows     *rowfile.Writer
	analyzer terms.Analyzer
	segments []segment
	lengths  []byte // of each chunk and of its last heading, in terms
	total    int    // of the lengths

	open   segment
	lists  []postingList
	listOf map[terms.Term]int32
	used   int // bytes of memory, roughly
	budget int

	record wire.Writer
	terms  []terms.Term
}

// NewWriter starts a file.
func NewWriter(out io.Writer) *Writer {
	return &Writer{rows: rowfile.NewWriter(out), listOf: map[terms.Term]int32{}, budget: segmentBytes}
}

// Len returns the number of chunks so far.
func (w *Writer) Len() int { return len(w.lengths) / lengthsSize }

// Add gives a chunk the next place.
func (w *Writer) Add(chunk value.Document) {
	w.record = w.record[:0]
	for _, field := range [...]string{chunk.ID, chunk.Source, chunk.Title, chunk.Text} {
		w.record.Text(field)
	}
	w.rows.Add(w.record)

	length := min(w.post(chunk.Title, inTitle)+w.post(chunk.Text, 0), math.MaxUint16)
	w.lengths = append(binary.LittleEndian.AppendUint16(w.lengths, uint16(length)), w.headingLength(chunk.Title))
	w.total += length
	if w.used >= w.budget {
		w.endSegment()
	}
}

// headingLength counts the terms of the last heading in a path of them.
func (w *Writer) headingLength(title string) byte {
	if i := strings.LastIndex(title, " > "); i >= 0 {
		title = title[i:]
	}
	w.terms = w.analyzer.Append(w.terms[:0], title)
	return byte(min(max(len(w.terms), 1), math.MaxUint8))
}

// post enters the terms of text under the current place, and counts them.
func (w *Writer) post(text string, flags byte) int {
	place := int32(w.Len())
	w.terms = w.analyzer.Append(w.terms[:0], text)
	for _, term := range w.terms {
		i, ok := w.listOf[term]
		if !ok {
			i = int32(len(w.lists))
			w.listOf[term] = i
			w.lists = append(w.lists, postingList{term: term, last: int32(w.open.firstPlace) - 1})
			w.used += bytesPerTerm
		}
		list := &w.lists[i]
		if list.last != place {
			list.data = append(binary.AppendUvarint(list.data, uint64(place-list.last)), oneCount|flags)
			list.last = place
			w.used += 3
		} else if last := &list.data[len(list.data)-1]; *last <= math.MaxUint8-oneCount {
			*last += oneCount
		}
	}
	return len(w.terms)
}

func (w *Writer) endSegment() {
	s := w.open
	s.buckets = len(w.lists)/termsPerBucket + 1
	buckets := make([][]byte, s.buckets)
	for _, list := range w.lists {
		i := s.bucketOf(list.term)
		buckets[i] = w.appendEntry(buckets[i], list)
	}
	s.firstBucket = w.rows.Rows()
	for _, bucket := range buckets {
		w.rows.Add(bucket)
	}
	w.segments = append(w.segments, s)

	w.open = segment{firstPlace: w.Len(), firstChunk: w.rows.Rows()}
	clear(w.lists)
	clear(w.listOf)
	w.lists, w.used = w.lists[:0], 0
}

// appendEntry appends to a bucket a term and the size of its list, then that
// list or, after a size of 0, the number of its row.
func (w *Writer) appendEntry(bucket []byte, list postingList) []byte {
	bucket = binary.LittleEndian.AppendUint64(bucket, uint64(list.term))
	if len(list.data) <= math.MaxUint8 {
		return append(append(bucket, byte(len(list.data))), list.data...)
	}
	return binary.LittleEndian.AppendUint32(append(bucket, 0), uint32(w.rows.Add(list.data)))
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
	wire.WriteList(&root, w.segments, func(w *wire.Writer, s segment) {
		for _, n := range [...]int{s.firstPlace, s.firstChunk, s.firstBucket, s.buckets} {
			w.Int(n)
		}
	})
	return id, w.rows.Finish(root)
}
