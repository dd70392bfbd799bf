package pages

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
)

// The first two pages each describe the file after a commit, in turn.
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

// A Head describes a file as of its last commit.
type Head struct {
	// Fault is set if one of the two descriptions is damaged. The other may be a commit behind.
	Fault error

	freelist, pages uint64
}

// ReadHead refuses a file that is foreign, truncated or has no sound description.
func ReadHead(file io.ReaderAt, size int64) (Head, error) {
	var head Head
	var data [Size + metaSize]byte
	if _, err := file.ReadAt(data[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return head, err
	}
	if uint32(u32(data[:], magicAt)) != magic && uint32(u32(data[Size:], magicAt)) != magic {
		return head, ErrForeign
	}
	var newest []byte
	for i, meta := range [][]byte{data[:metaSize], data[Size:]} {
		sum := fnv.New64a()
		sum.Write(meta[magicAt:checksumAt])
		switch {
		case sum.Sum64() != u64(meta, checksumAt):
			head.Fault = fmt.Errorf("header page %d fails its checksum, so the last commit may be missing", i)
		case u32(meta, pageSizeAt) != Size:
			return head, ErrForeign
		case newest == nil || u64(meta, commitAt) > u64(newest, commitAt):
			newest = meta
		}
	}
	if size >= 2*Size && newest == nil {
		return head, errors.New("damaged: both header pages fail their checksums")
	}
	if newest == nil || u64(newest, pageCountAt) > uint64(size/Size) {
		return head, fmt.Errorf("truncated: it ends after %d bytes", size)
	}
	head.freelist, head.pages = u64(newest, freelistAt), u64(newest, pageCountAt)
	return head, nil
}

// A Freelist names the pages that are free, and the pages that say so.
type Freelist struct {
	id     uint64
	length int
	pages  []uint64
}

// Freelist reads and checks the list of free pages.
func (h Head) Freelist(file io.ReaderAt) (Freelist, error) {
	free, bad := Freelist{id: h.freelist}, errors.New("the list of free pages is malformed")
	var header [headerSize + 8]byte
	if h.freelist >= h.pages {
		return free, bad
	}
	if _, err := file.ReadAt(header[:], int64(h.freelist*Size)); err != nil {
		return free, err
	}
	free.length = u32(header[:], 12) + 1
	start, count := uint64(headerSize), uint64(u16(header[:], 10))
	if count == 0xFFFF { // the real count comes first
		start, count = start+8, u64(header[:], headerSize)
	}
	if u64(header[:], 0) != h.freelist || u16(header[:], 8) != freelistKind || count >= h.pages ||
		uint64(free.length) > h.pages-h.freelist || start+8*count > uint64(free.length)*Size {
		return free, bad
	}
	data := make([]byte, 8*count)
	if _, err := file.ReadAt(data, int64(h.freelist*Size+start)); err != nil {
		return free, err
	}
	free.pages = make([]uint64, count)
	for i := range free.pages {
		free.pages[i] = u64(data, 8*i)
		if id := free.pages[i]; id < 2 || id >= h.pages || i > 0 && id <= free.pages[i-1] {
			return free, bad
		}
	}
	return free, nil
}
