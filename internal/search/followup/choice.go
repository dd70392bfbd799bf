package followup

import (
	"cmp"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/rank"
)

const (
	// minHeld is the share of a message's own words that a passage needs, to be scored by them.
	minHeld = 0.5
	// nearTie is the share of the best score within which the subject decides, for a message that does not point back.
	nearTie = 0.8

	// A passage counts this many times as much if it is about the aspect that is asked, or only states
	// it. Either is enough for one of the least relatedness to pass the subject's own passage.
	aboutAspect  = 1.7
	statesAspect = 1.5
)

// A choice picks the passages for one message.
type choice struct {
	message
	threshold float64
	alone     []value.Document // the hits for the message by itself
}

// best returns the passage that answers the message by itself, or nil. A bare message has none, whatever it finds.
func (c choice) best() *value.Document {
	if c.isBare() || len(c.alone) == 0 || c.alone[0].Score < c.threshold {
		return nil
	}
	return &c.alone[0]
}

// isSettled reports that no subject could change the best passage, so that none need be looked for.
func (c choice) isSettled() bool {
	best := c.best()
	switch {
	case !c.mayFollow():
		return true
	case best == nil:
		return !c.isBare() && !c.isPartial()
	}
	return !c.pointsBack() && !slices.ContainsFunc(c.alone[1:], func(d value.Document) bool { return c.rivals(d, *best, true) })
}

// rivals reports whether d matches the message as well as best does. This keeps a new subject from being dragged back.
func (c choice) rivals(d, best value.Document, byTitle bool) bool {
	asWell := func(part func(value.Document) string) bool { return c.own.heldBy(part(d)) >= c.own.heldBy(part(best)) }
	switch {
	case !c.pointsBack() && d.Score < nearTie*best.Score, !asWell(rank.ModelText):
		return false
	case !byTitle:
		return true
	}
	// "What about the gym?" may name a chapter, and the subject then picks its section.
	return asWell(func(d value.Document) string { return d.Title }) && (c.fragment || asWell(heading))
}

// A candidate is a passage on the subject. Its score is that for the message alone, until it is chosen.
type candidate struct {
	value.Document
	related  float64
	order    float64
	isAstray bool // nothing but its likeness to the question puts it on the subject
}

// choose returns the passages on the subject that answer the message, then its other hits.
// It returns nil if the message is best searched for alone. near has the hits for the subject.
func (c choice) choose(on *subject, near []value.Document) []value.Document {
	candidates, confidence := c.candidates(on, near)
	if best := c.best(); best != nil {
		// After a pronoun, a heading on another subject is no reason to leave this one.
		byTitle := c.classes&pronoun == 0 || slices.ContainsFunc(candidates, func(d candidate) bool { return same(d.Document, *best) })
		candidates = slices.DeleteFunc(candidates, func(d candidate) bool {
			return !c.rivals(d.Document, *best, byTitle) || !c.pointsBack() && c.asksLessFor(d.Document, *best, on)
		})
	}
	for i := range candidates {
		d := &candidates[i]
		d.Score = c.score(*d, confidence)
		d.order = d.Score * (1 + d.related) * c.aspectFactor(d.Document, on)
	}
	candidates = slices.DeleteFunc(candidates, func(d candidate) bool { return d.Score < c.threshold })
	if len(candidates) == 0 {
		return nil
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.order, a.order) })
	if best := c.best(); best != nil && !c.pointsBack() && same(candidates[0].Document, *best) &&
		!slices.ContainsFunc(c.alone[1:], func(d value.Document) bool { return heading(d) == heading(*best) && d.Title != best.Title }) {
		return nil // the subject has decided nothing
	}
	return c.merge(candidates)
}

// merge scores the candidates by their order, and adds the other hits for the message.
func (c choice) merge(candidates []candidate) (hits []value.Document) {
	first := candidates[0]
	for _, d := range candidates {
		d.Score = rank.Round(first.Score * d.order / first.order)
		hits = append(hits, d.Document)
	}
	for _, d := range c.alone {
		if !c.isBare() && find(hits[:len(candidates)], d) < 0 {
			d.Score = rank.Round(min(d.Score, first.Score/2)) // as if its relatedness were 0
			hits = append(hits, d)
		}
	}
	slices.SortStableFunc(hits, func(a, b value.Document) int { return cmp.Compare(b.Score, a.Score) })
	return hits
}

// score returns how well a passage on the subject answers. A question that leaves out its subject
// has few words to match, so it gets a part of the subject's score, but only as far as those are matched.
func (c choice) score(d candidate, confidence float64) float64 {
	if c.isBare() {
		return confidence
	}
	if d.isAstray || !c.isPartial() || c.best() != nil && !c.pointsBack() {
		return d.Score
	}
	score := max(d.Score, 2*d.Score*confidence/(d.Score+confidence)) // the harmonic mean stays near the lower of the two
	if held := c.own.heldBy(rank.ModelText(d.Document)); held >= minHeld {
		score = max(score, confidence*held)
	}
	return score
}

// asksLessFor reports whether the message says less of d's heading than of best's. The
// subject may supply the rest of a heading, but not of its own, which it would always complete.
func (c choice) asksLessFor(d, best value.Document, on *subject) bool {
	said := c.text
	if !same(d, on.passage) {
		said += "\n" + on.text()
	}
	share := func(d value.Document) float64 {
		own, _ := splitWords(heading(d))
		return own.heldBy(said) * min(own.weight(), 1)
	}
	return share(d) < share(best)
}

// aspectFactor favours a passage that speaks of what is asked. A message that names nothing
// moves to another section only for its heading, since a price in its text is that of something else.
func (c choice) aspectFactor(d value.Document, on *subject) float64 {
	aspect := c.classes & aspects
	if c.fragment {
		aspect = cmp.Or(aspect, on.aspect)
	}
	signs, isAsked := signsOf()[aspect]
	inText := isAsked && signs.inText.MatchString(d.Text)
	switch {
	case c.isHeadingOf(d, on), isAsked && signs.inHeading.MatchString(heading(d)), inText && d.Title == on.passage.Title:
		return aboutAspect
	case inText && len(c.own) > 0:
		return statesAspect
	}
	return 1
}
