package main

import (
	"context"
	"fmt"

	"github.com/graphrun/graphrun/bench/job"
)

// A row is one piece of work. It gives one or more lines of the table.
type row struct {
	name    string
	measure func(context.Context, *bench) ([]line, error)
}

// The row process comes first: on Linux a child's peak memory is never less than its parent's.
var rows = []row{
	{"process", measureProcess},
	{"step", measureStep},
	{"memory", measureStepInMemory},
	{"tool", measureTool},
	{"thread", measureThread},
	{"cold", measureColdTurn},
	{"fanout", measureFanOut},
	{"crowd", measureCrowd},
	{"postgres", measurePostgres},
	{"growth", measureGrowth},
}

func rowNames() (names []string) {
	for _, r := range rows {
		names = append(names, r.name)
	}
	return names
}

func measureStep(ctx context.Context, b *bench) ([]line, error) {
	steps := job.Job{Work: "loop", Size: b.size(2000, 10)}
	ours := b.working("graphrun", graphrun, 15, b.file, steps)
	peer := b.working("LangGraph", langGraph, 5, b.file, steps)
	return []line{
		{"A step of a counter loop, on disk", timeEach, ours, peer, timesLess(100)},
	}, b.interleave(ctx, ours, peer)
}

func measureStepInMemory(ctx context.Context, b *bench) ([]line, error) {
	steps := job.Job{Work: "loop", Size: b.size(2000, 10)}
	ours := b.working("graphrun", graphrun, 15, inMemory, steps)
	einoSide := b.working("Eino, no checkpoints", eino, 15, nowhere, steps)
	peer := b.working("LangGraph", langGraph, 5, inMemory, steps)
	return []line{
		{"The same, in memory", timeEach, ours, einoSide, timesLess(1)},
		{"", timeEach, ours, peer, target{}},
	}, b.interleave(ctx, ours, einoSide, peer)
}

func measureTool(ctx context.Context, b *bench) ([]line, error) {
	steps := job.Job{Work: "tool", Size: b.size(500, 10)}
	ours := b.working("graphrun", graphrun, 9, b.file, steps)
	peer := b.working("LangGraph", langGraph, 5, b.file, steps)
	commit := &side{name: "a bbolt commit", program: floor, runs: 9, units: steps.Size, want: expected(steps), where: b.file, run: b.committing(steps.Size)}
	return []line{
		{"A step that calls a tool, so that both sync", timeEach, ours, peer, timesLess(1)},
		{"", timeEach, ours, commit, withinTimes(3)},
	}, b.interleave(ctx, ours, peer, commit)
}

func withDelta(j job.Job) job.Job {
	j.Delta = true
	return j
}

func measureThread(ctx context.Context, b *bench) ([]line, error) {
	chat := job.Job{Work: "chat", Size: 1, Messages: conversation(b.size(1000, 10))}
	ours := b.working("graphrun", graphrun, 8, b.file, chat)
	// These take minutes.
	delta := b.working("LangGraph, DeltaChannel", langGraph, 2, b.file, withDelta(chat))
	plain := b.working("LangGraph", langGraph, 1, b.file, chat)
	work := fmt.Sprintf("One thread of %s turns: ", formatCount(len(chat.Messages)))
	return []line{
		{work + "time", wholeTime, ours, delta, timesLess(30)},
		{"", wholeTime, ours, plain, target{}},
		{work + "disk", disk, ours, delta, atMost(4<<20, "4 MiB")},
		{"", disk, ours, plain, target{}},
	}, b.interleave(ctx, ours, delta, plain)
}

func measureFanOut(ctx context.Context, b *bench) ([]line, error) {
	items := job.Job{Work: "fanout", Size: b.size(1000, 10)}
	ours := b.working("graphrun", graphrun, 15, b.file, items)
	peer := b.working("LangGraph", langGraph, 3, b.file, items)
	bare := b.working("LangGraph, no checkpoints", langGraph, 3, nowhere, items)
	return []line{
		{fmt.Sprintf("Fan-out to %s items, on disk", formatCount(items.Size)), wholeTime, ours, peer, timesLess(100)},
		{"", wholeTime, ours, bare, timesLess(100)},
	}, b.interleave(ctx, ours, peer, bare)
}

func measurePostgres(ctx context.Context, b *bench) ([]line, error) {
	chat := job.Job{Work: "chat", Size: b.size(5, 1), Messages: conversation(b.size(100, 10))}
	ours := b.working("graphrun", graphrun, 6, b.schema, chat)
	plain := b.working("LangGraph", langGraph, 3, b.schema, chat)
	delta := b.working("LangGraph, DeltaChannel", langGraph, 2, b.schema, withDelta(chat))
	work := fmt.Sprintf("PostgreSQL, threads of %d turns: ", len(chat.Messages))
	return []line{
		{work + "turns a second", rate, ours, plain, timesLess(10)},
		{"", rate, ours, delta, target{}},
		{work + "bytes a turn", diskEach, ours, plain, timesLess(10)},
		{"", diskEach, ours, delta, target{}},
	}, b.interleave(ctx, ours, plain, delta)
}
