package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// An edit is one item of a write to an add_messages field.
type edit struct {
	message   value.Message // only its ID counts when it is removed
	remove    bool
	removeAll bool
	fresh     bool // its id was made for this write, so the field cannot hold it yet
}

func isEdits(v any) bool {
	_, is := v.([]edit)
	return is
}

func parseEdits(v any) ([]edit, error) {
	items, isList := value.Elements(v)
	if !isList {
		items = []any{v}
	}
	edits := make([]edit, 0, len(items))
	for i, item := range items {
		var err error
		if edits, err = appendEdits(edits, item); err != nil {
			if isList {
				err = fmt.Errorf("message %d: %w", i+1, err)
			}
			return nil, err
		}
	}
	return edits, nil
}

func appendEdits(edits []edit, item any) ([]edit, error) {
	entries, _ := item.(map[string]any)
	if all, ok := entries["remove_all"]; ok {
		if all != true || len(entries) > 1 {
			return nil, errors.New("to clear the messages, write {remove_all: true} and nothing else")
		}
		return append(edits, edit{removeAll: true}), nil
	}
	if target, ok := entries["remove"]; ok {
		ids, err := acceptElements(value.ListOf(value.Type{Kind: value.String}), target)
		if err != nil || len(entries) > 1 {
			return nil, errors.New("to remove messages, write {remove: ID} or {remove: [IDS]} and nothing else")
		}
		for _, id := range ids.([]any) {
			edits = append(edits, edit{message: value.Message{ID: id.(string)}, remove: true})
		}
		return edits, nil
	}
	message, err := value.ToMessage(item)
	return append(edits, edit{message: message}), err
}

// An editor applies edits to a conversation without copying it. Positions
// past the end of old are those of appended messages.
type editor struct {
	old      []value.Message
	cleared  bool
	appended []value.Message
	replaced map[int]value.Message
	removed  map[string]bool
	position map[string]int // of appended messages
	finder   messageFinder  // of old ones
}

// addMessages reduces writes to an add_messages field. atStart is the field as
// the step began: removing what an earlier node of the step removed is no error.
func (f *Field) addMessages(old, atStart any, writes []any, now time.Time) ([]Change, error) {
	e := editor{position: map[string]int{}}
	e.old, _ = old.([]value.Message)
	e.finder.messages = e.old
	var earlier messageFinder
	earlier.messages, _ = atStart.([]value.Message)
	for _, w := range writes {
		for _, ed := range w.([]edit) {
			if !e.apply(ed, now) && earlier.find(ed.message.ID) < 0 {
				return nil, fmt.Errorf("there is no message %q to remove", ed.message.ID)
			}
		}
	}
	return e.changes(f), nil
}

// apply reports false for the removal of an unknown message.
func (e *editor) apply(ed edit, now time.Time) bool {
	if ed.removeAll {
		*e = editor{cleared: true, position: map[string]int{}}
		return true
	}
	m := ed.message
	at := e.find(m.ID, ed.fresh)
	if ed.remove {
		if at >= 0 {
			setKey(&e.removed, m.ID, true)
		}
		return at >= 0
	}
	if m.CreatedAt.IsZero() {
		m.CreatedAt = now.UTC()
		if at >= 0 && at < len(e.old) {
			m.CreatedAt = e.old[at].CreatedAt
		}
	}
	if at >= 0 && at < len(e.old) {
		m.Shown = m.Shown || e.old[at].Shown && readsAlike(&m, &e.old[at])
	}
	delete(e.removed, m.ID)
	switch {
	case at < 0:
		e.position[m.ID] = len(e.old) + len(e.appended)
		e.appended = append(e.appended, m)
	case at < len(e.old):
		setKey(&e.replaced, at, m)
	default:
		e.appended[at-len(e.old)] = m
	}
	return true
}

func (e *editor) find(id string, fresh bool) int {
	if at, ok := e.position[id]; ok {
		return at
	}
	if fresh {
		return -1
	}
	return e.finder.find(id)
}

func (e *editor) changes(f *Field) []Change {
	var changes []Change
	if e.cleared {
		changes = f.change(OpSet, []value.Message{})
	}
	if len(e.replaced) > 0 {
		var replacements []value.Message
		for _, at := range slices.Sorted(maps.Keys(e.replaced)) {
			replacements = append(replacements, e.replaced[at])
		}
		changes = append(changes, f.change(OpReplace, replacements)...)
	}
	changes = append(changes, f.change(OpAppend, e.appended)...)
	if len(e.removed) > 0 {
		ids, _ := value.Elements(slices.Sorted(maps.Keys(e.removed)))
		changes = append(changes, f.change(OpRemove, ids)...)
	}
	return changes
}

// A messageFinder is indexOfMessage for one lookup or for thousands.
type messageFinder struct {
	messages []value.Message
	scans    int
	position map[string]int
}

func (f *messageFinder) find(id string) int {
	const scansBeforeIndexing = 8
	if f.scans++; f.scans <= scansBeforeIndexing {
		return indexOfMessage(f.messages, id)
	}
	if f.position == nil {
		f.position = make(map[string]int, len(f.messages))
		for i := range f.messages {
			f.position[f.messages[i].ID] = i
		}
	}
	if at, found := f.position[id]; found {
		return at
	}
	return -1
}

func indexOfMessage(messages []value.Message, id string) int {
	for i := len(messages) - 1; i >= 0; i-- {
		if messages[i].ID == id {
			return i
		}
	}
	return -1
}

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
	positions := sync.OnceValue(func() map[string]int {
		byID := make(map[string]int, len(sent))
		for i := range sent {
			byID[sent[i].ID] = i
		}
		return byID
	})
	sign := func(m *value.Message) {
		if m.Role != value.RoleUser || passedOn[m.ID] || slices.Contains(answers, m.Content) {
			return
		}
		m.Author = author
		if m.ID == "" {
			return
		}
		switch at, wasSent := positions()[m.ID]; {
		case !wasSent:
		case sent[at].Content == m.Content:
			m.Author = sent[at].Author
		case sent[at].Author == "" || sent[at].Author == value.Edited:
			m.Author = value.Edited
		}
	}
	w.eachMessage(sign)
}

// signOwn makes author the author of the other messages that its task has made, which its ids show.
func (w *write) signOwn(author, idPrefix string) {
	if w.field.Type.Kind != value.Messages || idPrefix == "" {
		return
	}
	w.eachMessage(func(m *value.Message) {
		if m.Role != value.RoleUser && m.Author == "" && strings.HasPrefix(m.ID, idPrefix) {
			m.Author = author
		}
	})
}

// eachMessage lets change alter the messages of a write.
func (w *write) eachMessage(change func(*value.Message)) {
	switch written := w.value.(type) {
	case []edit:
		for i := range written {
			change(&written[i].message)
		}
	case []value.Message:
		messages := slices.Clone(written)
		for i := range messages {
			change(&messages[i])
		}
		w.value = messages
	}
}
