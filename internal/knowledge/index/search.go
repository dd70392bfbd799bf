package index

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/knowledge/rank"
	"github.com/graphrun/graphrun/internal/terms"
	"github.com/graphrun/graphrun/internal/vector"
)

// An Index is the two files together. It implements rank.Index.
type Index struct {
	Keywords *Keywords
	Vectors  *Vectors // nil without an embedding model
}

// Chunk implements rank.Index.
func (x Index) Chunk(_ context.Context, place int) (value.Document, error) {
	return x.Keywords.Chunk(place)
}

// Candidates implements rank.Index.
func (x Index) Candidates(ctx context.Context, query *terms.Query, near []float32, limit int) ([]rank.Candidate, error) {
	limit = min(limit, x.Keywords.Len)
	s := x.Keywords.searches.Get().(*search)
	defer x.Keywords.searches.Put(s)
	if err := s.start(ctx, query); err != nil {
		return nil, err
	}
	places := s.best(limit)

	var cosines []float32
	var unrelated float64
	if near != nil {
		var err error
		if cosines, err = x.Vectors.cosines(ctx, near); err != nil {
			return nil, err
		}
		places = append(places, highest(cosines, limit)...)
		unrelated = meanOfLowerHalf(cosines)
	}
	slices.Sort(places)
	places = slices.Compact(places)

	candidates := make([]rank.Candidate, len(places))
	for i, place := range places {
		candidates[i] = rank.Candidate{Place: int(place), Keywords: s.score(place)}
		if near != nil {
			candidates[i].Meaning = rank.Closeness(float64(cosines[place]), unrelated)
		}
	}
	return candidates, nil
}

// A search is the memory that one keyword query needs. It is used again and again.
type search struct {
	index   *Keywords
	lengths []byte
	scorer  *terms.Scorer
	all     []posting   // of every term, one list after another
	lists   [][]posting // of each term
	matches []terms.Match
	sums    []float32 // by place; zeros between queries
}

// start reads the postings of the query's terms.
func (s *search) start(ctx context.Context, query *terms.Query) (err error) {
	if s.lengths, err = s.index.lengths(); err != nil {
		return err
	}
	holding := make([]int, len(query.Terms()))
	s.all, s.lists = s.all[:0], s.lists[:0]
	for i, term := range query.Terms() {
		if err := ctx.Err(); err != nil {
			return err
		}
		before := len(s.all)
		if s.all, err = s.index.appendPostings(s.all, term); err != nil {
			return err
		}
		holding[i] = len(s.all) - before
	}
	rest := s.all
	for _, n := range holding {
		s.lists, rest = append(s.lists, rest[:n]), rest[n:]
	}
	s.scorer, s.matches = query.Scorer(s.index.Len, holding), make([]terms.Match, len(holding))
	return nil
}

func (s *search) relativeLength(place int32) float64 {
	return float64(binary.LittleEndian.Uint16(s.lengths[lengthsSize*int(place):])) * s.index.perAverageLength
}

// best returns the places with the highest BM25 scores, the earliest of equals.
func (s *search) best(limit int) []int32 {
	for i, list := range s.lists {
		weight := s.scorer.Weight(i)
		for _, p := range list {
			s.sums[p.place] += float32(weight * terms.Saturation(p.count(), s.relativeLength(p.place)))
		}
	}
	defer clear(s.sums)
	return highest(s.sums, limit)
}

// score returns the keyword score of a place. Places must come in rising order.
func (s *search) score(place int32) float64 {
	heading := float64(s.lengths[lengthsSize*int(place)+2])
	for i, list := range s.lists {
		at, found := slices.BinarySearchFunc(list, place, func(p posting, place int32) int { return int(p.place - place) })
		s.lists[i], s.matches[i] = list[at:], terms.Match{}
		if found {
			s.matches[i] = terms.Match{Count: list[at].count(), Title: float64(list[at].mark&inTitle) / heading}
		}
	}
	return s.scorer.Score(s.matches, s.relativeLength(place))
}

// highest returns the places of the highest scores, leaving out zeros.
func highest(scores []float32, limit int) []int32 {
	ranking := vector.NewRanking[int32](limit)
	for place, score := range scores {
		if score != 0 && ranking.Admits(score) {
			ranking.Add(score, int32(place))
		}
	}
	return ranking.Sorted()
}

// meanOfLowerHalf estimates it from an even sample. Of one cosine it is 0.
func meanOfLowerHalf(cosines []float32) float64 {
	const sampleSize = 512
	var sample []float32
	for i := 0; i < len(cosines); i += len(cosines)/sampleSize + 1 {
		sample = append(sample, cosines[i])
	}
	slices.Sort(sample)
	sample = sample[:len(sample)/2]
	var mean float64
	for _, cosine := range sample {
		mean += float64(cosine) / float64(len(sample))
	}
	return mean
}
