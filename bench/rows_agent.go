package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/graphrun/graphrun/bench/job"
)

var cpuEach = measure{func(s sample, units float64) float64 { return s.cpu / units }, formatSeconds, "less", "as much"}

// measureAgent leaves out the mock model's CPU time, since that is a process of its own.
func measureAgent(ctx context.Context, b *bench) (_ []line, err error) {
	url, stop, err := b.startModel(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stop()) }()

	turns := job.Job{Work: "agent", Size: 1, Messages: conversation(b.size(200, 3)), Model: url}
	ours := b.working("graphrun", graphrun, 9, b.file, turns)
	peer := b.working("LangGraph, `create_agent`", langGraph, 3, b.file, turns)
	einoSide := b.working("Eino, no checkpoints", eino, 9, nowhere, turns)
	unsaved := b.working("graphrun", graphrun, 9, inMemory, turns)
	return []line{
		{fmt.Sprintf("An agent's turn with %d rounds of tools, on disk: CPU time", job.Rounds), cpuEach, ours, peer, timesLess(10)},
		{"", cpuEach, ours, einoSide, timesLess(1)},
		{"The same, in memory", cpuEach, unsaved, einoSide, target{}},
	}, b.interleave(ctx, ours, peer, einoSide, unsaved)
}
