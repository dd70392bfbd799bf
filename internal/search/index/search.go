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

// A search is one keyword query under way.
type search struct {
	*Keywords
	lengths []byte
	holding []int // by term
	scorer  *terms.Scorer
	lists   [][]postings // by segment and term
	matches []terms.Match
}

// search reads the postings of the query's terms.
func (k *Keywords) search(ctx context.Context, query *terms.Query, _ []int) (*search, error) {
	lengths, err := k.lengths()
	if err != nil {
		return nil, err
	}
	holding, lists := make([]int, len(query.Terms())), make([][]postings, len(k.segments))
	for at, segment := range k.segments {
		lists[at] = make([]postings, len(holding))
		for i, term := range query.Terms() {
			if lists[at][i], err = k.lookUp(segment, term); err != nil {
				return nil, err
			}
			holding[i] += lists[at][i].len()
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return &search{k, lengths, holding, query.Scorer(k.Len, holding), lists, make([]terms.Match, len(holding))}, nil
}

func (s *search) relativeLength(place int) float64 {
	return float64(binary.LittleEndian.Uint16(s.lengths[lengthsSize*place:])) * s.perAverageLength
}

// best returns the places with the highest BM25 scores, the earliest of equals.
func (s *search) best(limit int) ([]int, error) {
	ranking := vector.NewRanking[int](limit)
	buffer := s.sums.Get().(*[]float32)
	defer s.sums.Put(buffer)
	for at, segment := range s.segments {
		size := s.Len - segment.firstPlace
		if at+1 < len(s.segments) {
			size = s.segments[at+1].firstPlace - segment.firstPlace
		}
		sums := slices.Grow((*buffer)[:0], size)[:size]
		*buffer = sums
		clear(sums)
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
		addScores(ranking, sums, segment.firstPlace)
	}
	return ranking.Sorted(), nil
}

// score returns the keyword score of a place.
func (s *search) score(place int) float64 {
	at := s.segmentOf(place)
	within := place - s.segments[at].firstPlace
	for term, list := range s.lists[at] {
		s.matches[term] = terms.Match{}
		if i, found := sort.Find(list.len(), func(i int) int { return within - list.place(i) }); found {
			s.matches[term].Count = list.count(i)
			if list.inTitle(i) {
				s.matches[term].Title = 1 / float64(s.lengths[lengthsSize*place+2])
			}
		}
	}
	return s.scorer.Score(s.matches, s.relativeLength(place))
}

// addScores ranks the places from first on by their scores, leaving out zeros.
func addScores(ranking *vector.Ranking[int], scores []float32, first int) {
	for i, score := range scores {
		if ranking.Admits(score) && score != 0 {
			ranking.Add(score, first+i)
		}
	}
}
