package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/storage/vector"
)

// minCandidates is how many of the best chunks by BM25, and of the nearest, are scored at least.
const minCandidates = 50

// A Scope is the chunks that one search may return, and how near each is to its query.
type Scope struct {
	Places []int // in order; nil for all

	// The query's cosine with each of those chunks, and with each one's heading alone. For
	// a chunk with no heading, the two are the same. Both are nil without a model.
	Cosines, Headings []float32
}

// place returns the place of the scope's i-th chunk.
func (s Scope) place(i int) int {
	if s.Places == nil {
		return i
	}
	return s.Places[i]
}

// index is the reverse of place.
func (s Scope) index(place int) int {
	if s.Places != nil {
		place, _ = slices.BinarySearch(s.Places, place)
	}
	return place
}

// Shortlist returns the hits for rank.Finish to choose from, best first.
func (k *Keywords) Shortlist(ctx context.Context, query searchapi.Query, scope Scope) ([]value.Document, error) {
	size, floor := rank.Wanted(query)
	best, err := k.candidates(ctx, k.language.NewQuery(query.Text, query.Expand), scope, max(size, minCandidates))
	if err != nil {
		return nil, err
	}
	best = slices.DeleteFunc(best, func(c candidate) bool { return !(c.score > 0 && c.score >= floor) })
	slices.SortStableFunc(best, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	hits := make([]value.Document, min(size, len(best)))
	for i := range hits {
		if hits[i], err = k.Chunk(best[i].place); err != nil {
			return nil, err
		}
		hits[i].Score = best[i].score
	}
	return hits, nil
}

type candidate struct {
	place int
	score float64
}

// candidates scores the limit best chunks by BM25 and the limit nearest, in order of place.
func (k *Keywords) candidates(ctx context.Context, query *terms.Query, scope Scope, limit int) ([]candidate, error) {
	cosines := scope.Cosines
	limit = min(limit, k.Len)
	s, err := k.search(ctx, query, scope.Places)
	if err != nil {
		return nil, err
	}
	places, err := s.best(limit)
	if err != nil {
		return nil, err
	}

	var scale rank.Scale
	if cosines != nil {
		nearest := vector.NewRanking[int](limit)
		addScores(nearest, cosines, 0)
		for _, i := range nearest.Sorted() {
			places = append(places, scope.place(i))
		}
		scale = rank.NewScale(cosines, rank.RelatedChunks).WithFamiliarity(query.Familiarity(s.holding))
	}
	slices.Sort(places)
	places = slices.Compact(places)

	candidates := make([]candidate, len(places))
	for i, place := range places {
		score := s.score(place)
		if cosines != nil {
			score = rank.Fuse(score, scale.Meaning(cosines[scope.index(place)]), rank.FusePower)
		}
		candidates[i] = candidate{place, rank.Round(score)}
	}
	return candidates, nil
}
