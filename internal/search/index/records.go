package index

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"iter"

	"github.com/graphrun/graphrun/internal/storage/vector"
)

// A Record is one vector in a file that grows as vectors are paid for: the number
// of dimensions, a key, the vector and a checksum. A file's records all have one size.
type Record []byte

const (
	recordNumberSize = 4 // bytes in a dimension, their number, and a checksum
	recordVectorAt   = recordNumberSize + KeySize
)

// RecordSize returns the size of a record in bytes.
func RecordSize(dimensions int) int { return recordVectorAt + (dimensions+1)*recordNumberSize }

// AppendRecord appends the record of a text's vector.
func AppendRecord(dst []byte, key Key, v []float32) []byte {
	start := len(dst)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(v)))
	dst = vector.AppendBytes(append(dst, key[:]...), v)
	return binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst[start:]))
}

// Dimensions returns the length of the vector.
func (r Record) Dimensions() int { return int(binary.LittleEndian.Uint32(r)) }

// Key returns the key of the text.
func (r Record) Key() Key { return Key(r[recordNumberSize:]) }

// Vector returns the vector's bytes.
func (r Record) Vector() []byte { return r[recordVectorAt : len(r)-recordNumberSize] }

// Intact reports whether the checksum holds.
func (r Record) Intact() bool {
	end := len(r) - recordNumberSize
	return binary.LittleEndian.Uint32(r[end:]) == crc32.ChecksumIEEE(r[:end])
}

// Records yields a file's records up to the first bad one, if they have that many
// dimensions; 0 allows any. Each is overwritten by the next.
func Records(file io.ReaderAt, size int64, dimensions int) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		in := bufio.NewReaderSize(io.NewSectionReader(file, 0, size), 64<<10)
		head, err := in.Peek(recordNumberSize)
		if err != nil {
			return
		}
		found := Record(head).Dimensions()
		if dimensions != 0 && found != dimensions || found <= 0 || int64(found) > size {
			return
		}
		record := make(Record, RecordSize(found))
		for {
			if _, err := io.ReadFull(in, record); err != nil || !record.Intact() || !yield(record) {
				return
			}
		}
	}
}
