package index

import (
	"fmt"
	"slices"
	"testing"

	"github.com/graphrun/graphrun/internal/search/terms"
)

func TestAFilterPicksChunksAndTheirPostings(t *testing.T) {
	x, _ := build(t, 2000, 1000)
	for _, values := range [][]string{{"0"}, {"5", "1", "5"}, {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"}} {
		var want []int
		holding := make([]int, 3)
		for place := 0; place < x.Len; place += 2 {
			if !slices.Contains(values, fmt.Sprint(place%13)) {
				continue
			}
			want = append(want, place)
			for i, holds := range []bool{true, place%7 == 3, place%300 == 26} {
				if holds {
					holding[i]++
				}
			}
		}
		places, err := x.Select(map[string][]string{"n": values, "even": {"true"}, "folder": {"."}})
		if err != nil || !slices.Equal(places, want) {
			t.Fatalf("%q: got %v, %v", values, places, err)
		}
		for i, word := range []string{"common", "topic3", "group26"} {
			s, err := x.search(t.Context(), terms.NewQuery(word, nil), places)
			if err != nil || s.holding[0] != holding[i] {
				t.Errorf("%q: %v hold %s, want %d (%v)", values, s.holding, word, holding[i], err)
			}
		}
	}
}

func TestEachChunkGetsTheCosineOfItsHeading(t *testing.T) {
	x, _ := build(t, 100, segmentSize)
	if x.Slots != 107 {
		t.Fatalf("%d slots for 100 chunks and 7 headings", x.Slots)
	}
	for _, places := range [][]int{nil, {3, 9, 10, 99}} {
		scope, err := x.Compare(places, func(slots []int) (numbers []float32, _ error) {
			for slot := range x.Slots {
				if slots == nil || slices.Contains(slots, slot) {
					numbers = append(numbers, float32(slot))
				}
			}
			return numbers, nil
		})
		if err != nil || len(scope.Headings) == 0 {
			t.Fatal(scope, err)
		}
		for i, own := range scope.Cosines {
			if heading, err := x.SlotText(int(scope.Headings[i])); err != nil || heading != chunkAt(int(own)).Title || places != nil && int(own) != places[i] {
				t.Errorf("chunk %v has the heading %q (%v)", own, heading, err)
			}
		}
	}
}
