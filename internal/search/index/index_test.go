package index

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// countingSource counts the bytes that are read.
type countingSource struct {
	*bytes.Reader
	read int
}

func (s *countingSource) ReadAt(p []byte, offset int64) (int, error) {
	s.read += len(p)
	return s.Reader.ReadAt(p, offset)
}

func (*countingSource) Close() error { return nil }

func chunkAt(place int) value.Document {
	return value.Document{ID: fmt.Sprint(place), Source: "s", Title: fmt.Sprint("topic", place%7), Text: fmt.Sprintf("common 退货 word%d group%d", place, place%300), Meta: map[string]any{"n": place % 13, "even": place%2 == 0}}
}

func build(t *testing.T, chunks, budget int) (*Keywords, *countingSource) {
	var file bytes.Buffer
	w := NewWriter(&file, terms.Language{})
	w.budget = budget
	for place := range chunks {
		w.Add(chunkAt(place))
	}
	if _, err := w.Finish(); err != nil {
		t.Fatal(err)
	}
	source := &countingSource{Reader: bytes.NewReader(file.Bytes())}
	keywords, err := OpenKeywords(source)
	if err != nil {
		t.Fatal(err)
	}
	return keywords, source
}

func TestSegmentsChangeNoResult(t *testing.T) {
	one, _ := build(t, 2000, segmentSize)
	many, _ := build(t, 2000, 2000)
	if n := len(many.segments); n < 5 {
		t.Fatalf("only %d segments", n)
	}
	for _, text := range []string{"common", "word1999 退货", "group5 topic3"} {
		want, _ := one.candidates(t.Context(), searchapi.Query{Text: text}, Scope{}, 20)
		got, err := many.candidates(t.Context(), searchapi.Query{Text: text}, Scope{}, 20)
		if err != nil || len(got) != 20 || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
	for place := range 2000 {
		if got, err := many.Chunk(place); err != nil || !reflect.DeepEqual(got, chunkAt(place)) {
			t.Fatal(place, got, err)
		}
	}
}

func TestASearchReadsLittleOfTheFile(t *testing.T) {
	x, source := build(t, 20_000, segmentSize)
	found, err := x.candidates(t.Context(), searchapi.Query{Text: "word12345"}, Scope{}, 10)
	if err != nil || len(found) != 1 || found[0].place != 12345 {
		t.Fatal(found, err)
	}
	if int64(source.read) > source.Size()/20 {
		t.Errorf("read %d of %d bytes", source.read, source.Size())
	}
}
