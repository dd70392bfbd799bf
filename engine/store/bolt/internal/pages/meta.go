package pages

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
)

// The first two pages are meta pages. Commits write to them alternately.
const (
	magic       = 0xED0CDAED
	magicAt     = 16
	pageSizeAt  = 24
	freelistAt  = 48
	pageCountAt = 56
	commitAt    = 64
	checksumAt  = 72
	metaSize    = 80
)

// ErrForeign reports a file that we did not make.
var ErrForeign = errors.New("not a graphrun database")

// A Meta describes a file as of its last commit.
type Meta struct {
	// Err is set if one of the two meta pages is damaged. The other may be a commit behind.
	Err error

	freelist, pages uint64
}

// ReadMeta refuses a file that is foreign, truncated or has no valid meta page.
func ReadMeta(file io.ReaderAt, size int64) (Meta, error) {
	var meta Meta
	var data [Size + metaSize]byte
	if _, err := file.ReadAt(data[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return meta, err
	}
	if uint32(u32(data[:], magicAt)) != magic && uint32(u32(data[Size:], magicAt)) != magic {
		return meta, ErrForeign
	}
	var newest []byte
	for i, page := range [][]byte{data[:metaSize], data[Size:]} {
		sum := fnv.New64a()
		sum.Write(page[magicAt:checksumAt])
		switch {
		case sum.Sum64() != u64(page, checksumAt):
			meta.Err = fmt.Errorf("header page %d fails its checksum, so the last commit may be missing", i)
		case u32(page, pageSizeAt) != Size:
			return meta, ErrForeign
		case newest == nil || u64(page, commitAt) > u64(newest, commitAt):
			newest = page
		}
	}
	if size >= 2*Size && newest == nil {
		return meta, errors.New("damaged: both header pages fail their checksums")
	}
	if newest == nil || u64(newest, pageCountAt) > uint64(size/Size) {
		return meta, fmt.Errorf("truncated: it ends after %d bytes", size)
	}
	meta.freelist, meta.pages = u64(newest, freelistAt), u64(newest, pageCountAt)
	return meta, nil
}

// End returns the first page that no commit has used. The file may be longer.
func (m Meta) End() uint64 { return m.pages }

// A Freelist holds the ids of the free pages, and where that list itself is stored.
type Freelist struct {
	id     uint64
	length int
	Pages  []uint64 // in order
}

// Freelist reads and checks the list of free pages.
func (m Meta) Freelist(file io.ReaderAt) (Freelist, error) {
	free, bad := Freelist{id: m.freelist}, errors.New("the list of free pages is malformed")
	var header [headerSize + 8]byte
	if m.freelist >= m.pages {
		return free, bad
	}
	if _, err := file.ReadAt(header[:], int64(m.freelist*Size)); err != nil {
		return free, err
	}
	free.length = u32(header[:], 12) + 1
	start, count := uint64(headerSize), uint64(u16(header[:], 10))
	if count == 0xFFFF { // the real count comes first
		start, count = start+8, u64(header[:], headerSize)
	}
	if u64(header[:], 0) != m.freelist || u16(header[:], 8) != freelistKind || count >= m.pages ||
		uint64(free.length) > m.pages-m.freelist || start+8*count > uint64(free.length)*Size {
		return free, bad
	}
	data := make([]byte, 8*count)
	if _, err := file.ReadAt(data, int64(m.freelist*Size+start)); err != nil {
		return free, err
	}
	free.Pages = make([]uint64, count)
	for i := range free.Pages {
		free.Pages[i] = u64(data, 8*i)
		if id := free.Pages[i]; id < 2 || id >= m.pages || i > 0 && id <= free.Pages[i-1] {
			return free, bad
		}
	}
	return free, nil
}
