package engine

import (
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

// A journal holds the call results and answers that the current step has received
// so far. Running that step again replays them. It is emptied when the step ends.
type journal struct {
	mu        sync.Mutex
	entries   map[string]*entry // never changed in place
	dirty     map[string]bool   // the keys put or forgotten since the last commit
	stored    bool              // the store may hold entries
	obsolete  bool              // those entries are of a step that has ended
	stepTime  time.Time
	stepUsage Usage // of the run, before the step

	// shown holds the keys of this step's output that the user has seen. It is stored only
	// if the step stops cleanly, because after a crash a repeated reply is better than a lost one.
	shown map[string]bool
}

// An entry is the outcome of a call, a question, a caught failure, or a note that the engine keeps for itself.
type entry struct {
	kind     CallKind
	at       time.Time
	response Response
	failure  *Failure
	question *storedQuestion
	edited   any // the body with which a call was made, if a person changed it
	cached   bool
}

// clockKey is the entry that fixes now() and run.usage for the step.
const clockKey = "clock"

// begin returns the step's time and the run's usage before it: those of its
// first try if the journal has them, and otherwise the present ones.
func (j *journal) begin(now time.Time, usage Usage) (time.Time, Usage) {
	j.stepTime, j.stepUsage = now, usage
	if clock := j.entries[clockKey]; clock != nil {
		j.stepTime, j.stepUsage = clock.at.In(now.Location()), clock.response.Usage
	}
	return j.stepTime, j.stepUsage
}

// end empties the journal. The next commit drops the stored copy.
func (j *journal) end() {
	j.obsolete = j.obsolete || j.stored
	j.entries, j.dirty, j.shown, j.stored = nil, nil, nil, false
}

func (j *journal) get(key string) *entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.entries[key]
}

func (j *journal) isEmpty() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.entries) == 0
}

func (j *journal) put(key string, e *entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.set(key, e)
	j.setClock()
}

// pinClock fixes the step's time before a call. A request may hold that time,
// and must have the same idempotency key if it is made again.
func (j *journal) pinClock() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.setClock()
}

func (j *journal) setClock() {
	if j.entries[clockKey] == nil {
		j.set(clockKey, &entry{at: j.stepTime, response: Response{Usage: j.stepUsage}})
	}
}

func (j *journal) set(key string, e *entry) {
	setKey(&j.entries, key, e)
	setKey(&j.dirty, key, true)
}

func (j *journal) forget(keys []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, key := range keys {
		delete(j.entries, key)
		setKey(&j.dirty, key, true)
	}
}

// show marks the output with this key as shown, and reports whether this is the first time.
func (j *journal) show(key string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.entries[key] != nil || j.shown[key] {
		return false
	}
	setKey(&j.shown, key, true)
	return true
}

// keepShown marks what was shown, so that resuming does not show it again.
func (j *journal) keepShown() {
	for key := range j.shown {
		j.put(key, &entry{})
	}
	j.shown = nil
}

func (j *journal) holds(kind CallKind) bool {
	for _, e := range j.entries {
		if e.kind == kind {
			return true
		}
	}
	return false
}

// drain moves the journal's unsaved changes into c.
func (j *journal) drain(c *store.Commit) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.obsolete {
		c.Drop = append(c.Drop, store.Range{Table: tableJournal})
	}
	for key := range j.dirty {
		if e := j.entries[key]; e != nil {
			c.Put = append(c.Put, store.Record{Table: tableJournal, Key: key, Body: encodeEntry(e)})
			j.stored = true
		} else {
			c.Drop = append(c.Drop, store.Only(tableJournal, key))
		}
	}
	j.dirty, j.obsolete = nil, false
}
