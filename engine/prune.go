package engine

import (
	"bytes"
	"cmp"
	"context"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// Prune removes all but a thread's newest keep checkpoints, and counts them.
// Those that remain read as they did before. Files that none of them names go too.
func (t Threads) Prune(ctx context.Context, id string, keep int) (removed int, err error) {
	if keep < 1 {
		return 0, refusef("a thread must keep at least its head")
	}
	err = t.change(ctx, id, func(writer store.Writer) error {
		c, err := readThread(ctx, t.store, id, func(v view) (c store.Commit, err error) {
			c, removed, err = v.pruneCommit(keep)
			return c, err
		})
		if err == nil && removed > 0 {
			err = writer.Commit(ctx, c)
		}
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

func (v view) pruneCommit(keep int) (c store.Commit, removed int, err error) {
	var survivors []*Checkpoint
	err = v.walkAll("", func(checkpoint *Checkpoint) bool {
		if len(survivors) < keep {
			survivors = append(survivors, checkpoint)
		} else {
			removed++
		}
		return true
	})
	if err != nil || removed == 0 {
		return c, 0, err
	}
	oldest := survivors[len(survivors)-1].ID
	c.Thread = v.Thread
	c.Thread.Body = bytes.Clone(v.Body)
	for _, table := range []store.Table{tableCheckpoints, tableSnapshots, tableTraces, tableFailures} {
		c.Drop = append(c.Drop, store.Range{Table: table, To: oldest})
	}
	liveRuns := map[string]bool{}
	for _, survivor := range survivors {
		if survivor.Parent != "" && survivor.Parent < oldest {
			if err := v.makeRoot(survivor, &c); err != nil {
				return c, 0, err
			}
		}
		liveRuns[survivor.run] = true
	}
	return c, removed, v.dropRunsExcept(liveRuns, &c)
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

func (v view) dropRunsExcept(live map[string]bool, c *store.Commit) error {
	return cmp.Or(v.each(store.Range{Table: tableRuns}, func(run store.Record) error {
		if !live[run.Key] {
			c.Drop = append(c.Drop, store.Only(tableRuns, run.Key))
		}
		return nil
	}), v.each(store.Range{Table: tableRequests}, func(request store.Record) error {
		if !live[string(request.Body)] {
			c.Drop = append(c.Drop, store.Only(tableRequests, request.Key), repliesOf(request.Key))
		}
		return nil
	}))
}
