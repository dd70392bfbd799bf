package index

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/rowfile"
)

// An index has a vector in each slot. The first slots are the places of the
// chunks, and after those each distinct heading has one.

// A headingList numbers the distinct headings from 1, as a Writer meets them.
type headingList struct {
	numbers map[Key]int
	ofChunk []byte // the number of each chunk's heading, or 0
	firsts  []byte // the place of each heading's first chunk
}

// splitTitle returns the headings above a chunk's own, and that one.
func splitTitle(title string) (above, heading string) {
	const separator = " > "
	if i := strings.LastIndex(title, separator); i >= 0 {
		return title[:i], title[i+len(separator):]
	}
	return "", title
}

func (h *headingList) add(heading string, place int) {
	number := 0
	if strings.TrimSpace(heading) != "" {
		key := KeyOf(heading)
		if number = h.numbers[key]; number == 0 {
			number = len(h.numbers) + 1
			h.numbers[key], h.firsts = number, binary.LittleEndian.AppendUint32(h.firsts, uint32(place))
		}
	}
	h.ofChunk = binary.LittleEndian.AppendUint32(h.ofChunk, uint32(number))
}

func numberAt(row []byte, i int) int { return int(binary.LittleEndian.Uint32(row[i*rowNumberSize:])) }

// SlotText returns the text of which a slot holds the vector.
func (k *Keywords) SlotText(slot int) (string, error) {
	if slot < k.Len {
		chunk, _, err := k.read(slot)
		return rank.ModelText(chunk), err
	}
	headings, err := k.headings()
	if err != nil || slot >= k.Slots {
		return "", rowfile.ErrDamaged
	}
	chunk, _, err := k.read(numberAt(headings, slot))
	_, heading := splitTitle(chunk.Title)
	return heading, err
}

// Keys returns the key of each slot.
func (k *Keywords) Keys(ctx context.Context) ([]Key, error) {
	keys := make([]Key, k.Slots)
	for slot := range keys {
		text, err := k.SlotText(slot)
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return nil, err
		}
		keys[slot] = KeyOf(text)
	}
	return keys, nil
}

// Compare returns the Scope of some places, or of all for nil. cosines compares
// the query with the vectors in some slots, which are in order, or in all for nil.
func (k *Keywords) Compare(places []int, cosines func(slots []int) ([]float32, error)) (Scope, error) {
	scope := Scope{Places: places}
	if k.Slots == k.Len {
		found, err := cosines(places)
		scope.Cosines, scope.Headings = found, found
		return scope, err
	}
	headings, err := k.headings()
	if err != nil {
		return scope, err
	}
	size, slots := k.Len, slices.Clone(places)
	if places != nil {
		for _, place := range places {
			if number := numberAt(headings, place); number > 0 {
				slots = append(slots, k.Len+number-1)
			}
		}
		slices.Sort(slots[len(places):])
		size, slots = len(places), slices.Compact(slots)
	}
	found, err := cosines(slots)
	if err != nil {
		return scope, err
	}
	scope.Cosines, scope.Headings = found[:size], slices.Clone(found[:size])
	for i := range size {
		place := i
		if places != nil {
			place = places[i]
		}
		if number := numberAt(headings, place); number > 0 {
			at := k.Len + number - 1
			if places != nil {
				at, _ = slices.BinarySearch(slots, at)
			}
			scope.Headings[i] = found[at]
		}
	}
	return scope, nil
}
