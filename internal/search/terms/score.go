package terms

import (
	"math"
	"slices"

	"github.com/graphrun/graphrun/internal/search/rank"
)

const (
	b              = 0.75 // BM25's usual weight of a text's length
	smoothingTexts = 4    // assumed texts without any term, so that a word in two texts of three is not yet common
	manyTexts      = 100  // the number of texts at which a term that none holds has regained half of its lost weight
	questionShare  = 0.9  // of a strength, that ignores the remarks around a question
)

// A Match says how a text holds one of a query's terms. The zero value: not at all.
type Match struct {
	Count   float64 // how often; a share below 1 may stand for a neighbouring text
	Heading bool    // whether its heading does
}

// A Scorer scores texts against one query within one collection. It is not
// safe for concurrent use.
type Scorer struct {
	query   *Query
	weights []float64
	counts  []float64 // scratch: those of one text, with its synonyms
}

// Familiarity returns the share of the query's words and characters that some
// text holds, where holding[i] texts hold Terms()[i].
func (q *Query) Familiarity(holding []int) float64 {
	var known, all float64
	for _, i := range q.own {
		if q.parts[i].kind != pair {
			known += float64(min(holding[i], 1))
			all++
		}
	}
	return known / max(all, 1)
}

// Scorer weighs the query's terms for a collection of that many texts, of which
// holding[i] hold Terms()[i].
//
// A term that no text holds is the best sign that the answer is not there, but
// only if there are many texts: most ordinary words are absent from a small FAQ.
func (q *Query) Scorer(texts int, holding []int) *Scorer {
	size, n := len(q.terms), float64(texts)
	s := &Scorer{q, make([]float64, size), make([]float64, size)}
	for i, p := range q.parts {
		df := float64(holding[i])
		w := math.Log(1 + (n+smoothingTexts-df+0.5)/(df+0.5))
		if df == 0 {
			w *= (n + rank.Tuned.UnseenWeight*manyTexts) / (n + manyTexts)
		}
		if p.role != content {
			w *= rank.Tuned.LightWeight
		}
		s.weights[i] = w
	}
	return s
}

// Weight returns the weight of Terms()[i], in the main its inverse document
// frequency. A text's BM25 score is the sum of Weight times Saturation.
func (s *Scorer) Weight(i int) float64 { return s.weights[i] }

// Saturation is BM25's value for a term that occurs count times in a text whose
// length is relativeLength times the average. It is 1 for 1 and 1.
func Saturation(count, relativeLength float64) float64 {
	k1 := rank.Tuned.Saturation
	return count * (k1 + 1) / (count + k1*(1-b+b*relativeLength))
}

// Strength returns how well a text answers the query, on package rank's scale.
// matches[i] is about Terms()[i].
//
// BM25 orders texts well, but its size says nothing. So it is divided by that of
// a text which holds each term once. A question that stands among other remarks
// is also scored alone, and the better strength counts.
func (s *Scorer) Strength(matches []Match, relativeLength float64) float64 {
	s.count(matches)
	whole := s.coverage(s.query.own, relativeLength)
	strength := whole
	for _, question := range s.query.questions {
		strength = max(strength, questionShare*s.coverage(question, relativeLength)+(1-questionShare)*whole)
	}
	return strength
}

// count fills s.counts for one text.
func (s *Scorer) count(matches []Match) {
	for i, m := range matches {
		s.counts[i] = m.Count
	}
	for _, syn := range s.query.synonyms {
		count := math.Inf(1)
		for _, i := range syn.terms {
			count = min(count, matches[i].Count)
		}
		if syn.loss > 0 {
			count = min(count, 1-syn.loss)
		}
		for _, i := range syn.replaces {
			s.counts[i] = max(s.counts[i], count)
		}
	}
}

// coverage scores the terms at places. A word that says little is hardly missed
// in a text that holds one that says more.
func (s *Scorer) coverage(places []int, relativeLength float64) float64 {
	var found, all, missingLight float64
	lightCost := 1.0
	for _, i := range places {
		switch weight, role := s.weights[i], s.query.parts[i].role; {
		case s.counts[i] > 0:
			found, all = found+weight*Saturation(s.counts[i], relativeLength), all+weight
			if role == content {
				lightCost = rank.Tuned.LightMissing
			}
		case role == content:
			all += weight
		case role == light: // and not a pair with a particle, since most of those are no word
			missingLight += weight
		}
	}
	if found == 0 {
		return 0
	}
	return found / (all + lightCost*missingLight) * s.query.gain(places)
}

// gain grows with the number of words at places. A word that a short query
// misses is likely its topic, and one that a long query misses a paraphrase.
func (q *Query) gain(places []int) float64 {
	words := 0.0
	for _, i := range places {
		if p := &q.parts[i]; p.role == content && p.kind == word {
			words++
		} else if p.role == content {
			words += rank.Tuned.WordsPerTerm
		}
	}
	return rank.Tuned.WordsGain * math.Cbrt(max(words, rank.Tuned.MinWords))
}

// Headings returns a function for the strength of a heading alone,
// given the text of q. That is the share of their words that the two have in
// common (Dice's coefficient). Stop words count here, since they tell "Who is at
// risk?" from "What is the risk?".
func (q *Query) Headings(text string) func(heading string) float64 {
	a, known := Analyzer{Language: q.language}, map[string]float64{}
	own, weight := a.distinct(text), q.gain(q.own)
	return func(heading string) float64 {
		strength, ok := known[heading]
		if !ok {
			words, shared := a.distinct(heading), 0
			for _, term := range words {
				_, searched := q.places[term] // a synonym too
				if _, said := slices.BinarySearch(own, term); said || searched {
					shared++
				}
			}
			strength = weight * 2 * float64(min(shared, len(own))) / float64(max(len(own)+len(words), 1))
			known[heading] = strength
		}
		return strength
	}
}

// distinct returns the sorted terms of text, with its stop words.
func (a *Analyzer) distinct(text string) []Term {
	list := make([]Term, 0, 16)
	a.scan(text, func(t token) {
		if t.kind != variant {
			list = append(list, t.term)
		}
	})
	slices.Sort(list)
	return slices.Compact(list)
}
