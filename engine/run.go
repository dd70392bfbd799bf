package engine

import (
	"time"

	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A run is the record of one run. Its input is its first checkpoint.
type run struct {
	id         string
	previous   string // the run before it on its line of history
	turn       string // what it is known by besides, see Input.Turn
	repliesTo  string // the latest Options.Key that was Restartable
	checkpoint string // its latest
	flowHash   string
	vars       map[string]any // only the overridden ones
	status     Status
	failure    *Failure
	usage      Usage
	createdAt  time.Time
}

// The optional fields of a run.
const (
	runTurn wire.Tag = iota + 1
	runRepliesTo
	runCheckpoint
)

func encodeRun(run *run) []byte {
	var w wire.Writer
	w.Text(run.previous)
	w.Text("") // in format 1 its first checkpoint, which nothing reads
	w.Text(run.flowHash)
	writeValue(&w, run.vars)
	w.Text(string(run.status))
	writeOptionalFailure(&w, run.failure)
	writeUsage(&w, run.usage)
	w.Time(run.createdAt)
	if run.turn != "" {
		w.Tag(runTurn)
		w.Text(run.turn)
	}
	if run.repliesTo != "" {
		w.Tag(runRepliesTo)
		w.Text(run.repliesTo)
	}
	if run.checkpoint != "" {
		w.Tag(runCheckpoint)
		w.Text(run.checkpoint)
	}
	return w
}

func decodeRun(id string, body []byte) (*run, error) {
	r := wire.NewReader(string(body))
	previous, _ := r.Text(), r.Text()
	run := &run{
		id: id, previous: previous, flowHash: r.Text(), vars: readMap(r),
		status: Status(r.Text()), failure: readOptionalFailure(r), usage: readUsage(r), createdAt: r.Time(),
	}
	if r.Tag(runTurn) {
		run.turn = r.Text()
	}
	if r.Tag(runRepliesTo) {
		run.repliesTo = r.Text()
	}
	if r.Tag(runCheckpoint) {
		run.checkpoint = r.Text()
	}
	return run, r.Close()
}
