// Package queue holds and executes the runs that a server has accepted.
//
// A request is written to the database before it is acknowledged, marked with
// the server that has it. Each server holds a lock for as long as it lives, so
// any other can tell that a request has been orphaned, and adopt it.
//
// The request's id is the engine's idempotency key, so executing it a second
// time only finishes it. It is also the id of the run that it begins, whose
// record in the thread then takes the request's place. An ended request is kept
// only if that record cannot stand for it; see Outcome.hasOwnRun.
package queue

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

// A Status is that of a run, in the LangGraph protocol's words.
type Status string

// The statuses. A run that stops at a question is a Success.
const (
	Pending     Status = "pending"
	Running     Status = "running"
	Success     Status = "success"
	Error       Status = "error"
	Interrupted Status = "interrupted" // cancelled
)

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s != Pending && s != Running }

// A Strategy says what a run does if its thread has others.
type Strategy string

// The strategies.
const (
	Enqueue   Strategy = "enqueue"
	Reject    Strategy = "reject"
	Interrupt Strategy = "interrupt"
)

// A Record describes a run. Its JSON, and that of its parts, is stored format.
type Record struct {
	ID     string `json:"-"`
	Thread string `json:"-"`
	User   string `json:"-"`

	Flow       string    `json:"flow"`
	Status     Status    `json:"status"`
	Strategy   Strategy  `json:"strategy,omitzero"` // empty is Enqueue
	Metadata   Object    `json:"metadata,omitempty"`
	CreatedAt  time.Time `json:"created"`
	UpdatedAt  time.Time `json:"updated"`
	Checkpoint string    `json:"checkpoint,omitzero"` // where it ended
	Failure    *Failure  `json:"failure,omitzero"`
	Hidden     bool      `json:"hidden,omitzero"`   // a client has deleted it, but the thread's history needs its run
	EndUser    bool      `json:"end_user,omitzero"` // the thread's user asked for it, and not the operator

	// These are kept only until the run has ended.
	Request   *Request `json:"request,omitzero"`
	Server    string   `json:"server,omitzero"`
	Cancelled bool     `json:"cancelled,omitzero"`
}

// recordOf describes a thread's run in the protocol's words.
func recordOf(t engine.Thread, run engine.Run) Record {
	r := Record{ID: run.ID, Thread: t.ID, User: t.User, Flow: t.Flow, CreatedAt: timeOf(run.ID), UpdatedAt: run.UpdatedAt, Checkpoint: run.Checkpoint}
	r.Status, r.Failure = statusOf(run.Status, run.Failure)
	return r
}

func statusOf(status engine.Status, failure *engine.Failure) (Status, *Failure) {
	switch status {
	case engine.Running:
		return Running, nil
	case engine.Cancelled:
		return Interrupted, nil
	case engine.Failed:
		return Error, &Failure{failure.Kind, failure.Error()}
	case engine.Unfinished:
		return Error, &Failure{"error", "the run was cut short; a run with no input goes on with it"}
	default:
		return Success, nil
	}
}

// timeOf returns when an id was made, so that a request and its run show the same time.
func timeOf(id string) time.Time {
	parsed, _ := uuid.Parse(id) // every run's id is a version 7 UUID
	return time.Unix(parsed.Time().UnixTime()).UTC()
}

// A Failure says why a run's status is Error.
type Failure struct {
	Kind    string `json:"error"`
	Message string `json:"message"`
}

// The kinds of failure that are not the engine's.
const (
	Refused     = "refused"     // the run did not start, and changed nothing
	Unavailable = "unavailable" // this server gave the run up; it goes on later
)

// A Request is what a run was asked to do.
type Request struct {
	At           string            `json:"at,omitzero"`
	Message      string            `json:"message,omitzero"`
	Attach       []value.File      `json:"attach,omitempty"`
	Writes       Object            `json:"writes,omitempty"`
	Set          Object            `json:"set,omitempty"`
	Vars         Object            `json:"vars,omitempty"`
	Turn         string            `json:"turn,omitzero"`
	PreviousTurn string            `json:"previous_turn,omitzero"`
	Continue     bool              `json:"continue,omitzero"`
	Answers      map[string]string `json:"answers,omitempty"`
	PauseBefore  []string          `json:"pause_before,omitempty"`
	MaxSteps     int               `json:"max_steps,omitzero"`
	Queued       bool              `json:"queued,omitzero"`     // behind another run of its thread
	NewThread    bool              `json:"new_thread,omitzero"` // the run creates its thread
	Temporary    bool              `json:"temporary,omitzero"`  // and deletes it

	FromModel bool `json:"from_model,omitzero"` // see engine.Options

	// Uploads are stored as files when the request is accepted, and then dropped.
	Uploads engine.Uploads `json:"-"`
	// Modes are for streams that join and name none. Like the events, they stay with the server that accepted the run.
	Modes []string `json:"-"`
}

// An Object is a JSON object whose integers are read exactly.
type Object map[string]any

// UnmarshalJSON implements json.Unmarshaler.
func (o *Object) UnmarshalJSON(data []byte) error {
	v, err := value.ParseJSON(string(data))
	entries, isObject := v.(map[string]any)
	if err == nil && v != nil && !isObject {
		return fmt.Errorf("expected an object, got %.60s", data)
	}
	*o = entries
	return err
}
