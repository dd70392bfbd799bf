package engine

import (
	"time"

	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A run is the record of one run. Its input is its first checkpoint.
type run struct {
	id        string
	previous  string // the run before it on its line of history
	turn      string // what it is known by besides, see Input.Turn
	repliesTo string // the latest Options.Key that was Restartable
	first     string // its first checkpoint
	flowHash  string
	vars      map[string]any // only the overridden ones
	status    Status
	failure   *Failure
	usage     Usage
	createdAt time.Time
}

func encodeRun(run *run) []byte {
	var w wire.Writer
	w.Text(run.previous)
	w.Text(run.first)
	w.Text(run.flowHash)
	writeValue(&w, run.vars)
	w.Text(string(run.status))
	writeOptionalFailure(&w, run.failure)
	writeUsage(&w, run.usage)
	w.Time(run.createdAt)
	if run.turn != "" {
		w.Byte(tagTurn)
		w.Text(run.turn)
	}
	if run.repliesTo != "" {
		w.Byte(tagRepliesTo)
		w.Text(run.repliesTo)
	}
	return w
}

func decodeRun(id string, body []byte) (*run, error) {
	r := wire.NewReader(string(body))
	run := &run{
		id: id, previous: r.Text(), first: r.Text(), flowHash: r.Text(), vars: readMap(r),
		status: Status(r.Text()), failure: readOptionalFailure(r), usage: readUsage(r), createdAt: r.Time(),
	}
	for r.More() {
		switch tag, text := r.Byte(), r.Text(); tag {
		case tagTurn:
			run.turn = text
		case tagRepliesTo:
			run.repliesTo = text
		default:
			r.Fail()
		}
	}
	return run, r.Close()
}
