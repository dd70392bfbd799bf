package wire

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// A part is a type that is stored in a list, and that has gained two optional fields.
type part struct {
	count int
	note  string
	cost  float64
}

const (
	partNote Tag = iota + 1
	partCost
)

func writePart(w *Writer, p part) {
	if p.note != "" {
		w.Tag(partNote)
		w.Text(p.note)
	}
	if p.cost != 0 {
		w.Tag(partCost)
		w.Float(p.cost)
	}
	w.Int(p.count)
}

func readPart(r *Reader) (p part) {
	if r.Tag(partNote) {
		p.note = r.Text()
	}
	if r.Tag(partCost) {
		p.cost = r.Float()
	}
	p.count = r.Int()
	return p
}

func TestOptionalFieldsComeBackInAnyCombination(t *testing.T) {
	parts := []part{{1, "a", 0.5}, {2, "", 0}, {0, "", 1.5}, {-3, "b", 0}}
	var w Writer
	WriteList(&w, parts, writePart)
	r := NewReader(string(w))
	if got, err := ReadList(r, readPart), r.Close(); err != nil || !slices.Equal(got, parts) {
		t.Errorf("got %v, %v; want %v", got, err, parts)
	}
}

func TestARecordWithoutOptionalFieldsKeepsItsBytes(t *testing.T) {
	// The range holds every varint that begins with the same byte as a tag.
	for count := -20000; count <= 20000; count++ {
		var before, after Writer
		before.Int(count)
		before.Byte(0)
		writePart(&after, part{count: count})
		after.Byte(0)
		r := NewReader(string(before))
		if got := readPart(r); !slices.Equal(before, after) || got != (part{count: count}) || r.Byte() != 0 || r.Close() != nil {
			t.Fatalf("%d was written as %x, is now %x, and reads as %v", count, before, after, got)
		}
	}
}

func TestAnUnknownFieldIsRefusedByName(t *testing.T) {
	var inside, atEnd Writer
	inside.Tag(3)
	inside.Int(7)
	writePart(&inside, part{count: 1})
	writePart(&atEnd, part{count: 1})
	atEnd.Tag(3)
	atEnd.Int(7)
	for _, record := range []Writer{inside, atEnd} {
		r := NewReader(string(record))
		readPart(r)
		if err := r.Close(); !errors.Is(err, ErrMalformed) || !strings.Contains(err.Error(), "newer graphrun: it has the unknown field 3") {
			t.Errorf("%x: got %v", record, err)
		}
	}
}
