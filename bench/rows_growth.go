package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/graphrun/graphrun/bench/job"
)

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
	// A deeper tree and colder caches make work that is linear somewhat more than ten times as costly.
	const linear, constant = 15, 2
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
