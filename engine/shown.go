package engine

import (
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// A conversation also holds prompts, tool results and quiet replies. So each message that
// the person has sent or been shown is marked, and an end user is given no other.

func readsAlike(a, b *value.Message) bool { return a.Role == b.Role && a.Content == b.Content }

// noteShown marks such messages among the task's writes, whether those come before or after.
func (t *Task) noteShown(messages ...value.Message) {
	t.shown = append(t.shown, messages...)
	for i := range t.writes {
		t.writes[i].markShown(messages)
	}
}

func (w *write) markShown(shown []value.Message) {
	if len(shown) > 0 && w.field.Type.Kind == value.Messages {
		w.eachMessage(func(m *value.Message) {
			m.Shown = m.Shown || slices.ContainsFunc(shown, func(s value.Message) bool { return readsAlike(m, &s) })
		})
	}
}

// markSent marks an input's message. The operator may put others before it, such as examples, which stay hidden.
func (in *incoming) markSent(conversation string, byEndUser bool) {
	for i := range in.writes {
		switch w := &in.writes[i]; {
		case w.field.Name != conversation || w.overwrite:
		case byEndUser:
			w.eachMessage(func(m *value.Message) { m.Shown = true })
		case in.hasText:
			w.markShown([]value.Message{{Role: value.RoleUser, Content: in.text}})
		}
	}
}

// keepShown returns v, in which the messages that old holds unchanged are still marked. One that has been through JSON is not.
func keepShown(v, old any) any {
	messages, _ := v.([]value.Message)
	before, _ := old.([]value.Message)
	if len(messages) == 0 || len(before) == 0 {
		return v
	}
	byID := make(map[string]*value.Message, len(before))
	for i := range before {
		byID[before[i].ID] = &before[i]
	}
	messages = slices.Clone(messages)
	for i := range messages {
		m, was := &messages[i], byID[messages[i].ID]
		m.Shown = m.Shown || was != nil && was.Shown && readsAlike(m, was)
	}
	return messages
}
