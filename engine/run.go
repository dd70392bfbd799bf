package engine

import (
	"context"
	"time"

	"github.com/graphrun/graphrun/engine/store"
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
	vars       map[string]any    // only the overridden ones
	sharedVars map[string]string // as stored: the keys in tableVars of those that are large
	claims     map[string]any    // see Input
	operator   operatorPart
	status     Status
	failure    *Failure
	budget     Budget // only the replaced entries
	createdAt  time.Time
	spending
}

// The optional fields of a run.
const (
	runTurn wire.Tag = iota + 1
	runRepliesTo
	runCheckpoint
	runBudget
	runStarted
	runClaims
	runOperator
	runSharedVars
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
	if run.budget != (Budget{}) {
		w.Tag(runBudget)
		writeBudget(&w, run.budget)
	}
	if run.started > run.usage.Calls {
		w.Tag(runStarted)
		w.Int(run.started)
	}
	if len(run.claims) > 0 {
		w.Tag(runClaims)
		writeValue(&w, run.claims)
	}
	if run.operator != 0 {
		w.Tag(runOperator)
		w.Int(int(run.operator))
	}
	if run.sharedVars != nil {
		w.Tag(runSharedVars)
		writeNames(&w, run.sharedVars)
	}
	return w
}

func decodeRun(id string, body []byte) (*run, error) {
	r := wire.NewReader(string(body))
	previous, _ := r.Text(), r.Text()
	run := &run{
		id: id, previous: previous, flowHash: r.Text(), vars: readMap(r),
		status: Status(r.Text()), failure: readOptionalFailure(r), spending: spending{usage: readUsage(r)}, createdAt: r.Time(),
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
	if r.Tag(runBudget) {
		run.budget = readBudget(r)
	}
	if r.Tag(runStarted) {
		run.started = r.Int()
	}
	if r.Tag(runClaims) {
		run.claims = readMap(r)
	}
	if r.Tag(runOperator) {
		run.operator = operatorPart(r.Int())
	}
	if r.Tag(runSharedVars) {
		run.sharedVars = readNames(r)
	}
	return run, r.Close()
}

// A Run is what a thread did for one input, with any answers and resumes after it.
type Run struct {
	ID         string // sorts by time
	Status     Status
	Checkpoint string   // its latest
	Failure    *Failure // if Status is Failed
	Usage      Usage
	CreatedAt  time.Time
	UpdatedAt  time.Time // of that checkpoint
}

// Runs returns a thread's latest runs, or for the limit 0 all, the newest first.
// Those that were begun in format 1 are left out, as it did not record where they ended.
func (t Threads) Runs(ctx context.Context, id string, limit int) ([]Run, error) {
	return t.runs(ctx, id, store.Range{Table: tableRuns, Reverse: true}, limit)
}

// Run returns one run of a thread, or store.ErrNotFound.
func (t Threads) Run(ctx context.Context, id, run string) (Run, error) {
	found, err := t.runs(ctx, id, store.Only(tableRuns, run), 1)
	if err != nil {
		return Run{}, err
	}
	if len(found) == 0 {
		return Run{}, notFoundf("thread %q has no run %q", id, run)
	}
	return found[0], nil
}

func (t Threads) runs(ctx context.Context, id string, selected store.Range, limit int) (runs []Run, err error) {
	var header store.Thread
	err = viewThread(ctx, t.store, id, func(v view) error {
		header, runs = v.Thread, nil
		for record, err := range v.records.Scan(selected) {
			if err != nil {
				return err
			}
			r, err := decodeRun(record.Key, record.Body)
			if err != nil {
				return damaged(id, "run "+record.Key, err)
			}
			if r.checkpoint == "" {
				continue
			}
			if runs = append(runs, Run{r.id, r.status, r.checkpoint, r.failure, r.usage, r.createdAt, checkpointTime(r.checkpoint)}); len(runs) == limit {
				break
			}
		}
		return nil
	})
	for i := range runs {
		if runs[i].Status == Running && err == nil {
			runs[i].Status, err = t.liveStatus(ctx, header)
		}
	}
	return runs, err
}

// StatusByKey returns the status of the run that served an [Options.Key], or ""
// if there is no such thread or it has not seen the key.
func (t Threads) StatusByKey(ctx context.Context, id, key string) (Status, error) {
	served, err := readThread(ctx, t.store, id, func(v view) (*run, error) { return v.runByKey(key) })
	if served == nil || err != nil {
		return "", ignoreNotFound(err)
	}
	return served.status, nil
}
