package main

import (
	"context"
	"strconv"

	"github.com/graphrun/graphrun/bench/job"
	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// runAgent gives each message to the agent, in a thread of its own. The result is read back from them all.
func runAgent(ctx context.Context, db store.Store, j *job.Job) (string, error) {
	r, err := compileWith("agent", db, dsl.Options{Model: "openai/mock", BaseURL: j.Model})
	if err == nil {
		err = r.say(ctx, "warm-up", "hello")
	}
	if err != nil {
		return "", err
	}
	j.StartTimer()
	for i, message := range j.Messages {
		if err := r.say(ctx, strconv.Itoa(i), message); err != nil {
			return "", err
		}
	}
	j.StopTimer()
	var lines []string
	for i := range j.Messages {
		stored, err := engine.NewThreads(db).Show(ctx, strconv.Itoa(i), "")
		if err != nil {
			return "", err
		}
		messages, _ := stored.State["messages"].([]value.Message)
		for _, m := range messages {
			lines = append(lines, m.Content)
		}
	}
	return job.Digest(lines), nil
}
