// Package followup searches for a message that is not whole, such as "How long
// does that take?", with the subject of its conversation. It needs no model.
//
// The message and the subject are searched for apart, and never as one text, in
// which the subject's words would find a passage whatever the message said. The
// subject only chooses among the passages that match the message.
package followup

import (
	"context"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

const (
	// usualMinScore is the score from which a passage is taken to answer, unless the query asks for less.
	usualMinScore = 0.4
	// minCandidates is how many passages each search gives to choose from, at least.
	minCandidates = 20
)

// MayFollow reports whether [Search] could find anything but what the text finds alone.
func MayFollow(text string) bool {
	m := read(text)
	return m.mayFollow() || m.isAssent()
}

// Search returns the passages for query.Text, which was said after the earlier turns.
// Every search that it makes has the query's filter and synonyms.
func Search(ctx context.Context, retriever searchapi.Retriever, query searchapi.Query, earlier []Turn) ([]value.Document, error) {
	size, floor := rank.Wanted(query)
	s := searcher{retriever: retriever, probe: query, threshold: usualMinScore, found: map[string][]value.Document{}}
	s.probe.TopK, s.probe.MinScore, s.probe.Reranker = max(size, minCandidates), 0, nil
	if floor > 0 {
		s.threshold = min(s.threshold, floor)
	}
	m, err := s.read(ctx, query.Text)
	if err != nil {
		return nil, err
	}
	hits, on, err := s.answer(ctx, m, earlier)
	if err != nil {
		return nil, err
	}
	if on != nil && query.Reranker != nil {
		// A reranker needs the whole question. The subject in it must not lift a passage that the message did not match.
		query.Text = on.question + "\n" + query.Text
		hits = slices.DeleteFunc(hits, func(d value.Document) bool { return d.Score < s.threshold })
	}
	return rank.Finish(ctx, query, append([]value.Document{}, hits[:min(len(hits), size)]...))
}

// A searcher makes the searches for one message.
type searcher struct {
	retriever searchapi.Retriever
	probe     searchapi.Query // all but the text of each search
	threshold float64
	found     map[string][]value.Document // by text
}

// search returns hits that the caller must not change.
func (s *searcher) search(ctx context.Context, text string) ([]value.Document, error) {
	if hits, ok := s.found[text]; ok {
		return hits, nil
	}
	query := s.probe
	query.Text = text
	hits, err := s.retriever.Retrieve(ctx, query)
	s.found[text] = hits
	return hits, err
}

func (s *searcher) answers(hits []value.Document) bool {
	return len(hits) > 0 && hits[0].Score >= s.threshold
}

// answer returns the passages for a message, best first, and the subject if that chose them.
func (s *searcher) answer(ctx context.Context, m message, earlier []Turn) (hits []value.Document, on *subject, err error) {
	if m.isAssent() {
		return nil, nil, nil
	}
	c := choice{message: m, threshold: s.threshold}
	if c.alone, err = s.search(ctx, m.text); err != nil || c.isSettled() {
		return c.alone, nil, err
	}
	if on, err = s.subjectOf(ctx, earlier); err != nil {
		return nil, nil, err
	}
	if on != nil && on.isAnswered {
		near, err := s.search(ctx, on.text())
		if err != nil {
			return nil, nil, err
		}
		if hits = c.choose(on, near); hits != nil {
			return hits, on, nil
		}
	}
	if on != nil && m.isBare() {
		return nil, nil, nil // it asks more about what the documents do not cover
	}
	return c.alone, nil, nil
}
