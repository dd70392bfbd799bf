package engine

import "strconv"

// Settle runs ask, which makes one model call and reports whether the task will act on
// the reply. An item or a subflow has no checkpoints, and is replayed from its start. A
// settled reply is replayed too, even after a retry or to a request that has changed,
// since another reply would have the task act again. name tells it from the task's others.
func (t *Task) Settle(name string, ask func() (acts bool)) {
	if t.index == NoIndex && !t.graph.isSubflow() {
		ask()
		return
	}
	journal, slot := t.graph.inv.journal, t.journalKey("settled", name, strconv.Itoa(int(t.startFingerprint())))
	e := journal.get(slot)
	if e != nil {
		t.settledKey, _ = e.response.Value.(string)
	}
	before := len(t.effects.dropOnRetry)
	acts := ask()
	if t.settledKey = ""; !acts || len(t.effects.dropOnRetry) == before {
		return
	}
	if e == nil {
		journal.put(slot, &entry{response: Response{Value: t.effects.dropOnRetry[before]}})
	}
	t.effects.settle(before)
}

// settle keeps the replies in dropOnRetry, from a position on, for the next attempt.
func (l *taskEffects) settle(from int) {
	l.settled, l.dropOnRetry = append(l.settled, l.dropOnRetry[from:]...), l.dropOnRetry[:from]
}

// beforeRetry forgets what the next attempt must obtain anew, and what it will count again.
func (l *taskEffects) beforeRetry(j *journal) {
	j.forget(l.dropOnRetry)
	for _, key := range l.settled {
		if e := j.get(key); e != nil && e.kind == ModelCall {
			l.usage.subtract(e.response.Usage)
		}
	}
	l.dropOnRetry, l.settled, l.cacheable, l.waitingOn, l.fingerprint = nil, nil, nil, nil, 0
	l.cached, l.log = 0, nil
}
