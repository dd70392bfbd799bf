package knowledge

import (
	"slices"

	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/search/rowfile"
)

// A vectorLog holds the vectors that were paid for and are not in the index yet,
// so that a killed build resumes. It is a file of [index.Record]; what follows a bad one is dropped.
type vectorLog struct {
	folder     folder
	name       string
	dimensions int // 0 while it is empty
	offsets    map[index.Key]int64
	size       int64
	source     rowfile.Source // open once vectors are read back
}

// readVectorLog finds the records of that many dimensions, or of any if it is 0.
func readVectorLog(f folder, name string, dimensions int) *vectorLog {
	l := &vectorLog{folder: f, name: name, offsets: map[index.Key]int64{}}
	source, err := f.open(name)
	if err != nil {
		return l
	}
	defer func() { _ = source.Close() }()
	for record := range index.Records(source, source.Size(), dimensions) {
		l.note(record)
	}
	return l
}

func (l *vectorLog) note(record index.Record) {
	l.offsets[record.Key()] = l.size
	l.size += int64(len(record))
	l.dimensions = record.Dimensions()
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
		start := len(records)
		records = index.AppendRecord(records, index.KeyOf(texts[i]), v)
		l.note(records[start:])
	}
	return l.folder.extend(l.name, offset, records)
}

// open readies the log for appendVector, which then works even if the file is removed.
func (l *vectorLog) open() (err error) {
	if l.source == nil {
		l.source, err = l.folder.open(l.name)
	}
	return err
}

// appendVector appends the bytes of a key's vector. Nothing may be added afterwards.
func (l *vectorLog) appendVector(dst []byte, key index.Key) ([]byte, error) {
	if l.open() != nil {
		return nil, errNotSaved
	}
	size := index.RecordSize(l.dimensions)
	dst = slices.Grow(dst, size)
	record := index.Record(dst[len(dst):][:size])
	if _, err := l.source.ReadAt(record, l.offsets[key]); err != nil || !record.Intact() {
		return nil, errNotSaved
	}
	return append(dst, record.Vector()...), nil
}

func (l *vectorLog) close() {
	if l.source != nil {
		_ = l.source.Close()
	}
}
