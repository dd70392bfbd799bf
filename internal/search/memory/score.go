package memory

import (
	"slices"

	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// A fact is scored like a passage of knowledge. A turn seldom says all that it
// is about: the topic was named a moment before, and "when" is its date. So a
// turn also gets a share of the terms and the meaning of its neighbours and its
// thread, and the words of its date. Hints then lower the turns that are unlikely
// to hold an answer.
//
// The numbers were fitted to the LoCoMo evaluation in cmd/graphrun.

// neighbourRange is how many turns on each side share their terms.
const neighbourRange = 2

// neighbourWeights is the share of a term that a turn gets from each neighbour, the earliest first.
var neighbourWeights = [2*neighbourRange + 1]float64{0.45, 0.5, 0, 0.3, 0.2}

const (
	questionWeight = 0.75 // in place of that, from a question to its answer
	threadWeight   = 0.3  // at most, from a thread that holds the term many times

	// The meaning of a turn is a weighted mean; its own has the weight 1.
	meaningBefore = 0.2
	meaningAfter  = 0.4
	meaningThread = 0.4 // of the thread's closest turn

	turnMeaningWeight = 0.75 // of a turn's meaning, against 1 for its keywords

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
			scores[i] *= c.answerLikelihood(i)
		}
	}
	return scores
}

// termCount returns how often e itself holds a term, in its text or its date.
func (e *entry) termCount(term int) int {
	if e.features.dated != nil && e.features.dated[term] {
		return int(e.counts[term]) + 1
	}
	return int(e.counts[term])
}

func (c *collection) keywordScores() []float64 {
	width := len(c.query.Terms())
	holding := make([]int, width)
	for _, e := range c.all {
		for t := range holding {
			holding[t] += min(e.termCount(t), 1)
		}
	}
	scorer, scores := c.query.Scorer(len(c.all), holding), make([]float64, len(c.all))
	inThread, matches := make([]int, width), make([]terms.Match, width)
	for i, e := range c.all {
		if c.neighbour(i, -1) == nil {
			sumCounts(inThread, c.threads[e.thread])
		}
		switch {
		case !c.match(i, inThread, matches):
		case e.turn:
			scores[i] = scorer.Score(matches, 1) // no length penalty: a longer turn says more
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

// match fills in how entry i holds each term, and reports whether it or a
// neighbour holds any. The thread alone is not enough.
func (c *collection) match(i int, inThread []int, matches []terms.Match) (found bool) {
	var neighbours [len(neighbourWeights)]*entry
	for n := range neighbours {
		neighbours[n] = c.neighbour(i, n-neighbourRange)
	}
	e, shares := c.all[i], neighbourWeights
	if before := neighbours[neighbourRange-1]; before != nil && before.features.hasQuestion {
		shares[neighbourRange-1] = questionWeight
	}
	for t := range matches {
		own, lacking := e.termCount(t), 1.0
		if elsewhere := float64(inThread[t] - int(e.counts[t])); elsewhere > 0 {
			for n, neighbour := range &neighbours {
				if neighbour != nil && neighbour.counts[t] > 0 {
					lacking, found = lacking*(1-shares[n]), true
				}
			}
			lacking *= 1 - threadWeight*elsewhere/(elsewhere+1)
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
		if c.neighbour(i, -1) != nil {
			sum += meaningBefore * near[i-1]
		}
		if c.neighbour(i, 1) != nil {
			sum += meaningAfter * near[i+1]
		}
		meanings[i] = turnMeaningWeight * sum / (1 + meaningBefore + meaningAfter + meaningThread)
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
