package knowledge

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/storage/vector"
)

// A vectorLog holds the vectors that were paid for and are not in the index yet,
// so that a killed build resumes. A record is the number of dimensions, a key,
// a vector and a checksum. All have one size; what follows a bad one is dropped.
type vectorLog struct {
	folder     folder
	name       string
	dimensions int // 0 while it is empty
	offsets    map[index.Key]int64
	size       int64
	source     rowfile.Source // open once vectors are read back
}

const (
	numberSize = 4 // bytes in a dimension, their number, and a checksum
	vectorAt   = numberSize + index.KeySize
)

func recordSize(dimensions int) int { return vectorAt + (dimensions+1)*numberSize }

func isIntact(record []byte) bool {
	end := len(record) - numberSize
	return binary.LittleEndian.Uint32(record[end:]) == crc32.ChecksumIEEE(record[:end])
}

// readVectorLog finds the records of that many dimensions, or of any if it is 0.
func readVectorLog(f folder, name string, dimensions int) *vectorLog {
	l := &vectorLog{folder: f, name: name, offsets: map[index.Key]int64{}}
	source, err := f.open(name)
	if err != nil {
		return l
	}
	defer func() { _ = source.Close() }()
	in := bufio.NewReader(io.NewSectionReader(source, 0, source.Size()))
	head, err := in.Peek(numberSize)
	if err != nil {
		return l
	}
	found := int(binary.LittleEndian.Uint32(head))
	if dimensions != 0 && found != dimensions || found <= 0 || int64(found) > source.Size() {
		return l
	}
	record := make([]byte, recordSize(found))
	for {
		if _, err := io.ReadFull(in, record); err != nil || !isIntact(record) {
			return l
		}
		l.note(record, found)
	}
}

func (l *vectorLog) note(record []byte, dimensions int) {
	l.offsets[index.Key(record[numberSize:])] = l.size
	l.size += int64(len(record))
	l.dimensions = dimensions
}

func (l *vectorLog) has(key index.Key) bool {
	_, ok := l.offsets[key]
	return ok
}

// add saves the vectors of texts. Vectors of a new size start the log again.
func (l *vectorLog) add(texts []string, vectors [][]float32) error {
	if len(vectors[0]) != l.dimensions {
		l.size = 0
		clear(l.offsets)
	}
	offset := l.size
	var records []byte
	for i, v := range vectors {
		start, key := len(records), index.KeyOf(texts[i])
		records = binary.LittleEndian.AppendUint32(records, uint32(len(v)))
		records = vector.AppendBytes(append(records, key[:]...), v)
		records = binary.LittleEndian.AppendUint32(records, crc32.ChecksumIEEE(records[start:]))
		l.note(records[start:], len(v))
	}
	return l.folder.extend(l.name, offset, records)
}

// appendVector appends the bytes of a key's vector. Nothing may be added afterwards.
func (l *vectorLog) appendVector(dst []byte, key index.Key) (_ []byte, err error) {
	if l.source == nil {
		if l.source, err = l.folder.open(l.name); err != nil {
			return nil, errNotSaved
		}
	}
	size := recordSize(l.dimensions)
	dst = slices.Grow(dst, size)
	record := dst[len(dst):][:size]
	if _, err := l.source.ReadAt(record, l.offsets[key]); err != nil || !isIntact(record) {
		return nil, errNotSaved
	}
	return append(dst, record[vectorAt:size-numberSize]...), nil
}

func (l *vectorLog) close() {
	if l.source != nil {
		_ = l.source.Close()
	}
}
