package memory

import (
	"slices"

	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// A fact is scored like a passage of knowledge. A turn seldom says all that it
// is about: the topic was named a moment before, and "when" is its date. So a
// turn also holds, in part, the terms and the meaning of its neighbours and its
// thread, and the words of its date. Cues then lower the turns that are unlikely
// to hold an answer.
//
// The numbers were fitted to the LoCoMo evaluation in cmd/graphrun.

// reach is how many turns on each side lend their terms.
const reach = 2

// lent is the share of a term that a turn gets from each neighbour, the earliest first.
var lent = [2*reach + 1]float64{0.45, 0.5, 0, 0.3, 0.2}

const (
	lentByQuestion = 0.75 // in place of lent, by a question to its answer
	lentByThread   = 0.3  // at most, by a thread that is full of the term

	// The meaning of a turn is a weighted mean; its own has the weight 1.
	meaningBefore = 0.2
	meaningAfter  = 0.4
	meaningThread = 0.4 // of the thread's closest turn

	meaningWorth = 0.75 // of a turn's meaning beside its keywords

	relatedRecords = 0.75 // for rank.NewScale: memory is all about one person, so more of it bears on a query
	turnPower      = 1.4  // for rank.Fuse: in a turn, agreement of keywords and meaning counts more than in a fact
)

// scores returns a score in 0..1 for each record. cosines is nil without a model.
func (c *collection) scores(cosines []float32) []float64 {
	scores := c.keywordScores()
	if cosines != nil {
		for i, meaning := range c.meanings(cosines) {
			if c.all[i].turn {
				scores[i] = rank.Fuse(scores[i], meaning, turnPower)
			} else {
				scores[i] = rank.Fuse(scores[i], meaning, rank.FusePower)
			}
		}
	}
	for i, e := range c.all {
		if e.turn {
			scores[i] *= c.promise(i)
		}
	}
	return scores
}

// holds returns how often e itself holds a term, in its text or its date.
func (e *entry) holds(term int) int {
	if e.signs.dated != nil && e.signs.dated[term] {
		return int(e.counts[term]) + 1
	}
	return int(e.counts[term])
}

func (c *collection) keywordScores() []float64 {
	width := len(c.query.Terms())
	holding := make([]int, width)
	for _, e := range c.all {
		for t := range holding {
			holding[t] += min(e.holds(t), 1)
		}
	}
	scorer, scores := c.query.Scorer(len(c.all), holding), make([]float64, len(c.all))
	inThread, matches := make([]int, width), make([]terms.Match, width)
	for i, e := range c.all {
		if c.beside(i, -1) == nil {
			sumCounts(inThread, c.threads[e.thread])
		}
		switch {
		case !c.match(i, inThread, matches):
		case e.turn:
			scores[i] = scorer.Score(matches, 1) // a longer turn has more to tell
		default:
			scores[i] = scorer.Score(matches, c.relativeLength(e))
		}
	}
	return scores
}

func sumCounts(sums []int, thread []*entry) {
	clear(sums)
	for _, e := range thread {
		for t, count := range e.counts {
			sums[t] += int(count)
		}
	}
}

// match fills in how entry i holds each term, and reports whether it has more
// to show than its thread.
func (c *collection) match(i int, inThread []int, matches []terms.Match) (found bool) {
	var lenders [len(lent)]*entry
	for n := range lenders {
		lenders[n] = c.beside(i, n-reach)
	}
	e, shares := c.all[i], lent
	if before := lenders[reach-1]; before != nil && before.signs.asks {
		shares[reach-1] = lentByQuestion
	}
	for t := range matches {
		own, lacking := e.holds(t), 1.0
		if elsewhere := float64(inThread[t] - int(e.counts[t])); elsewhere > 0 {
			for n, lender := range &lenders {
				if lender != nil && lender.counts[t] > 0 {
					lacking, found = lacking*(1-shares[n]), true
				}
			}
			lacking *= 1 - lentByThread*elsewhere/(elsewhere+1)
		}
		matches[t].Count, found = float64(own)+1-lacking, found || own > 0
	}
	return found
}

func (c *collection) meanings(cosines []float32) []float64 {
	near, closest := closeness(cosines), make([]float64, len(c.threads))
	for i, e := range c.all {
		closest[e.thread] = max(closest[e.thread], near[i])
	}
	meanings := slices.Clone(near)
	for i, e := range c.all {
		if !e.turn {
			continue
		}
		sum := near[i] + meaningThread*closest[e.thread]
		if c.beside(i, -1) != nil {
			sum += meaningBefore * near[i-1]
		}
		if c.beside(i, 1) != nil {
			sum += meaningAfter * near[i+1]
		}
		meanings[i] = meaningWorth * sum / (1 + meaningBefore + meaningAfter + meaningThread)
	}
	return meanings
}

// closeness puts cosines on rank's scale. A few records may all be about the
// query, so one more is assumed, half as near as the farthest. Otherwise the
// farthest of two facts could never be found.
func closeness(cosines []float32) []float64 {
	sample := cosines
	if n := len(cosines); n > 1 && n <= rank.MinRelated {
		sample = append(slices.Clone(cosines), slices.Min(cosines)/2)
	}
	scale, near := rank.NewScale(sample, relatedRecords), make([]float64, len(cosines))
	for i, cosine := range cosines {
		near[i] = scale.Meaning(cosine)
	}
	return near
}
