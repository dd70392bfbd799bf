package terms

import "math"

// BM25's usual constants.
const (
	k1 = 1.2
	b  = 0.75
)

// These were fitted to the evaluations in package knowledge.
const (
	lightWeight   = 0.3 // of a word that says little, and of a pair with a particle
	lightMissing  = 0.1 // of that weight, if the word is missing
	pairWeight    = 1.5
	bridgeWeight  = 0.3 // of a missing pair that only joins two pairs that were found
	unpairedShare = 0.5 // of a character found without the neighbour that the query gave it
	titleBoost    = 2.0 // added to the weight of terms that make up a whole title

	smoothingTexts  = 4    // assumed texts without any term, so that a word in two texts of three is not yet common
	minUnseenWeight = 0.25 // the share of its weight that a term keeps if no text holds it
	unseenHalfway   = 100  // the number of texts at which that share is halfway to 1

	missingCost     = 3.9 // of a missing term, over the query's words to the power of missingExponent
	missingExponent = 0.7
	minWords        = 2
	wordsPerTerm    = 0.33 // for characters and pairs

	bm25Share     = 0.3 // of a score, that depends on how often terms occur
	questionShare = 0.9 // of a score, that ignores the remarks around a question
)

// A Match says how a text holds one of a query's terms. The zero value: not at all.
type Match struct {
	Count float64 // how often; a share below 1 may stand for a neighbouring text
	Title float64 // if it is in the title, 1 over the number of terms there
}

// A Scorer scores texts against one query within one collection. It is not
// safe for concurrent use.
type Scorer struct {
	query   *Query
	weights []float64
	matches []Match // scratch: the matches, with those of synonyms
	paired  []bool  // scratch: characters that lie in a pair that is held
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
	s := &Scorer{q, make([]float64, size), make([]Match, size), make([]bool, size)}
	for i, p := range q.parts {
		df := float64(holding[i])
		w := math.Log(1 + (n+smoothingTexts-df+0.5)/(df+0.5))
		if df == 0 {
			w *= minUnseenWeight + (1-minUnseenWeight)*n/(n+unseenHalfway)
		}
		if p.kind == pair {
			w *= pairWeight
		}
		if p.role != content {
			w *= lightWeight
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
	return count * (k1 + 1) / (count + k1*(1-b+b*relativeLength))
}

// Score returns how well a text answers the query, in 0..1 and with the same
// meaning from query to query. matches[i] is about Terms()[i].
//
// BM25 orders texts well, but its size says nothing. So the score is coverage,
// the weighted share of the query that the text holds, and BM25's saturation
// only moves it a little, to order texts that hold the same. A missing term
// costs more in a short query, where it is likely the topic, than in a long one,
// where it is likely a paraphrase. A question that stands among other remarks
// is also scored alone, and the better score counts.
func (s *Scorer) Score(matches []Match, relativeLength float64) float64 {
	s.applySynonyms(matches)
	whole := s.coverage(s.query.own, relativeLength)
	score := whole
	for _, question := range s.query.questions {
		score = max(score, questionShare*s.coverage(question, relativeLength)+(1-questionShare)*whole)
	}
	return score
}

// applySynonyms fills s.matches and s.paired for one text.
func (s *Scorer) applySynonyms(matches []Match) {
	copy(s.matches, matches)
	for _, syn := range s.query.synonyms {
		count, title := math.Inf(1), 0.0
		for _, i := range syn.terms {
			count, title = min(count, matches[i].Count), title+matches[i].Title/float64(len(syn.replaces))
		}
		if syn.loss > 0 {
			count, title = min(count, 1-syn.loss), 0
		}
		for _, i := range syn.replaces {
			if count > 0 {
				s.matches[i] = Match{max(s.matches[i].Count, count), max(s.matches[i].Title, title)}
			}
		}
	}
	clear(s.paired)
	for i, p := range s.query.parts {
		for _, c := range p.characters {
			s.paired[c] = s.paired[c] || s.matches[i].Count > 0
		}
	}
}

// coverage scores the terms at places.
func (s *Scorer) coverage(places []int, relativeLength float64) float64 {
	var title, words float64
	for _, i := range places {
		title += s.matches[i].Title
		words += s.query.parts[i].words()
	}
	var found, score, missing float64
	for _, i := range places {
		w, m, p := s.weights[i], s.matches[i], &s.query.parts[i]
		if m.Title > 0 {
			w *= 1 + titleBoost*min(title, 1)
			m.Count += titleBoost * min(title, 1)
		}
		share := min(m.Count, 1)
		switch {
		case p.inPair && !s.paired[i]:
			share *= unpairedShare
		case share == 0 && p.role == filler:
			continue // most such pairs are no word
		case share == 0 && p.role == light:
			w *= lightMissing
		case share == 0 && len(p.characters) == 2 && s.paired[p.characters[0]] && s.paired[p.characters[1]]:
			w *= bridgeWeight
		}
		found += w * share
		missing += w * (1 - share)
		if share > 0 {
			score += w * share * (1 - bm25Share + bm25Share*Saturation(m.Count, relativeLength)/(k1+1))
		}
	}
	if found == 0 {
		return 0
	}
	return score / (found + missing*missingCost/math.Pow(max(words, minWords), missingExponent))
}

// words returns how many content words a term counts as.
func (p *part) words() float64 {
	switch {
	case p.role != content:
		return 0
	case p.kind == word:
		return 1
	}
	return wordsPerTerm
}
