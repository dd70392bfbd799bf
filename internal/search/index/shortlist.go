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
	best, err := k.candidates(ctx, query, scope, max(size, minCandidates))
	if err != nil {
		return nil, err
	}
	best = slices.DeleteFunc(best, func(c candidate) bool { return !(c.score > 0 && c.score >= floor) })
	slices.SortStableFunc(best, func(a, b candidate) int { return cmp.Compare(b.key, a.key) })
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
	place      int
	key, score float64
}

// candidates scores the limit best chunks by BM25 and the limit nearest, in order of place.
func (k *Keywords) candidates(ctx context.Context, query searchapi.Query, scope Scope, limit int) ([]candidate, error) {
	analysed, limit := k.language.NewQuery(query.Text, query.Expand), min(limit, k.Len)
	s, err := k.search(ctx, analysed, scope.Places)
	if err != nil {
		return nil, err
	}
	places, err := s.best(limit)
	if err != nil {
		return nil, err
	}
	places = append(places, scope.nearest(limit)...)
	slices.Sort(places)
	places = slices.Compact(places)

	headingOrder := rank.Tuned.HeadingOrder
	if scope.Cosines != nil {
		headingOrder = rank.Tuned.HeadingStrength // a model matches the heading better
	}
	keys, strengths, err := s.byWords(places, analysed.Headings(query.Text), headingOrder)
	if err != nil {
		return nil, err
	}
	if scope.Cosines != nil {
		keys = scope.fuse(places, keys, strengths, analysed.Familiarity(s.holding))
	}
	candidates := make([]candidate, len(places))
	for i, score := range rank.Scores(keys, strengths) {
		candidates[i] = candidate{places[i], rank.Round(keys[i]), score}
	}
	return candidates, nil
}

// byWords returns a key that orders the places, and their strengths. Only the key
// depends on a chunk's length: being short makes half a match no better an answer.
// A heading counts only if it holds a term that is searched for, so "How do I" alone is nothing.
func (s *search) byWords(places []int, wording func(heading string) float64, headingOrder float64) (keys, strengths []float64, err error) {
	keys, strengths = make([]float64, len(places)), make([]float64, len(places))
	for i, place := range places {
		text, heading := s.score(place), 0.0
		if text > 0 && slices.ContainsFunc(s.matches, func(m terms.Match) bool { return m.Heading }) {
			chunk, err := s.Chunk(place)
			if err != nil {
				return nil, nil, err
			}
			_, own := splitTitle(chunk.Title)
			heading = wording(own)
		}
		keys[i], strengths[i] = text+headingOrder*heading, s.scorer.Strength(s.matches, 1)+rank.Tuned.HeadingStrength*heading
	}
	return keys, strengths, nil
}

// cosine returns that of the scope's i-th chunk. Of its text and its heading the
// nearer counts most, since many headings, such as "Overview", say nothing.
func (s Scope) cosine(i int) float32 {
	text, heading, share := s.Cosines[i], s.Headings[i], float32(rank.Tuned.NearerShare)
	return share*max(text, heading) + (1-share)*min(text, heading)
}

// nearest returns the places of the limit nearest chunks.
func (s Scope) nearest(limit int) []int {
	if s.Cosines == nil {
		return nil
	}
	ranking := vector.NewRanking[int](limit)
	for i := range s.Cosines {
		if cosine := s.cosine(i); ranking.Admits(cosine) {
			ranking.Add(cosine, s.place(i))
		}
	}
	return ranking.Sorted()
}

// fuse adds the meaning of each place to its strength by words, and returns the keys that order them by both.
//
// Any short message is somewhat like any heading, so a strength is on a scale that counts the headings in.
// The order is on that of the texts, and so is the model's best: one that cannot read them still matches headings.
func (s Scope) fuse(places []int, keys, strengths []float64, familiarity float64) []float64 {
	withHeadings := rank.NewScale(len(s.Cosines), s.cosine)
	ofTexts := rank.NewScale(len(s.Cosines), func(i int) float32 { return s.Cosines[i] })
	meanings, best := make([]float64, len(places)), 0.0
	for n, place := range places {
		i := s.index(place)
		cosine := s.cosine(i)
		if s.outdoes(i-1, i) || s.outdoes(i+1, i) {
			cosine = min(cosine, s.Cosines[i])
		}
		strengths[n] = rank.Strength(strengths[n], withHeadings.Meaning(cosine), familiarity)
		meanings[n], best = ofTexts.Meaning(cosine), max(best, ofTexts.Meaning(s.Cosines[i]))
	}
	return rank.Order(keys, meanings, best)
}

// outdoes reports whether the j-th chunk has the heading of the i-th, and is nearer.
// Then the heading counts for it alone, or one long answer would fill the hits.
func (s Scope) outdoes(j, i int) bool {
	return j >= 0 && j < len(s.Cosines) && s.Headings[j] == s.Headings[i] && s.Cosines[j] > s.Cosines[i]
}
