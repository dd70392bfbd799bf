// Package rowfile stores numbered rows of bytes so that any one of them can be
// read and checked without the others.
//
// A file holds its rows, each followed by a checksum, then the offset of each
// row's start and of the last row's end, then the number of rows. A checksum
// covers the row's number too, so a damaged offset or count cannot lead to the
// wrong row. The last row is the root, which says what the others are.
package rowfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

// ErrDamaged means that a file does not hold what was written to it.
var ErrDamaged = errors.New("the index is damaged")

const (
	offsetSize   = 8
	checksumSize = 4
	readAtOnce   = 64 << 10 // a file this small costs less in one read than in many
)

func checksum(row int, data []byte) uint32 {
	return crc32.Update(^uint32(row), crc32.IEEETable, data)
}

// A Writer writes a file. Finish reports any error.
type Writer struct {
	out     *bufio.Writer
	offsets []byte
	size    uint64
}

// NewWriter starts a file.
func NewWriter(out io.Writer) *Writer {
	return &Writer{out: bufio.NewWriterSize(out, 256<<10), offsets: make([]byte, offsetSize)}
}

// Rows returns the number that the next row will have.
func (w *Writer) Rows() int { return len(w.offsets)/offsetSize - 1 }

// Add writes a row and returns its number.
func (w *Writer) Add(data []byte) int {
	row := w.Rows()
	// A bufio.Writer keeps its first error until Flush.
	_, _ = w.out.Write(data)
	_, _ = w.out.Write(binary.LittleEndian.AppendUint32(w.out.AvailableBuffer(), checksum(row, data)))
	w.size += uint64(len(data) + checksumSize)
	w.offsets = binary.LittleEndian.AppendUint64(w.offsets, w.size)
	return row
}

// Finish writes the root and ends the file.
func (w *Writer) Finish(root []byte) error {
	w.Add(root)
	_, _ = w.out.Write(binary.LittleEndian.AppendUint64(w.offsets, uint64(w.Rows())))
	return w.out.Flush()
}

// A Source is the bytes of a file.
type Source interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// A Reader reads a file. It is safe for concurrent use.
type Reader struct {
	io.Closer
	Root string

	in      io.ReaderAt
	rows    int
	offsets int64 // where they start
}

// Open reads the root of a file. It takes over source, even if it fails.
func Open(source Source) (*Reader, error) {
	r := &Reader{Closer: source, in: source}
	if err := r.readRoot(source.Size()); err != nil {
		return nil, errors.Join(err, source.Close())
	}
	return r, nil
}

func (r *Reader) readRoot(size int64) error {
	if size <= readAtOnce {
		all := make([]byte, size)
		if err := r.read(all, 0); err != nil {
			return err
		}
		r.in = bytes.NewReader(all)
	}
	var count [offsetSize]byte
	if err := r.read(count[:], size-offsetSize); err != nil {
		return err
	}
	rows := binary.LittleEndian.Uint64(count[:])
	if rows > uint64(size/offsetSize) {
		return ErrDamaged
	}
	r.rows, r.offsets = int(rows), size-int64(rows+2)*offsetSize
	root, err := r.Row(nil, r.rows-1)
	r.Root = string(root)
	return err
}

// Row reads a row, into the memory of buffer if that is large enough.
func (r *Reader) Row(buffer []byte, row int) ([]byte, error) {
	if row < 0 || row >= r.rows {
		return nil, ErrDamaged
	}
	buffer = slices.Grow(buffer[:0], 2*offsetSize)[:2*offsetSize]
	if err := r.read(buffer, r.offsets+int64(row)*offsetSize); err != nil {
		return nil, err
	}
	start, end := binary.LittleEndian.Uint64(buffer), binary.LittleEndian.Uint64(buffer[offsetSize:])
	if end > uint64(r.offsets) || start > end || end-start < checksumSize {
		return nil, ErrDamaged
	}
	buffer = slices.Grow(buffer[:0], int(end-start))[:end-start]
	if err := r.read(buffer, int64(start)); err != nil {
		return nil, err
	}
	data := buffer[:len(buffer)-checksumSize]
	if binary.LittleEndian.Uint32(buffer[len(data):]) != checksum(row, data) {
		return nil, ErrDamaged
	}
	return data, nil
}

// Verify checks every row.
func (r *Reader) Verify() (err error) {
	var buffer []byte
	for row := 0; row < r.rows && err == nil; row++ {
		buffer, err = r.Row(buffer, row)
	}
	return err
}

func (r *Reader) read(buffer []byte, offset int64) error {
	if _, err := r.in.ReadAt(buffer, offset); err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return nil
}
