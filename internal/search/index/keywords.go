package index

import (
	"encoding/binary"
	"errors"
	"sort"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/storage/codec"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// Keywords reads what a Writer wrote. It is safe for concurrent use.
type Keywords struct {
	*rowfile.Reader
	ID    string // differs from build to build
	Len   int    // of chunks
	Slots int    // of vectors: one for each chunk, and one for each distinct heading

	language terms.Language
	length   int // of all chunks, in terms
	lengths  func() ([]byte, error)
	headings func() ([]byte, error) // the two lists of a headingList, so a number for each slot
	segments []segment
	sums     sync.Pool // of *[]float32, to add up scores in
}

// OpenKeywords reads the root of a file. It takes over source, even if it fails.
func OpenKeywords(source rowfile.Source) (*Keywords, error) {
	rows, root, err := openRoot(source, Version)
	if err != nil {
		return nil, err
	}
	k := &Keywords{Reader: rows, ID: root.Text(), Len: root.Int(), length: root.Int()}
	k.lengths = lazyRow(rows, root.Int(), lengthsSize*k.Len)
	k.Slots = root.Int()
	k.headings = lazyRow(rows, root.Int(), rowNumberSize*k.Slots)
	if k.language, err = terms.ParseLanguage(root.Texts()...); err != nil {
		root.Fail()
	}
	k.segments = wire.ReadList(root, func(r *wire.Reader) segment { return segment{r.Int(), r.Int(), r.Int(), r.Int()} })
	if err := closeRoot(rows, root); err != nil {
		return nil, err
	}
	k.sums.New = func() any { return new([]float32) }
	return k, nil
}

// lazyRow reads a row of a known size when it is first needed.
func lazyRow(rows *rowfile.Reader, row, size int) func() ([]byte, error) {
	return sync.OnceValues(func() ([]byte, error) {
		data, err := rows.Row(nil, row)
		if err == nil && len(data) != size {
			err = rowfile.ErrDamaged
		}
		return data, err
	})
}

// openRoot opens a file and starts to read its root, which must be of that version.
func openRoot(source rowfile.Source, version int) (*rowfile.Reader, *wire.Reader, error) {
	rows, err := rowfile.Open(source)
	if err != nil {
		return nil, nil, err
	}
	root := wire.NewReader(rows.Root)
	if root.Int() != version {
		root.Fail()
	}
	return rows, root, nil
}

// closeRoot closes the file if its root did not read as expected.
func closeRoot(rows *rowfile.Reader, root *wire.Reader) error {
	if root.Close() != nil {
		return errors.Join(rowfile.ErrDamaged, rows.Close())
	}
	return nil
}

func (k *Keywords) segmentOf(place int) int {
	return sort.Search(len(k.segments), func(i int) bool { return k.segments[i].firstPlace > place }) - 1
}

// Chunk returns the chunk at a place.
func (k *Keywords) Chunk(place int) (value.Document, error) {
	chunk, encoded, err := k.read(place)
	if err != nil || encoded == "" {
		return chunk, err
	}
	meta, err := codec.Decode(encoded)
	if chunk.Meta, _ = meta.(map[string]any); err != nil {
		return value.Document{}, rowfile.ErrDamaged
	}
	return chunk, nil
}

// read leaves a chunk's meta encoded.
func (k *Keywords) read(place int) (chunk value.Document, meta string, err error) {
	i := k.segmentOf(place)
	if i < 0 || place >= k.Len {
		return chunk, "", rowfile.ErrDamaged
	}
	row, err := k.Row(nil, k.segments[i].firstChunk+place-k.segments[i].firstPlace)
	if err != nil {
		return chunk, "", err
	}
	r := wire.NewReader(string(row))
	chunk, meta = value.Document{ID: r.Text(), Source: r.Text(), Title: r.Text(), Text: r.Text()}, r.Text()
	if r.Close() != nil {
		return value.Document{}, "", rowfile.ErrDamaged
	}
	return chunk, meta, nil
}

// postings are those of one term in one segment, by place.
type postings []byte

func (p postings) len() int            { return len(p) / postingSize }
func (p postings) place(i int) int     { return int(binary.LittleEndian.Uint16(p[i*postingSize:])) }
func (p postings) count(i int) float64 { return float64(p[i*postingSize+2] / oneCount) }
func (p postings) inTitle(i int) bool  { return p[i*postingSize+2]&inTitle != 0 }

func (k *Keywords) lookUp(s segment, term terms.Term) (postings, error) {
	bucket, err := k.Row(nil, s.firstBucket+bucketOf(term, s.buckets))
	if err != nil {
		return nil, err
	}
	for len(bucket) > termSize {
		found := terms.Term(binary.LittleEndian.Uint64(bucket)) == term
		size := int(bucket[termSize])
		bucket = bucket[termSize+1:]
		stored := size
		if size == 0 {
			stored = rowNumberSize
		}
		switch {
		case stored > len(bucket):
			return nil, rowfile.ErrDamaged
		case found && size == 0:
			return k.Row(nil, int(binary.LittleEndian.Uint32(bucket)))
		case found:
			return bucket[:size], nil
		}
		bucket = bucket[stored:]
	}
	return nil, nil
}
