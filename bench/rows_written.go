package main

import (
	"context"
	"fmt"

	"github.com/graphrun/graphrun/bench/job"
)

// The rows in this file check that the disk follows what changed, however a flow writes it.

// A deeper tree and colder caches make work that is linear somewhat more than ten times as costly.
const linear = 15

func (b *bench) takingTurnsOf(name, flow string, turns, runs int, where place) *side {
	return b.working(name, graphrun, runs, where, job.Job{Work: "turns", Flow: flow, Size: 1, Messages: conversation(turns)})
}

// A database is a place with its name, as it reads after a piece of work.
type database struct {
	name string
	place
}

func (b *bench) databases() []database {
	if b.postgres == "" {
		return []database{{"", b.file}}
	}
	return []database{{"", b.file}, {", on PostgreSQL", b.schema}}
}

// sidesOf returns each side of the lines once.
func sidesOf(lines []line) (sides []*side) {
	seen := map[*side]bool{nil: true}
	for _, l := range lines {
		for _, s := range []*side{l.ours, l.other} {
			if !seen[s] {
				seen[s], sides = true, append(sides, s)
			}
		}
	}
	return sides
}

func measureSubflow(ctx context.Context, b *bench) (lines []line, _ error) {
	size := b.size(500, 5)
	for _, db := range b.databases() {
		for _, turns := range []int{size, 10 * size} {
			plain := b.takingTurnsOf("without the subflow", "echo", turns, 3, db.place)
			passed := b.takingTurnsOf("graphrun", "subflow", turns, 3, db.place)
			nested := b.takingTurnsOf("graphrun", "nested", turns, 3, db.place)
			lines = append(lines,
				line{fmt.Sprintf("%s turns that pass `messages` through a subflow%s: disk", formatCount(turns), db.name), disk, passed, plain, withinTimes(2)},
				line{"The same: time", wholeTime, passed, plain, withinTimes(2)},
				line{"The same through two: disk", disk, nested, plain, withinTimes(2)},
			)
		}
	}
	return lines, b.interleave(ctx, sidesOf(lines)...)
}

func measureRewriting(ctx context.Context, b *bench) (lines []line, _ error) {
	size := b.size(1000, 5)
	for _, db := range b.databases() {
		for _, turns := range []int{size, 10 * size} {
			reduced := b.takingTurnsOf("graphrun", "reduced", turns, 1, db.place)
			appended := b.takingTurnsOf("by `append`", "appended", turns, 1, db.place)
			lines = append(lines, line{fmt.Sprintf("A list that grows by an `expr` reducer, %s turns%s: disk", formatCount(turns), db.name), disk, reduced, appended, withinTimes(2)})
		}
		long := b.takingTurnsOf("graphrun", "rewritten", 10*size, 1, db.place)
		short := b.takingTurnsOf("at a tenth of the size", "rewritten", size, 1, db.place)
		lines = append(lines, line{fmt.Sprintf("A list, a window, a map and a text, each set whole in %s turns%s: disk", formatCount(10*size), db.name), disk, long, short, withinTimes(linear)})

		writing := func(name string, steps int) *side {
			return b.working(name, graphrun, 1, db.place, job.Job{Work: "unchanged", Size: steps, Messages: conversation(500)})
		}
		once := writing("at one step", 1)
		for _, steps := range []int{b.size(50, 2), b.size(500, 20)} {
			lines = append(lines, line{fmt.Sprintf("A text of 100 KB, written again in %d steps%s: disk", steps, db.name), disk, writing("graphrun", steps), once, withinTimes(2)})
		}
	}
	return lines, b.interleave(ctx, sidesOf(lines)...)
}
