package service

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
)

// A ReplyMerger makes one text of a run's messages and questions. One message
// streams at a time. Those that parallel nodes begin meanwhile follow it whole.
type ReplyMerger struct {
	Write func(text string, first bool) // first is set for a message's first piece
	End   func(cutShort error)          // follows a message's last piece; the error is nil if it was whole
	Whole bool                          // write every message only once it has ended

	queue []*reply // the first is being written
}

type reply struct {
	message, task string
	unwritten     strings.Builder
	whole         bool
	begun, ended  bool
	cutShort      error
}

// errCutShort ends a message whose node stopped without finishing it, and without an error.
var errCutShort = errors.New("the node did not finish it")

// Busy reports whether a message is under way.
func (m *ReplyMerger) Busy() bool { return m != nil && len(m.queue) > 0 }

// Observe takes the run's next event.
func (m *ReplyMerger) Observe(e engine.Event) {
	switch e.Kind {
	case engine.EventToken:
		m.open(e.Message, e.Task).unwritten.WriteString(e.Text)
	case engine.EventMessage:
		m.open(e.Message, e.Task).end(e.Text)
	case engine.EventQuestion:
		m.open(e.Question.ID, "").end(e.Question.Text)
	case engine.EventNodeEnd, engine.EventRetry:
		for _, r := range m.queue {
			if r.task == e.Task && !r.ended {
				r.unwritten.Reset() // what nobody has seen of it is dropped
				r.ended, r.cutShort = true, cmp.Or(e.Err, errCutShort)
			}
		}
	}
	m.flush()
}

func (m *ReplyMerger) open(message, task string) *reply {
	i := slices.IndexFunc(m.queue, func(r *reply) bool { return r.message == message && !r.ended })
	if i < 0 {
		i, m.queue = len(m.queue), append(m.queue, &reply{message: message, task: task, whole: m.Whole || m.Busy()})
	}
	return m.queue[i]
}

func (r *reply) end(text string) {
	if r.ended = true; !r.begun {
		r.unwritten.Reset()
		r.unwritten.WriteString(text)
	}
}

func (m *ReplyMerger) flush() {
	for m.Busy() {
		r := m.queue[0]
		if text := r.unwritten.String(); text != "" && (r.ended || !r.whole) {
			r.unwritten.Reset()
			m.Write(text, !r.begun)
			r.begun = true
		}
		if !r.ended {
			return
		}
		if m.queue = m.queue[1:]; r.begun {
			m.End(r.cutShort)
		}
	}
}
