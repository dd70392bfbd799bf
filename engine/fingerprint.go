package engine

import (
	"hash/fnv"
	"strconv"
)

// A replayFingerprint is a hash of what has led a subflow to its current step:
// its item, and the answers to its calls. A subflow is replayed, so after a retry
// or an edit it may reach a question with a different draft. A yes to the first
// draft must not send the second, so an answer is valid for one fingerprint only.
//
// The thread's own steps are never replayed, and do not use it.
type replayFingerprint int

func fingerprint(data []byte) int {
	hash := fnv.New64a()
	_, _ = hash.Write(data) // never fails
	return int(hash.Sum64() >> 1)
}

// questionKey returns the journal key of the task's next question. With another
// fingerprint it has another key, and so another id.
func (t *Task) questionKey() string {
	journal, place := t.graph.inv.journal, t.key("question")
	if !t.graph.isSubflow() {
		return place
	}
	key := digest(place, strconv.Itoa(int(t.graph.fingerprint+t.effects.fingerprint)))
	if journal.get(key) != nil || t.graph.inv.replayOnly {
		return key
	}
	if journal.get(place) != nil {
		t.emit(Event{Kind: EventNotice, Text: t.name() + " asks again, because what led to its question has changed"})
	}
	journal.put(place, &entry{})
	return key
}
