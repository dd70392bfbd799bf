package engine

import "github.com/graphrun/graphrun/engine/value"

// An occasion is what a question in a subflow was asked about. A subflow is
// replayed, and after a retry or an edit it may come to the question with
// another draft, say. A yes to the first draft must not send the second.
//
// The thread's own state changes under a question only by a deliberate edit, so
// a question there has the zero occasion.
type occasion struct {
	shown string // a digest of the question, and of what the subflows said before it
	state string // a digest too; if only shown differs, the flow was merely reworded
}

func (t *Task) occasion(question string) occasion {
	if !t.walk.isSubflow() {
		return occasion{}
	}
	return occasion{hexDigest(t.walk.shown, question), hexDigest(string(value.Encode(nil, t.state)), t.Input())}
}

func (o occasion) asValue() any {
	if o == (occasion{}) {
		return nil
	}
	return []any{o.shown, o.state}
}

func (o occasion) outdates(e *entry) bool {
	earlier, _ := e.response.Value.([]any)
	return len(earlier) == 2 && earlier[0] != o.shown && earlier[1] != o.state
}

// questionKey returns the journal key of the task's next question. One that
// outdates another has a key, and so an id, of its own.
func (t *Task) questionKey(o occasion) string {
	journal := t.walk.inv.journal
	first := t.key("question")
	anew := digest(first, o.shown)
	if journal.get(anew) != nil {
		return anew
	}
	e := journal.get(first)
	if e == nil || !o.outdates(e) {
		return first
	}
	if e.question.stage == answered && !t.walk.inv.replayOnly {
		t.emit(Event{Kind: EventNotice, Text: t.name() + " asks again, because what it asks about has changed since the answer"})
	}
	return anew
}
