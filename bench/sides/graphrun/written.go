package main

import (
	"context"
	"strings"

	"github.com/graphrun/graphrun/bench/job"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// takeTurns sends the job's messages to its flow, in one thread.
func takeTurns(ctx context.Context, db store.Store, j *job.Job) (string, error) {
	r, err := compile(j.Flow, db)
	j.StartTimer()
	for i := 0; i < len(j.Messages) && err == nil; i++ {
		err = r.say(ctx, firstThread, j.Messages[i])
	}
	if j.StopTimer(); err != nil {
		return "", err
	}
	return digestStored(ctx, db)
}

// writeAgain makes one page of the job's messages, and has it written at each step.
func writeAgain(ctx context.Context, db store.Store, j *job.Job) (string, error) {
	page := strings.Join(j.Messages, "")
	set := map[string]any{"limit": j.Size, "page": page, "record": map[string]any{"page": page}}
	r, err := compile("unchanged", db)
	if j.StartTimer(); err == nil {
		_, err = r.run(ctx, engine.Input{Target: engine.Target{Thread: firstThread}, Edits: engine.Edits{Set: set}})
	}
	if j.StopTimer(); err != nil {
		return "", err
	}
	return digestStored(ctx, db)
}

// digestStored stands for the whole state as it is read back, with messages as their texts.
func digestStored(ctx context.Context, db store.Store) (string, error) {
	stored, err := engine.NewThreads(db).Show(ctx, firstThread, "")
	if err != nil {
		return "", err
	}
	if messages, ok := stored.State["messages"].([]value.Message); ok {
		stored.State["messages"] = lists.Map(messages, func(m value.Message) string { return m.Content })
	}
	return job.Digest([]string{value.JSON(stored.State)}), nil
}
