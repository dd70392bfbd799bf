package followup

import (
	"cmp"
	"context"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// These bound what is searched for, and what a model is shown.
const (
	maxTurns      = 6
	maxTurnLength = 500 // characters, of a message and of a reply
)

// A Turn is a message of the user's, and what came of it.
type Turn struct {
	Message string
	Reply   string   // the last, or the last that cites
	Sources []string // that the reply cites, best first
}

// Earlier returns the last few turns before the message input, oldest first.
func Earlier(messages []value.Message, input string) []Turn {
	for i := range slices.Backward(messages) {
		if messages[i].Role == value.RoleUser && messages[i].Content == input {
			messages = messages[:i]
			break
		}
	}
	var turns []Turn
	var turn Turn
	for i := len(messages) - 1; i >= 0 && len(turns) < maxTurns; i-- {
		switch m := &messages[i]; {
		case m.Role == value.RoleAssistant && turn.Sources == nil && (turn.Reply == "" || len(m.Sources) > 0):
			turn.Reply, turn.Sources = clip(m.Content), m.Sources
		case m.Role == value.RoleUser: // whatever its Author, which a subflow sets on the messages that it is passed
			turn.Message = clip(m.Content)
			turns, turn = append(turns, turn), Turn{}
		}
	}
	slices.Reverse(turns)
	return turns
}

// Fits reports whether a text is no longer than those of a Turn.
func Fits(text string) bool { return len(clip(text)) == len(text) }

func clip(text string) string {
	characters := 0
	for i := range text {
		if characters++; characters > maxTurnLength {
			return text[:i]
		}
	}
	return text
}

// A subject is what a conversation has come to be about.
type subject struct {
	question   string // the last message that named something
	aspect     class  // what was last asked about it
	isAnswered bool
	passage    value.Document // that answered
}

func (s *subject) text() string { return s.question + "\n" + s.passage.Title }

// subjectOf returns the subject after these turns, or nil. A message records only the
// files that it cites, so the passage is found by answering the last turn again.
func (s *searcher) subjectOf(ctx context.Context, turns []Turn) (*subject, error) {
	if len(turns) == 0 {
		return nil, nil
	}
	turn, before := turns[len(turns)-1], turns[:len(turns)-1]
	m, err := s.read(ctx, turn.Message)
	if err != nil {
		return nil, err
	}
	next := &subject{question: m.text, aspect: m.classes & aspects}
	var hits []value.Document
	if m.long || m.mayFollow() {
		var on *subject
		if hits, on, err = s.answer(ctx, m, before); err != nil {
			return nil, err
		}
		if on != nil && m.isBare() {
			next.question = on.question
		}
		if on != nil && m.fragment {
			next.aspect = cmp.Or(next.aspect, on.aspect)
		}
	}
	at := s.cited(hits, turn.Sources)
	if at < 0 && len(turn.Sources) > 0 && turn.Reply != "" { // the flow found its passage in another way
		byReply, err := s.search(ctx, turn.Reply)
		if err != nil {
			return nil, err
		}
		if at = s.cited(byReply, turn.Sources); at >= 0 {
			hits = byReply
		}
	}
	if next.isAnswered = s.answers(hits); next.isAnswered {
		next.passage = hits[max(at, 0)]
	} else if !m.asks || m.pointsBack() || len(m.own) == 0 {
		return s.subjectOf(ctx, before) // a remark, or a follow-up with no answer, leaves the subject as it was
	}
	return next, nil
}

// cited returns the place of the best hit that answers and is from the first source that has one, or -1.
func (s *searcher) cited(hits []value.Document, sources []string) int {
	for _, source := range sources {
		if at := slices.IndexFunc(hits, func(d value.Document) bool { return d.Source == source && d.Score >= s.threshold }); at >= 0 {
			return at
		}
	}
	return -1
}
