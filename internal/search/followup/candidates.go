package followup

import (
	"math"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/rank"
)

const (
	// minRelated is the least relatedness of a passage that is on the subject. That of its own passage is 1.
	minRelated = 0.4
	// maxChapter is the most passages that a chapter may have, for all of it to be on one subject.
	maxChapter = minCandidates / 2
)

// candidates returns the passages on the subject, and the score with which the subject finds its best.
func (c choice) candidates(on *subject, near []value.Document) (list []candidate, confidence float64) {
	named, _ := splitWords(on.question + "\n" + heading(on.passage))
	rest := restOfChapter(on.passage, slices.Concat(near, c.alone))
	// A passage with no word of the subject's is near it only by its wording, or by a model's guess.
	isAstray := func(d value.Document) bool { return named.heldBy(rank.ModelText(d)) == 0 }
	add := func(d value.Document, related float64) {
		if related < minRelated || slices.ContainsFunc(list, func(other candidate) bool { return same(d, other.Document) }) {
			return
		}
		d.Score = 0
		if at := find(c.alone, d); at >= 0 {
			d.Score = c.alone[at].Score
		}
		list = append(list, candidate{Document: d, related: related, isAstray: isAstray(d) && !same(d, on.passage) && find(rest, d) < 0})
	}
	add(on.passage, 1)
	confidence = on.passage.Score

	for _, d := range near {
		confidence = max(confidence, d.Score)
		switch {
		case d.Score <= 0:
		case c.isBare() && isAstray(d): // the message cannot rule it out
		case d.Source == on.passage.Source:
			add(d, math.Sqrt(d.Score/near[0].Score)) // in one file, a little in common is enough
		default:
			add(d, d.Score/near[0].Score)
		}
	}
	for _, d := range rest {
		add(d, minRelated)
	}
	for _, d := range c.alone {
		if c.isHeadingOf(d, on) {
			add(d, minRelated)
		}
	}
	return list, confidence
}

// restOfChapter returns the hits under the same heading as a passage. It returns none if
// that heading is over many, or over all, since it is then the name of the collection.
func restOfChapter(passage value.Document, hits []value.Document) (rest []value.Document) {
	hasOthers := false
	for _, d := range hits {
		if d.Source != passage.Source || chapter(d) != chapter(passage) {
			hasOthers = true
		} else if len(rest) <= maxChapter && find(rest, d) < 0 {
			rest = append(rest, d)
		}
	}
	if chapter(passage) == "" || !hasOthers || len(rest) > maxChapter {
		return nil
	}
	return rest
}

// isHeadingOf reports a bare message that is whole after all, as "How much does it cost?" is in the
// pages of one product: a passage has it for its heading, and its title names no other subject.
func (c choice) isHeadingOf(d value.Document, on *subject) bool {
	if !c.isBare() || d.Score < c.threshold {
		return false
	}
	h := read(heading(d))
	own, _ := splitWords(d.Title)
	return h.isBare() && h.classes&aspects == c.classes&aspects && own.heldBy(on.text()) == 1
}

// chapter returns all of a passage's title but its last heading.
func chapter(d value.Document) string {
	const separator = " > "
	if at := strings.LastIndex(d.Title, separator); at >= 0 {
		return d.Title[:at+len(separator)]
	}
	return ""
}

// heading returns the last of the headings in a passage's title.
func heading(d value.Document) string { return d.Title[len(chapter(d)):] }

// same compares more than ids, which a plugged-in retriever may leave empty.
func same(a, b value.Document) bool {
	return a.ID == b.ID && a.Source == b.Source && a.Title == b.Title && a.Text == b.Text
}

func find(hits []value.Document, d value.Document) int {
	return slices.IndexFunc(hits, func(hit value.Document) bool { return same(hit, d) })
}
