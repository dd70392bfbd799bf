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
		t.ids = newIDSource(t.graph.inv.uniqueID(t.path()))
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

// assignIDs gives the messages in a write their ids, and whole lists their times.
func (w *write) assignIDs(source func() *idSource, now time.Time) {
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

// setAuthors makes author the author of the user messages in a write, which was made
// from given. Stored messages that are merely passed on keep theirs, and answers
// are the person's own. One that takes the place of a message in sent is an edit.
func (w *write) setAuthors(author string, given any, answers []string, sent []value.Message) {
	if w.field.Type.Kind != value.Messages {
		return
	}
	elements, isList := value.Elements(given)
	if !isList {
		elements = []any{given}
	}
	var passedOn map[string]bool
	for _, element := range elements {
		if m, ok := element.(value.Message); ok && m.ID != "" {
			setKey(&passedOn, m.ID, true)
		}
	}
	sign := func(m *value.Message) {
		if m.Role != value.RoleUser || passedOn[m.ID] || slices.Contains(answers, m.Content) {
			return
		}
		m.Author = author
		if m.ID == "" {
			return
		}
		switch at := indexOfMessage(sent, m.ID); {
		case at < 0:
		case sent[at].Content == m.Content:
			m.Author = sent[at].Author
		case sent[at].Author == "" || sent[at].Author == value.Edited:
			m.Author = value.Edited
		}
	}
	switch written := w.value.(type) {
	case []edit:
		for i := range written {
			sign(&written[i].message)
		}
	case []value.Message:
		messages := slices.Clone(written)
		for i := range messages {
			sign(&messages[i])
		}
		w.value = messages
	}
}
