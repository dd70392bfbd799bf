package engine

import (
	"bytes"
	"cmp"
	"context"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/pace"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// Prune removes all but a thread's newest keep checkpoints, and counts them.
// Those that remain read as they did before. Files that none of them names go too.
// A long history goes in several commits, and the thread is whole after each.
func (t Threads) Prune(ctx context.Context, id string, keep int) (removed int, err error) {
	if keep < 1 {
		return 0, refusef("a thread must keep at least its head")
	}
	err = t.change(ctx, id, func(writer store.Writer) error {
		var p pruning
		err := pace.Repeat(ctx, func() (bool, error) {
			step, err := readThread(ctx, t.store, id, func(v view) (pruning, error) { return p.step(v, keep) })
			if err == nil && len(step.commit.Drop) > 0 {
				err = writer.Commit(ctx, step.commit)
			}
			if err == nil {
				p, removed = step, step.removed
			}
			return p.done, err
		})
		if err != nil {
			return err
		}
		if err := t.dropUnusedVars(ctx, id, writer); err != nil {
			return err
		}
		return t.releaseUnnamed(ctx, id)
	})
	return removed, err
}

// A pruning is how far Prune has come, once its commit is made.
type pruning struct {
	oldest               string // of the survivors
	liveRuns             map[string]bool
	nextRun, nextRequest string
	removed              int
	done                 bool
	commit               store.Commit
}

// step returns the next state. Runs go last, because checkpoints need theirs.
func (p pruning) step(v view, keep int) (pruning, error) {
	p.commit = store.Commit{Thread: v.Thread}
	p.commit.Thread.Body = bytes.Clone(v.Body)
	if p.liveRuns == nil {
		if err := p.findSurvivors(v, keep); err != nil || p.oldest == "" {
			p.done = true
			return p, err
		}
	}
	var err error
	budget := pace.NewBudget(1)
	for _, drop := range []func(view, *pace.Budget) (bool, error){p.dropCheckpoints, p.dropRequests, p.dropRuns} {
		if p.done, err = drop(v, budget); !p.done || err != nil {
			break
		}
	}
	return p, err
}

func (p *pruning) findSurvivors(v view, keep int) error {
	var survivors []*Checkpoint
	err := v.walkAll("", func(checkpoint *Checkpoint) bool {
		survivors = append(survivors, checkpoint)
		return len(survivors) < keep
	})
	if err != nil || len(survivors) < keep {
		return err
	}
	p.oldest, p.liveRuns = survivors[keep-1].ID, map[string]bool{}
	for _, survivor := range survivors {
		if survivor.Parent != "" && survivor.Parent < p.oldest {
			err = cmp.Or(err, v.makeRoot(survivor, &p.commit))
		}
		p.liveRuns[survivor.run] = true
	}
	return err
}

// dropCheckpoints takes the newest first, so that those which are left still have their ancestors.
func (p *pruning) dropCheckpoints(v view, budget *pace.Budget) (done bool, err error) {
	from, before := "", p.removed
	done = true
	for record, err := range v.records.Scan(store.Range{Table: tableCheckpoints, To: p.oldest, Reverse: true}) {
		if err != nil {
			return false, err
		}
		if done = !budget.Exhausted(); !done {
			break
		}
		budget.Spend(pace.Cost(pace.Remove, len(record.Body)))
		from = record.Key
		p.removed++
	}
	if done {
		from = ""
	}
	if p.removed > before {
		for _, table := range []store.Table{tableCheckpoints, tableSnapshots, tableTraces, tableFailures} {
			p.commit.Drop = append(p.commit.Drop, store.Range{Table: table, From: from, To: p.oldest})
		}
	}
	return done, nil
}

func (p *pruning) dropRequests(v view, budget *pace.Budget) (done bool, err error) {
	return v.scanWithin(budget, tableRequests, &p.nextRequest, func(request store.Record) {
		if !p.liveRuns[string(request.Body)] {
			p.commit.Drop = append(p.commit.Drop, store.Only(tableRequests, request.Key), repliesOf(request.Key))
		}
	})
}

func (p *pruning) dropRuns(v view, budget *pace.Budget) (done bool, err error) {
	return v.scanWithin(budget, tableRuns, &p.nextRun, func(run store.Record) {
		if !p.liveRuns[run.Key] {
			p.commit.Drop = append(p.commit.Drop, store.Only(tableRuns, run.Key))
		}
	})
}

// scanWithin visits as many records as the budget could remove, and moves next past them.
func (v view) scanWithin(budget *pace.Budget, table store.Table, next *string, visit func(store.Record)) (done bool, err error) {
	for record, err := range v.records.Scan(store.Range{Table: table, From: *next}) {
		if err != nil || budget.Exhausted() {
			return false, err
		}
		budget.Spend(pace.Remove)
		visit(record)
		*next = record.Key + "\x00"
	}
	return true, nil
}

// makeRoot lets a checkpoint stand without its ancestors.
func (v view) makeRoot(checkpoint *Checkpoint, c *store.Commit) error {
	f, err := v.stateAt(checkpoint.ID)
	if err = cmp.Or(err, v.fillIn(&replayer{}, checkpoint)); err != nil {
		return err
	}
	checkpoint.Parent, checkpoint.run, checkpoint.layout = "", f.run, nil
	var body wire.Writer
	writeCheckpoint(&body, checkpoint)
	c.Put = append(c.Put,
		store.Record{Table: tableCheckpoints, Key: checkpoint.ID, Body: body},
		store.Record{Table: tableSnapshots, Key: checkpoint.ID, Body: encodeSnapshot(f)},
	)
	return nil
}
