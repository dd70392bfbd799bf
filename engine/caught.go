package engine

import (
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// A failure that on_error has caught is journalled, so that a replay takes the
// same way. Once the state has been edited, the task gets another try.

func (t *Task) caughtKey() string { return digest(t.path(), "caught") }

// keepCaught journals a failure with what later steps need of the task's ledger.
func (t *Task) keepCaught(failure *Failure, l *ledger) {
	kept := map[string]any{"state": t.walk.state.of(t.state), "course": int(l.course)}
	if l.answer != nil {
		kept["answer"], kept["answered"] = l.answer.Text, int(l.answer.At.UnixMicro())
	}
	e := &entry{at: t.walk.inv.now(), failure: failure, response: Response{Value: kept, Model: l.model, Usage: l.usage}}
	t.list.keep()
	t.walk.inv.journal.put(t.caughtKey(), e)
	l.retryForgets = append(l.retryForgets, t.caughtKey())
	l.reach(e.at)
}

func (t *Task) replayCaught() (_ outcome, found bool) {
	e := t.walk.inv.journal.get(t.caughtKey())
	if e == nil {
		return outcome{}, false
	}
	kept, _ := e.response.Value.(map[string]any)
	if kept["state"] != t.walk.state.of(t.state) {
		return outcome{}, false
	}
	sum, _ := kept["course"].(int)
	l := &ledger{usage: e.response.Usage, model: e.response.Model, latest: e.at, course: course(sum), retryForgets: []string{t.caughtKey()}}
	if text, answered := kept["answer"].(string); answered {
		at, _ := kept["answered"].(int)
		l.answer = &Answer{Text: text, At: time.UnixMicro(int64(at))}
	}
	return outcome{caught: e.failure, attempts: max(t.node.Attempts, 1), ledger: l}, true
}

// A stateDigest is worked out at most once a step, however many items fail.
type stateDigest struct {
	once sync.Once
	sum  int
}

func (d *stateDigest) of(state map[string]any) int {
	d.once.Do(func() { d.sum = fingerprint(value.Encode(nil, state)) })
	return d.sum
}
