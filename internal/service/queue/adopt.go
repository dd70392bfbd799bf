package queue

import (
	"context"
	"errors"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

// AdoptOrphans looks through the open runs. It adopts those whose server has died,
// and stops those of this server that were cancelled through another.
func (q *Queue) AdoptOrphans(ctx context.Context) error {
	open, err := q.records.read(ctx, 0, ofAll(tableOpen)...)
	if err != nil {
		return err
	}
	var orphans []Record
	alive := map[string]bool{q.server: false} // one of ours that is not live was given up
	for _, r := range open {
		if run := q.Live(r.Thread, r.ID); run != nil {
			if r.Cancelled {
				run.cancel(engine.ErrCancelled)
			}
			continue
		}
		if _, known := alive[r.Server]; !known {
			if alive[r.Server], err = q.store.Locked(ctx, livenessLock(r.Server)); err != nil {
				return err
			}
		}
		if !alive[r.Server] && (r.Cancelled || q.canRun(r.Flow)) {
			orphans = append(orphans, r)
		}
	}
	return q.adopt(ctx, orphans)
}

// canRun keeps a server that lacks a flow, or its model, from failing a run that another could finish.
func (q *Queue) canRun(name string) bool {
	flow, err := q.config.Flows.Find(name)
	return err == nil && flow.Unready == nil
}

// adopt takes orphans, except those that have ended or for which another server was quicker.
func (q *Queue) adopt(ctx context.Context, orphans []Record) error {
	if len(orphans) == 0 || q.Stopping() {
		return nil
	}
	claimed, err := q.records.claim(ctx, orphans, q.server)
	if err != nil {
		return err
	}
	for _, r := range claimed {
		if _, err := q.threads.Get(ctx, r.Thread); !errors.Is(err, store.ErrNotFound) || r.Request.NewThread {
			q.restart(r)
		} else if err := q.records.drop(ctx, ofRun(tableOpen, &r)); err != nil { // running it would bring a deleted thread back
			return err
		}
	}
	return nil
}

func (q *Queue) restart(r Record) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopping {
		return
	}
	q.config.Log.Info("adopted a run", "run", r.ID, "thread", r.Thread, "flow", r.Flow)
	run := q.add(r, true)
	if r.Cancelled {
		run.cancel(engine.ErrCancelled)
	}
	go q.execute(run)
}
