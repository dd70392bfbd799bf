package memory

import (
	"math"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/terms"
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
	fusionPower  = 1.4  // higher, and the better of the two counts for more
)

// scores returns a score in 0..1 for each record. cosines is nil without a model.
func (c *collection) scores(query Query, cosines []float64) []float64 {
	analysed := terms.NewQuery(query.Text, query.Expand)
	scores := c.keywordScores(analysed, query.Text)
	if cosines != nil {
		for i, meaning := range c.meanings(cosines) {
			k, m := math.Pow(scores[i], fusionPower), math.Pow(meaning, fusionPower)
			scores[i] = math.Pow(k+m-k*m, 1/fusionPower)
		}
	}
	hints := newCues(query.Text, analysed)
	for i, v := range c.all {
		if scores[i] > 0 && v.isTurn() {
			scores[i] *= hints.promise(c, i)
		}
	}
	return scores
}

// A tally is how often each of a query's terms occurs, a row for each text.
type tally struct {
	width  int
	counts []float32
}

func newTally(rows, width int) tally { return tally{width, make([]float32, rows*width)} }

func (t tally) row(i int) []float32 { return t.counts[i*t.width:][:t.width] }

// evidence is where a query's terms occur in a collection.
type evidence struct {
	own, threads tally
	dated        [][]bool // by record: the terms that name its date, or nil
	holding      []int    // by term: how many records hold it
}

func (c *collection) gather(wanted []terms.Term, text string) *evidence {
	e := &evidence{
		own: newTally(len(c.all), len(wanted)), threads: newTally(c.threadCount(), len(wanted)),
		dated: make([][]bool, len(c.all)), holding: make([]int, len(wanted)),
	}
	dates, sought := newCalendar(text, wanted), newSieve(wanted)
	for i, v := range c.all {
		if v.isTurn() {
			e.dated[i] = dates.named(v.created)
		}
		own, thread := e.own.row(i), e.threads.row(c.threads[i])
		sought.count(v.terms, own)
		for t := range own {
			thread[t] += own[t]
			if own[t] > 0 || (e.dated[i] != nil && e.dated[i][t]) {
				e.holding[t]++
			}
		}
	}
	return e
}

func (c *collection) keywordScores(query *terms.Query, text string) []float64 {
	e := c.gather(query.Terms(), text)
	scorer := query.Scorer(len(c.all), e.holding)
	scores, matches := make([]float64, len(c.all)), make([]terms.Match, len(e.holding))
	for i, v := range c.all {
		switch {
		case !c.match(e, i, matches):
		case v.isTurn():
			scores[i] = scorer.Score(matches, 1) // a longer turn has more to tell
		default:
			scores[i] = scorer.Score(matches, c.relativeLength(i))
		}
	}
	return scores
}

// match fills in how record i holds each term, and reports whether it has more
// to show than its thread.
func (c *collection) match(e *evidence, i int, matches []terms.Match) (found bool) {
	var (
		lenders [len(lent)][]float32
		shares  = lent
	)
	for n := range lenders {
		if j := i + n - reach; j != i && c.together(i, j) {
			lenders[n] = e.own.row(j)
		}
	}
	if lenders[reach-1] != nil && (strings.Contains(c.all[i-1].text, "?") || strings.Contains(c.all[i-1].text, "？")) {
		shares[reach-1] = lentByQuestion
	}
	thread, dated := e.threads.row(c.threads[i]), e.dated[i]
	for t, own := range e.own.row(i) {
		count, lacking := float64(own), 1.0
		if dated != nil && dated[t] {
			count++
		}
		if elsewhere := float64(thread[t] - own); elsewhere > 0 {
			for n := range lenders {
				if lenders[n] != nil && lenders[n][t] > 0 {
					lacking, found = lacking*(1-shares[n]), true
				}
			}
			lacking *= 1 - lentByThread*elsewhere/(elsewhere+1)
		}
		matches[t].Count, found = count+1-lacking, found || count > 0
	}
	return found
}

func (c *collection) meanings(cosines []float64) []float64 {
	near, closest := closeness(cosines), make([]float64, c.threadCount())
	for i, thread := range c.threads {
		closest[thread] = max(closest[thread], near[i])
	}
	meanings := slices.Clone(near)
	for i, v := range c.all {
		if !v.isTurn() {
			continue
		}
		sum := near[i] + meaningThread*closest[c.threads[i]]
		if c.together(i, i-1) {
			sum += meaningBefore * near[i-1]
		}
		if c.together(i, i+1) {
			sum += meaningAfter * near[i+1]
		}
		meanings[i] = meaningWorth * sum / (1 + meaningBefore + meaningAfter + meaningThread)
	}
	return meanings
}

// closeness puts cosines on a scale that models share, since some give unrelated
// texts 0.0 and others 0.7: it is the share of the way from unrelated to 1.
// Unrelated is the mean of the farther half, and of one imagined record at 0,
// without which a user's only fact could never be found.
func closeness(cosines []float64) []float64 {
	farther := slices.Sorted(slices.Values(cosines))[:len(cosines)/2]
	var unrelated float64
	for _, cosine := range farther {
		unrelated += max(cosine, 0) / float64(len(farther)+1)
	}
	near := make([]float64, len(cosines))
	for i, cosine := range cosines {
		near[i] = max(0, min(1, (cosine-unrelated)/(1-unrelated)))
	}
	return near
}
