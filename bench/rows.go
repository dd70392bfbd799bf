package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/graphrun/graphrun/bench/job"
)

// A row is one piece of work. It gives one or more lines of the table.
type row struct {
	name    string
	measure func(context.Context, *bench) ([]line, error)
}

// The rows that take a process's memory come first: on Linux a child's peak memory is never less than its parent's.
var rows = []row{
	{"process", measureProcess},
	{"history", measureHistory},
	{"refusal", measureRefusal},
	{"step", measureStep},
	{"memory", measureStepInMemory},
	{"tool", measureTool},
	{"thread", measureThread},
	{"subflow", measureSubflow},
	{"rewrite", measureRewriting},
	{"cold", measureColdTurn},
	{"fanout", measureFanOut},
	{"crowd", measureCrowd},
	{"agent", measureAgent},
	{"server", measureServer},
	{"postgres", measurePostgres},
	{"growth", measureGrowth},
	{"delete", measureDeletions},
	{"erase", measureErase},
	{"search", measureThreadSearch},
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

// measureGrowth compares graphrun with itself at a tenth of the size.
func measureGrowth(ctx context.Context, b *bench) ([]line, error) {
	size := b.size(10_000, 100)
	large, err := b.growthSides(ctx, size)
	if err != nil {
		return nil, err
	}
	small, err := b.growthSides(ctx, size/10)
	if err != nil {
		return nil, err
	}
	var lines []line
	var sides []*side
	for i, g := range large {
		small[i].name = "at a tenth of the size"
		sides = append(sides, g.side, small[i].side)
		lines = append(lines, line{g.name, wholeTime, g.side, small[i].side, withinTimes(g.allowed)})
		if g.writes {
			lines = append(lines, line{"The same: disk", disk, g.side, small[i].side, withinTimes(g.allowed)})
		}
	}
	return lines, b.interleave(ctx, sides...)
}

// A growing is a side whose size is varied.
type growing struct {
	*side
	allowed float64 // how much more it may cost at ten times the size
	writes  bool    // its use of the disk is of interest too
}

func (b *bench) growthSides(ctx context.Context, size int) ([]growing, error) {
	const constant = 2
	threads := 10 * size
	chat := job.Job{Work: "chat", Size: 1, Messages: conversation(size)}
	fill := job.Job{Work: "fill", Size: threads, Messages: conversation(1)}
	longThread, err := b.stored(ctx, graphrun, b.doing(graphrun, chat))
	if err != nil {
		return nil, err
	}
	manyThreads, err := b.stored(ctx, graphrun, b.doing(graphrun, fill))
	if err != nil {
		return nil, err
	}
	reading := func(name, db string, j job.Job, want string) *side {
		return &side{name: name, program: graphrun, runs: 9, want: want, where: at(db), run: b.doing(graphrun, j)}
	}
	n, many := formatCount(size), formatCount(threads)
	return []growing{
		{b.working(fmt.Sprintf("Take %s turns in one thread", n), graphrun, 2, b.file, chat), linear, true},
		{reading("Load that thread", longThread, job.Job{Work: "load"}, expected(chat)), linear, false},
		{reading("Read its whole history", longThread, job.Job{Work: "history"}, strconv.Itoa(4*size)), linear, false},
		{b.working(fmt.Sprintf("Fan out to %s items", n), graphrun, 9, b.file, job.Job{Work: "fanout", Size: size}), linear, false},
		{b.working(fmt.Sprintf("Append to a list in each of %s steps", n), graphrun, 9, b.file, job.Job{Work: "append", Size: size}), linear, false},
		{b.working(fmt.Sprintf("Start %s threads in one file, 100 at a time", many), graphrun, 1, b.file, fill), linear, true},
		{reading("List them all", manyThreads, job.Job{Work: "list", Size: threads}, strconv.Itoa(threads)), linear, false},
		{reading("List the latest 50", manyThreads, job.Job{Work: "list", Size: 50}, "50"), constant, false},
	}, nil
}
