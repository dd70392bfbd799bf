package cli

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
)

// A speaker prints replies as they stream, one message at a time: while one is
// being printed, those of parallel nodes wait their turn.
type speaker struct {
	out     *stream
	whole   bool         // print a message only once it has ended
	queue   []*utterance // the first is being printed
	spoken  bool         // a message has been printed before
	midLine bool
}

type utterance struct {
	message, task string
	unprinted     strings.Builder
	begun, ended  bool
}

func (s *speaker) speaking() bool { return s != nil && len(s.queue) > 0 }

func (s *speaker) observe(e engine.Event) {
	switch e.Kind {
	case engine.EventToken:
		s.open(e.Message, e.Task).unprinted.WriteString(e.Text)
	case engine.EventMessage:
		s.open(e.Message, e.Task).ended = true
	case engine.EventQuestion:
		question := s.open(e.Question.ID, "")
		question.unprinted.WriteString(e.Question.Text)
		question.ended = true
	case engine.EventNodeEnd, engine.EventRetry:
		s.breakOff(e.Task)
	default:
		return
	}
	s.print()
}

func (s *speaker) open(message, task string) *utterance {
	i := slices.IndexFunc(s.queue, func(u *utterance) bool { return u.message == message && !u.ended })
	if i < 0 {
		i, s.queue = len(s.queue), append(s.queue, &utterance{message: message, task: task})
	}
	return s.queue[i]
}

// breakOff ends the messages that a task left unfinished. What the user has not
// seen of them is dropped.
func (s *speaker) breakOff(task string) {
	for _, u := range s.queue {
		if u.task == task && !u.ended {
			u.unprinted.Reset()
			u.ended = true
		}
	}
}

func (s *speaker) print() {
	for len(s.queue) > 0 {
		u := s.queue[0]
		if text := u.unprinted.String(); text != "" && (u.ended || !s.whole) {
			if !u.begun && s.spoken {
				text = "\n" + text
			}
			u.unprinted.Reset()
			u.begun, s.spoken, s.midLine = true, true, !strings.HasSuffix(text, "\n")
			s.out.printf("%s", s.out.safe(text))
		}
		if !u.ended {
			return
		}
		if s.midLine {
			s.out.printf("\n")
		}
		s.queue, s.midLine = s.queue[1:], false
	}
}

// recovers reports whether a run can go on after a model's stream has broken off.
func recovers(g *engine.Graph, seen map[*engine.Graph]bool) bool {
	if seen[g] {
		return false
	}
	seen[g] = true
	return slices.ContainsFunc(g.Nodes, func(n engine.Node) bool {
		return n.Attempts > 1 || n.OnError != "" || slices.ContainsFunc(n.Subflows, func(sub *engine.Graph) bool { return recovers(sub, seen) })
	})
}
