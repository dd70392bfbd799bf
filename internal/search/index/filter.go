package index

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// Meta is indexed as terms that no text yields: one for each key, and one for
// each key with one of its values. A chunk's folders count as values of one key.

// metaTerm uses a strong hash, so that nobody can write a value that passes for another.
func metaTerm(keyAndValue ...string) terms.Term {
	var all wire.Writer
	all.Texts(keyAndValue)
	sum := sha256.Sum256(all)
	return terms.Term(binary.LittleEndian.Uint64(sum[:]))
}

func appendMetaTerms(list []terms.Term, source string, meta map[string]any) []terms.Term {
	for _, folder := range searchapi.Folders(source) {
		list = append(list, metaTerm(searchapi.FolderKey, folder))
	}
	for key, v := range meta {
		if key == searchapi.FolderKey { // a document cannot claim to be elsewhere
			continue
		}
		list = append(list, metaTerm(key))
		for _, text := range searchapi.MetaTexts(v) {
			list = append(list, metaTerm(key, text))
		}
	}
	return list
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
