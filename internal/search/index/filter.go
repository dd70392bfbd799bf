package index

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/storage/codec"
)

// Meta is indexed as terms that no text yields: one for each key, and one for
// each key with one of its values. A chunk's folders count as values of one key.

// metaTerm uses a strong hash, so that nobody can write a value that passes for another.
func metaTerm(keyAndValue ...string) terms.Term {
	all := make([]byte, 0, 128)
	for _, text := range keyAndValue {
		all = append(binary.AppendUvarint(all, uint64(len(text))), text...)
	}
	sum := sha256.Sum256(all)
	return terms.Term(binary.LittleEndian.Uint64(sum[:]))
}

// A metaEncoder keeps its last results, since the chunks of a file share their folders, and mostly their meta.
type metaEncoder struct {
	source        string
	encoded, next []byte
	terms         []terms.Term // of the folders, and then of the meta
	folders       int
}

// take sets encoded and terms for a chunk.
func (m *metaEncoder) take(source string, meta map[string]any) {
	if m.next = m.next[:0]; len(meta) > 0 {
		m.next = codec.Encode(m.next, meta)
	}
	if source != m.source {
		m.source, m.terms = source, m.terms[:0]
		for _, folder := range searchapi.Folders(source) {
			m.terms = append(m.terms, metaTerm(searchapi.FolderKey, folder))
		}
		m.folders = len(m.terms)
	} else if bytes.Equal(m.next, m.encoded) {
		return
	}
	m.encoded, m.next, m.terms = m.next, m.encoded, m.terms[:m.folders]
	for key, v := range meta {
		if key == searchapi.FolderKey { // a document cannot claim to be elsewhere
			continue
		}
		m.terms = append(m.terms, metaTerm(key))
		for _, text := range searchapi.MetaTexts(v) {
			m.terms = append(m.terms, metaTerm(key, text))
		}
	}
}

// HasKey reports whether the meta of any chunk has a key.
func (k *Keywords) HasKey(key string) (bool, error) {
	for _, segment := range k.segments {
		if list, err := k.lookUp(segment, metaTerm(key)); err != nil || list.len() > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// Select returns, in order, the places of the chunks that match a searchapi.Query's Where.
func (k *Keywords) Select(where map[string][]string) (places []int, err error) {
	first := true
	for key, values := range where {
		holding, err := k.holdingAny(key, values)
		if err != nil {
			return nil, err
		}
		if !first {
			holding = slices.DeleteFunc(holding, func(place int) bool {
				_, found := slices.BinarySearch(places, place)
				return !found
			})
		}
		places, first = holding, false
	}
	return places, nil
}

func (k *Keywords) holdingAny(key string, values []string) (places []int, err error) {
	for _, text := range values {
		term := metaTerm(key, text)
		for _, segment := range k.segments {
			list, err := k.lookUp(segment, term)
			if err != nil {
				return nil, err
			}
			places = slices.Grow(places, list.len())
			for i := range list.len() {
				places = append(places, segment.firstPlace+list.place(i))
			}
		}
	}
	if len(values) > 1 {
		slices.Sort(places)
		places = slices.Compact(places)
	}
	if len(places) > 0 && places[len(places)-1] >= k.Len {
		return nil, rowfile.ErrDamaged
	}
	return places, nil
}

// among keeps the postings of some places, which are in order. The segment starts at first.
func (p postings) among(places []int, first int) postings {
	kept := p[:0]
	for len(places) > 0 && p.len() > 0 {
		switch held, wanted := first+p.place(0), places[0]; {
		case held < wanted:
			p = p[postingSize*gallop(p.len(), func(i int) bool { return first+p.place(i) >= wanted }):]
		case held > wanted:
			places = places[gallop(len(places), func(i int) bool { return places[i] >= held }):]
		default:
			kept, p, places = append(kept, p[:postingSize]...), p[postingSize:], places[1:]
		}
	}
	return kept
}

// gallop is sort.Search for an answer that is above 0, and likely near it.
func gallop(n int, reached func(int) bool) int {
	end := 1
	for end < n && !reached(end) {
		end *= 2
	}
	start := end/2 + 1
	return start + sort.Search(min(end, n)-start, func(i int) bool { return reached(start + i) })
}
