package index

import (
	"context"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/graphrun/graphrun/internal/search/rowfile"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/storage/vector"
)

// A search is one keyword query under way. It weighs terms and lengths by the
// chunks that it may return, so their scores do not depend on the others.
type search struct {
	*Keywords
	places           []int // nil for all
	lengths          []byte
	perAverageLength float64
	holding          []int // by term
	scorer           *terms.Scorer
	lists            [][]postings // by segment and term
	matches          []terms.Match
}

// search reads the postings of the query's terms, among some places or all for nil.
func (k *Keywords) search(ctx context.Context, query *terms.Query, places []int) (s *search, err error) {
	s = &search{Keywords: k, places: places, holding: make([]int, len(query.Terms())), matches: make([]terms.Match, len(query.Terms()))}
	if s.lengths, err = k.lengths(); err != nil {
		return nil, err
	}
	s.lists = make([][]postings, len(k.segments))
	for at, segment := range k.segments {
		s.lists[at] = make([]postings, len(s.holding))
		within := s.placesIn(at)
		if places != nil && len(within) == 0 {
			continue
		}
		for i, term := range query.Terms() {
			list, err := k.lookUp(segment, term)
			if err != nil {
				return nil, err
			}
			if places != nil {
				list = list.among(within, segment.firstPlace)
			}
			s.lists[at][i] = list
			s.holding[i] += list.len()
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	chunks, length := k.Len, k.length
	if places != nil {
		chunks, length = len(places), 0
		for _, place := range places {
			length += s.lengthOf(place)
		}
	}
	s.perAverageLength, s.scorer = float64(chunks)/float64(max(length, 1)), query.Scorer(chunks, s.holding)
	return s, nil
}

// end returns the place after a segment's last.
func (k *Keywords) end(segment int) int {
	if segment+1 < len(k.segments) {
		return k.segments[segment+1].firstPlace
	}
	return k.Len
}

// placesIn returns those of s.places that are in a segment.
func (s *search) placesIn(segment int) []int {
	return s.places[sort.SearchInts(s.places, s.segments[segment].firstPlace):sort.SearchInts(s.places, s.end(segment))]
}

func (s *search) lengthOf(place int) int {
	return int(binary.LittleEndian.Uint16(s.lengths[lengthsSize*place:]))
}

func (s *search) relativeLength(place int) float64 {
	return float64(s.lengthOf(place)) * s.perAverageLength
}

// best returns the places with the highest BM25 scores, the earliest of equals.
func (s *search) best(limit int) ([]int, error) {
	ranking := vector.NewRanking[int](limit)
	buffer := s.sums.Get().(*[]float32)
	defer s.sums.Put(buffer)
	for at, segment := range s.segments {
		size, within := s.end(at)-segment.firstPlace, s.placesIn(at)
		sums := slices.Grow((*buffer)[:0], size)[:size]
		*buffer = sums
		if s.places == nil {
			clear(sums)
		}
		for _, place := range within {
			sums[place-segment.firstPlace] = 0
		}
		for term, list := range s.lists[at] {
			weight := s.scorer.Weight(term)
			for i := range list.len() {
				place := list.place(i)
				if place >= size {
					return nil, rowfile.ErrDamaged
				}
				sums[place] += float32(weight * terms.Saturation(list.count(i), s.relativeLength(segment.firstPlace+place)))
			}
		}
		if s.places == nil {
			addScores(ranking, sums, segment.firstPlace)
		}
		for _, place := range within {
			addScores(ranking, sums[place-segment.firstPlace:][:1], place)
		}
	}
	return ranking.Sorted(), nil
}

// score returns the strength of a place by its terms, and leaves them in s.matches.
func (s *search) score(place int) float64 {
	at := s.segmentOf(place)
	within := place - s.segments[at].firstPlace
	for term, list := range s.lists[at] {
		s.matches[term] = terms.Match{}
		if i, found := sort.Find(list.len(), func(i int) int { return within - list.place(i) }); found {
			s.matches[term] = terms.Match{Count: list.count(i), Heading: list.inTitle(i)}
		}
	}
	return s.scorer.Strength(s.matches, s.relativeLength(place))
}

// addScores ranks the places from first on by their scores, leaving out zeros.
func addScores(ranking *vector.Ranking[int], scores []float32, first int) {
	for i, score := range scores {
		if ranking.Admits(score) && score != 0 {
			ranking.Add(score, first+i)
		}
	}
}
