package engine

import (
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

// A Status says where a thread's latest run stands.
type Status string

// The statuses of a run.
const (
	Done       Status = "done"
	Waiting    Status = "waiting"
	Paused     Status = "paused"
	Failed     Status = "failed"
	Cancelled  Status = "cancelled"
	Running    Status = "running"
	Unfinished Status = "unfinished" // interrupted, or its process died
)

// open reports whether the run can still go on.
func (s Status) open() bool { return s != Done && s != Cancelled }

// A Thread describes a thread without its state.
type Thread struct {
	ID        string
	Flow      string
	User      string
	Status    Status
	Head      string
	Usage     Usage // of all its runs
	Metadata  map[string]any
	CreatedAt time.Time
	UpdatedAt time.Time // up to a second behind the latest commit while a run is under way
}

// A Result is a thread at one checkpoint, and what it took to get there.
type Result struct {
	Thread     string
	User       string
	Flow       string
	Run        string
	Vars       map[string]any // those that the run overrides
	Status     Status
	Checkpoint string // "" if the store failed and shows nothing of the thread
	State      map[string]any
	Next       []string
	Questions  []Question
	Failure    *Failure // if Status is Failed
	Unanswered []string // if it is Done: the tools that a model asked for, and that never ran

	// These cover one call of the Runner. From [Threads.Show], Usage is the thread's.
	Reply string
	Path  []string
	Usage Usage
}

func describe(header store.Thread, f *threadState, run *run, j *journal) *Result {
	r := &Result{
		Thread: header.ID, User: header.User, Flow: header.Flow, Run: run.id, Vars: run.vars, Status: run.status,
		Checkpoint: f.id, State: f.declared(), Next: f.next, Failure: run.failure,
	}
	switch run.status {
	case Waiting:
		r.Questions = j.questions(header.ID, f)
	case Done:
		r.Unanswered = f.unansweredCalls()
	}
	return r
}
