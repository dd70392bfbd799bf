package codec

import (
	"bytes"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// The kinds of patch, each with what follows its byte.
// These numbers are the stored format.
const (
	patchWhole  byte = iota // the value
	patchSame               // nothing
	patchText               // spans of the old text, and the text between them
	patchList               // spans of the old list, and the elements between them as a text patch of those left out
	patchEdit               // the keys that a map loses, and a patch for each that changes
	patchSelect             // no keys, and a patch for each key of the new map
)

// WorthSearching keeps the cost of a diff in proportion to the new value: an old one that is far longer is not searched.
func WorthSearching(oldLength, newLength int) bool { return oldLength <= 16*newLength }

// Diff returns a patch that makes v from old, or "" if it finds nothing that the two have in
// common. copies is about how many bytes a Patcher must copy for it, whatever it may reuse.
func Diff(old, v any) (patch Patch, copies int) {
	var d differ
	d.diff(old, v)
	return Patch(d.Writer), d.copies
}

type differ struct {
	wire.Writer
	copies      int
	left, right []byte // for comparing scalars
}

// diff appends a patch and returns its kind. For patchWhole it leaves the writing to its caller.
func (d *differ) diff(old, v any) byte {
	switch v := v.(type) {
	case string:
		if old, ok := old.(string); ok && WorthSearching(len(old), len(v)) {
			return d.text(old, v)
		}
	case map[string]any:
		if old, ok := old.(map[string]any); ok {
			return d.entries(old, v)
		}
	case []any:
		return diffList(d, old, v, encode)
	case []value.Message:
		return diffList(d, old, v, encodeMessage)
	case []value.Document:
		return diffList(d, old, v, encodeDocument)
	case []value.Memory:
		return diffList(d, old, v, encodeMemory)
	default:
		if d.left, d.right = Encode(d.left[:0], old), Encode(d.right[:0], v); bytes.Equal(d.left, d.right) {
			return d.begin(patchSame)
		}
	}
	return patchWhole
}

func (d *differ) begin(kind byte) byte {
	d.Byte(kind)
	return kind
}

func (d *differ) text(old, text string) byte {
	if old == text {
		return d.begin(patchSame)
	}
	spans := disjoint(matches(old, text), text)
	if spans == nil {
		return patchWhole
	}
	if !keepsAll(spans, len(old)) {
		d.copies += len(text)
	}
	d.begin(patchText)
	d.splice(spans, text)
	return patchText
}

func (d *differ) splice(spans []span, text string) {
	d.spans(spans)
	var fresh []byte
	covered := 0
	for _, s := range spans {
		fresh, covered = append(fresh, text[covered:s.at]...), s.end()
	}
	d.Bytes(append(fresh, text[covered:]...))
}

func (d *differ) spans(spans []span) {
	covered := 0
	wire.WriteList(&d.Writer, spans, func(w *wire.Writer, s span) {
		w.Int(s.at - covered)
		w.Int(s.from)
		w.Int(s.n)
		covered = s.end()
	})
}

func (d *differ) entries(old, entries map[string]any) byte {
	start, kept := len(d.Writer), 0
	for key := range entries {
		if _, had := old[key]; had {
			kept++
		}
	}
	kind, removed := patchSelect, []string(nil)
	if len(old) <= 2*kept {
		kind = patchEdit
		removed = slices.DeleteFunc(slices.Collect(maps.Keys(old)), func(key string) bool { _, has := entries[key]; return has })
		slices.Sort(removed)
	} else if kept == 0 {
		return patchWhole
	}
	d.begin(kind)
	d.Texts(removed)
	changed := kind == patchSelect || len(removed) > 0
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		mark := len(d.Writer)
		d.Bool(true)
		d.Text(key)
		entryKind := patchWhole
		if before, had := old[key]; had {
			entryKind = d.diff(before, entries[key])
		}
		switch {
		case entryKind == patchWhole:
			d.begin(patchWhole)
			encode(&d.Writer, entries[key])
		case entryKind == patchSame && kind == patchEdit:
			d.Writer = d.Writer[:mark]
		}
		changed = changed || entryKind != patchSame
	}
	if d.Bool(false); !changed {
		d.Writer = d.Writer[:start]
		return d.begin(patchSame)
	}
	return kind
}

// decodingCost is about how many times longer it takes to encode and decode bytes than to copy them.
const decodingCost = 8

// diffList compares the stored forms, so that no field of a record can be overlooked.
func diffList[T any](d *differ, before any, list []T, write func(*wire.Writer, T)) byte {
	old, ok := before.([]T)
	if !ok || !WorthSearching(len(old), len(list)) {
		return patchWhole
	}
	from, to := layOut(old, write), layOut(list, write)
	if from.text == to.text {
		return d.begin(patchSame)
	}
	spans := wholeElements(matches(from.text, to.text), from.starts, to.starts)
	fresh := string(Encode(nil, outside(list, spans, func(s span) int { return s.at })))

	// An element that was edited has much in common with one that is gone.
	edited := disjoint(matches(leftOut(old, spans), fresh), fresh)
	if lengthOf(edited) < len(fresh)/2 {
		edited = nil // not worth the time that it takes to apply
	}
	if spans == nil && edited == nil {
		return patchWhole
	}
	if !keepsEnd(spans, len(old)) {
		d.copies += len(to.text)
	}
	if edited != nil {
		d.copies += decodingCost * len(fresh)
	}
	d.begin(patchList)
	d.spans(spans)
	d.splice(edited, fresh)
	return patchList
}

// A layout is the stored forms of a list's elements, end to end.
type layout struct {
	text   string
	starts []int // of each element, and then the end of the last
}

func layOut[T any](list []T, write func(*wire.Writer, T)) layout {
	w := wire.Scratch()
	defer w.Release()
	starts := make([]int, 1, len(list)+1)
	for _, element := range list {
		write(w, element)
		starts = append(starts, len(*w))
	}
	return layout{string(*w), starts}
}

// wholeElements turns spans of bytes into spans of the elements that they hold whole.
func wholeElements(matched []span, oldStarts, starts []int) (spans []span) {
	covered := 0
	for _, m := range matched {
		at, _ := slices.BinarySearch(starts, max(m.at, starts[covered]))
		end, _ := slices.BinarySearch(starts, m.end()+1)
		// Equal bytes from the start of an element in both lists are equal elements.
		if from, aligned := slices.BinarySearch(oldStarts, starts[at]-m.at+m.from); aligned && at < end-1 {
			spans, covered = append(spans, span{at, from, end - 1 - at}), end-1
		}
	}
	return spans
}

// leftOut returns the stored form of the elements of old that are in no span.
func leftOut[T any](old []T, spans []span) string {
	spans = slices.SortedFunc(slices.Values(spans), func(a, b span) int { return a.from - b.from })
	return string(Encode(nil, outside(old, spans, func(s span) int { return s.from })))
}

// outside returns the elements that are in none of the spans, which are in order of their starts.
func outside[T any](list []T, spans []span, start func(span) int) (rest []T) {
	covered := 0
	for _, s := range spans {
		rest, covered = append(rest, list[covered:max(covered, start(s))]...), max(covered, start(s)+s.n)
	}
	return append(rest, list[covered:]...)
}
