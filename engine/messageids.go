package engine

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// NewMessageID returns an id that is the same whenever the step runs again.
func (t *Task) NewMessageID() string { return t.idSource().next() }

func (t *Task) idSource() *idSource {
	if t.ids.prefix == "" {
		t.ids = newIDSource(t.walk.inv.uniqueID(t.path()))
	}
	return &t.ids
}

// An idSource numbers the messages of one task or input.
type idSource struct {
	prefix string
	issued int
}

func newIDSource(unique string) idSource { return idSource{prefix: unique[:15]} }

func (s *idSource) next() string {
	s.issued++
	return s.prefix + strconv.Itoa(s.issued)
}

// stamp gives the messages in a write their ids, and whole lists their times.
func (w *write) stamp(source func() *idSource, now time.Time) {
	switch written := w.value.(type) {
	case []edit:
		ids := source()
		for i := range written {
			e := &written[i]
			if e.message.ID == "" && !e.remove && !e.removeAll {
				e.message.ID = ids.next()
			}
			e.fresh = !e.remove && strings.HasPrefix(e.message.ID, ids.prefix)
		}
	case []value.Message:
		messages := slices.Clone(written)
		for i := range messages {
			m := &messages[i]
			if m.ID == "" {
				m.ID = source().next()
			}
			if m.CreatedAt.IsZero() {
				m.CreatedAt = now.UTC()
			}
		}
		w.value = messages
	}
}
