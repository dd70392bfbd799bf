package engine

import (
	"hash/fnv"
	"strconv"
)

// A course sums up how a subflow has come to where it is: its item, and the
// answers to its calls. A subflow is replayed, and after a retry or an edit it
// may come to a question with another draft, say. A yes to the first draft must
// not send the second, so an answer holds for one course only.
//
// The thread's own steps are never replayed, so there it plays no part.
type course int

func fingerprint(data []byte) int {
	hash := fnv.New64a()
	_, _ = hash.Write(data) // never fails
	return int(hash.Sum64() >> 1)
}

// questionKey returns the journal key of the task's next question. On another
// course it has another key, and so another id.
func (t *Task) questionKey() string {
	journal, place := t.walk.inv.journal, t.key("question")
	if !t.walk.isSubflow() {
		return place
	}
	key := digest(place, strconv.Itoa(int(t.walk.course+t.ledger.course)))
	if journal.get(key) != nil || t.walk.inv.replayOnly {
		return key
	}
	if journal.get(place) != nil {
		t.emit(Event{Kind: EventNotice, Text: t.name() + " asks again, because what led to its question has changed"})
	}
	journal.put(place, &entry{})
	return key
}
