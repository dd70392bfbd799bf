package terms

import "math"

// BM25's usual constants.
const (
	k1 = 1.2
	b  = 0.75
)

var (
	lightWeight    = 0.3
	pairWeight     = 1.0
	particleWeight = 0.3
	unseenDoubt    = 20.0
	titleBoost     = 1.0
	questionShare  = 0.9
	bm25Share      = 0.3
)

// A Match says how a text holds one of a query's terms. The zero value: not at all.
type Match struct {
	Count float64 // how often; a share below 1 may stand for a neighbouring text
	Title bool    // whether its title does
}

// A Scorer scores texts against one query within one collection. It is not
// safe for concurrent use.
type Scorer struct {
	query   *Query
	weights []float64
	said    []int   // the places of the terms that the query itself holds
	held    []Match // scratch
}

// Scorer weighs the query's terms for a collection of that many texts, of which
// holding[i] hold Terms()[i].
func (q *Query) Scorer(texts int, holding []int) *Scorer {
	s := &Scorer{query: q, weights: make([]float64, len(q.terms)), held: make([]Match, len(q.terms))}
	n := float64(texts)
	for i, p := range q.parts {
		df := float64(holding[i])
		w := math.Log(1 + (n-df+0.5)/(df+0.5))
		if df == 0 {
			w *= n / (n + unseenDoubt)
		}
		if p.kind == pair {
			w *= pairWeight
		}
		switch p.role {
		case light:
			w *= lightWeight
		case filler:
			w *= particleWeight
		}
		s.weights[i] = w
		if p.said {
			s.said = append(s.said, i)
		}
	}
	return s
}

// Weight returns the weight of Terms()[i]: its inverse document frequency, or
// less for a word that says little. A text's BM25 score is the sum of Weight
// times Saturation over the terms.
func (s *Scorer) Weight(i int) float64 { return s.weights[i] }

// Saturation is BM25's worth of a term that occurs count times in a text whose
// length is relativeLength times the average. It is 1 for 1 and 1.
func Saturation(count, relativeLength float64) float64 {
	return count * (k1 + 1) / (count + k1*(1-b+b*relativeLength))
}

// Score returns how well a text answers the query, in 0..1 and with the same
// meaning from query to query. matches[i] is about Terms()[i].
func (s *Scorer) Score(matches []Match, relativeLength float64) float64 {
	held := s.withSynonyms(matches)
	score := s.cover(s.said, held, relativeLength)
	for _, question := range s.query.questions {
		alone := s.cover(question, held, relativeLength)
		score = max(score, questionShare*alone+(1-questionShare)*score)
	}
	return score
}

func (s *Scorer) withSynonyms(matches []Match) []Match {
	copy(s.held, matches)
	for _, syn := range s.query.synonyms {
		weakest := matches[syn.terms[0]]
		for _, i := range syn.terms {
			weakest = Match{min(weakest.Count, matches[i].Count), weakest.Title && matches[i].Title}
		}
		for _, i := range syn.replaces {
			s.held[i] = Match{max(s.held[i].Count, weakest.Count), s.held[i].Title || weakest.Title}
		}
	}
	return s.held
}

func (s *Scorer) cover(places []int, held []Match, relativeLength float64) float64 {
	var found, all float64
	for _, i := range places {
		w, m := s.weights[i], held[i]
		if m.Title {
			w *= 1 + titleBoost
		}
		if m.Count > 0 {
			found += w * ((1-bm25Share)*min(m.Count, 1) + bm25Share*Saturation(m.Count, relativeLength)/(k1+1))
		} else if s.query.parts[i].role == filler {
			continue
		}
		all += w
	}
	if all == 0 {
		return 0
	}
	return found / all
}
