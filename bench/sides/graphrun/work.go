package main

import (
	"context"
	"fmt"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/graphrun/graphrun/bench/job"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

const firstThread = "0"

// countTo runs a flow that has a limit. A first run creates the database.
func countTo(ctx context.Context, db store.Store, j job.Job) (job.Outcome, error) {
	r, err := compile(j.Work, db)
	if err == nil {
		_, err = r.runUpTo(ctx, 1)
	}
	if err != nil {
		return job.Outcome{}, err
	}
	var result *engine.Result
	outcome, err := job.Time(func() (err error) {
		result, err = r.runUpTo(ctx, j.Size)
		return err
	})
	if err == nil {
		result, err = engine.NewThreads(db).Show(ctx, result.Thread, "")
	}
	if err != nil {
		return outcome, err
	}
	outcome.Result = value.Text(result.State["count"])
	if list, ok := result.State["results"].([]any); ok {
		lines := make([]string, len(list))
		for i, n := range list {
			lines[i] = value.Text(n)
		}
		outcome.Result = job.Digest(lines)
	}
	return outcome, nil
}

// chat holds the job's conversation in each of its threads, one after another.
// The result is read back from the last.
func chat(ctx context.Context, db store.Store, j job.Job) (job.Outcome, error) {
	r, err := compile("chat", db)
	if err == nil {
		err = r.say(ctx, "warm-up", "hello")
	}
	if err != nil {
		return job.Outcome{}, err
	}
	var thread string
	outcome, err := job.Time(func() error {
		for i := range j.Size {
			thread = strconv.Itoa(i)
			for _, message := range j.Messages {
				if err := r.say(ctx, thread, message); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return outcome, err
	}
	stored, err := engine.NewThreads(db).Show(ctx, thread, "")
	if err != nil {
		return outcome, err
	}
	steps, err := engine.NewThreads(db).History(ctx, thread, engine.HistoryFilter{})
	if want := 4 * len(j.Messages); err == nil && len(steps) != want {
		err = fmt.Errorf("the history has %d checkpoints, not an input and three steps for each of %d turns", len(steps), len(j.Messages))
	}
	outcome.Result = digestChat(stored.State)
	return outcome, err
}

func digestChat(state map[string]any) string {
	lines := []string{value.Text(state["turns"]), value.Text(state["seen"])}
	messages, _ := state["messages"].([]value.Message)
	for _, m := range messages {
		lines = append(lines, m.Content)
	}
	return job.Digest(lines)
}

func load(ctx context.Context, db store.Store) (job.Outcome, error) {
	var stored *engine.Result
	outcome, err := job.Time(func() (err error) {
		stored, err = engine.NewThreads(db).Show(ctx, firstThread, "")
		return err
	})
	if err == nil {
		outcome.Result = digestChat(stored.State)
	}
	return outcome, err
}

func history(ctx context.Context, db store.Store) (job.Outcome, error) {
	var steps []*engine.Checkpoint
	outcome, err := job.Time(func() (err error) {
		steps, err = engine.NewThreads(db).History(ctx, firstThread, engine.HistoryFilter{})
		return err
	})
	outcome.Result = strconv.Itoa(len(steps))
	return outcome, err
}

// fill starts threads with random ids, as a busy server does.
func fill(ctx context.Context, db store.Store, j job.Job) (job.Outcome, error) {
	const atOnce = 100
	r, err := compile("chat", db)
	if err != nil {
		return job.Outcome{}, err
	}
	outcome, err := job.Time(func() error {
		var group errgroup.Group
		group.SetLimit(atOnce)
		for range j.Size {
			group.Go(func() error { return r.say(ctx, "", j.Messages[0]) })
		}
		return group.Wait()
	})
	if err != nil {
		return outcome, err
	}
	listed, err := list(ctx, db, j.Size+1)
	outcome.Result = listed.Result
	return outcome, err
}

// list counts the latest threads, up to a limit.
func list(ctx context.Context, db store.Store, limit int) (job.Outcome, error) {
	count := 0
	outcome, err := job.Time(func() error {
		for _, err := range engine.NewThreads(db).List(ctx, engine.Filter{}) {
			if count++; err != nil || count == limit {
				return err
			}
		}
		return nil
	})
	outcome.Result = strconv.Itoa(count)
	return outcome, err
}
