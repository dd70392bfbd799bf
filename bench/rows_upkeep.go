package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/bench/job"
)

// The rows in this file delete, erase and search beside a server.

const stock program = "./sides/stock"

var slowestTurn = measure{func(s sample, _ float64) float64 { return s.longest }, formatSeconds, "faster", "as long"}

// A deletion is a command that removes all that a job of stock has stored.
type deletion struct {
	name, stock string
	command     string // none for the server's sweep
	want        func(size int) string
}

func measureDeletions(ctx context.Context, b *bench) (lines []line, err error) {
	deleted := func(size int) string { return fmt.Sprintf(`{"deleted":%d}`, size) }
	for _, d := range []deletion{
		{"`memory delete --all`, %s records", "memories", "memory delete --all --user ann", deleted},
		{"`memory prune`, %s records", "memories", "memory prune --older-than 1d", deleted},
		{"The server's sweep, %s records", "expired", "", func(size int) string { return fmt.Sprint(size) }},
		{"`threads prune`, %s threads", "threads", "threads prune --older-than 1d",
			func(size int) string { return fmt.Sprintf(`{"threads":%d,"checkpoints":0}`, size) }},
		{"`threads prune --keep`, %s checkpoints", "long", "threads prune --keep 100",
			func(size int) string { return fmt.Sprintf(`{"threads":0,"checkpoints":%d}`, size-100) }},
		{"`threads delete`, %s checkpoints", "long", "threads delete long", func(int) string { return `{"threads":1,"checkpoints":0}` }},
	} {
		size := b.size(20_000, 120)
		small, large := b.deleting(d, size), b.deleting(d, 10*size)
		small.name = "at a tenth of the size"
		lines = append(lines,
			line{large.name + ": time", wholeTime, large, small, withinTimes(15)},
			line{"The same: the slowest turn beside it", slowestTurn, large, small, atMost(0.1, "100 ms")},
		)
		if err := b.interleave(ctx, small, large); err != nil {
			return nil, err
		}
	}
	return lines, nil
}

func (b *bench) deleting(d deletion, size int) *side {
	s := &side{name: fmt.Sprintf(d.name, formatCount(size)), program: commandLine, runs: 1, want: d.want(size), where: b.file}
	s.run = func(ctx context.Context, db string) (sample, error) {
		if err := b.stock(ctx, db, d.stock, size); err != nil {
			return sample{}, err
		}
		return b.beside(ctx, db, func(s *chatServer) (sample, error) {
			if d.command == "" {
				return s.takingTurns(ctx, s.awaitSweep)
			}
			return s.takingTurns(ctx, b.commanding(db, d.command))
		})
	}
	return s
}

func (b *bench) stock(ctx context.Context, db, work string, size int) error {
	err := b.install(ctx, stock)
	if err == nil {
		_, err = b.doing(stock, job.Job{Work: work, Size: size})(ctx, db)
	}
	return err
}

func (b *bench) commanding(db, command string) func(context.Context) (sample, error) {
	return func(ctx context.Context) (sample, error) {
		s, err := b.execute(ctx, commandLine, nil, append(strings.Fields(command), "--db", db, "--json")...)
		s.result = strings.Join(strings.Fields(s.result), "")
		return s, err
	}
}

// measureErase erases one of ten users, whose threads lie among the others'.
func measureErase(ctx context.Context, b *bench) (lines []line, err error) {
	for _, threads := range []int{b.size(5_000, 10), b.size(50_000, 100)} {
		erasing := func(db, user string, want int) *side {
			return &side{
				name: "erasing " + user, program: commandLine, runs: 1, where: at(db), want: fmt.Sprintf(`{"erased":%q,"threads":%d}`, user, want),
				run: func(ctx context.Context, db string) (sample, error) {
					return b.beside(ctx, db, func(s *chatServer) (sample, error) {
						return s.takingTurns(ctx, b.commanding(db, "db erase --user "+user))
					})
				},
			}
		}
		var absent, present *side
		file, err := b.file(ctx, func(ctx context.Context, db string) (sample, error) {
			if err := b.stock(ctx, db, "bulky", threads); err != nil {
				return sample{}, err
			}
			absent, present = erasing(db, "nobody", 0), erasing(db, "user-3", threads/10)
			return sample{}, b.interleave(ctx, absent, present)
		})
		if err != nil {
			return nil, err
		}
		lines = append(lines,
			line{fmt.Sprintf("`db erase` of a tenth of %s: time", formatBytes(file.disk)), wholeTime, present, nil, target{}},
			line{"The same: the slowest turn beside it", slowestTurn, present, nil, atMost(1, "1 s")},
			line{"The same, of a name that does not exist: time", wholeTime, absent, nil, atMost(1, "1 s")},
		)
	}
	return lines, nil
}

// threadSearches are bodies of POST /threads/search, with the number of threads on the first page. Stock explains them.
var threadSearches = []struct {
	name, body string
	found      int
}{
	{"three ids", `{"ids": ["old-1", "old-5", "old-9"]}`, 3},
	{"a rare status", `{"status": "error"}`, 10},
	{"an absent status", `{"status": "interrupted"}`, 0},
	{"common metadata", `{"metadata": {"team": "team-1"}}`, 10},
	{"unique metadata", `{"metadata": {"ticket": 500}}`, 1},
	{"absent metadata", `{"metadata": {"team": "none"}}`, 0},
	{"a flow, a rare user and common metadata", `{"user_id": "founder", "metadata": {"graph_id": "chat", "team": "team-1"}}`, 7},
	{"a status and metadata that never meet", `{"status": "idle", "metadata": {"plan": "trial"}}`, 0},
}

func measureThreadSearch(ctx context.Context, b *bench) ([]line, error) {
	few, many := b.size(1000, 600), b.size(100_000, 700)
	lines, err := b.searchLines(ctx, "", b.file, few, many, b.size(10*many, 800))
	if err != nil || b.postgres == "" {
		return lines, err
	}
	more, err := b.searchLines(ctx, " on PostgreSQL", b.schema, few, many)
	return slices.Concat(lines, more), err
}

// searchLines compares each search among more threads with the same among few.
func (b *bench) searchLines(ctx context.Context, where string, in place, few int, more ...int) (lines []line, err error) {
	base, err := b.searching(ctx, in, few)
	if err != nil {
		return nil, err
	}
	for _, threads := range more {
		sides, err := b.searching(ctx, in, threads)
		if err != nil {
			return nil, err
		}
		for i, search := range threadSearches {
			work := "The same, by " + search.name
			if i == 0 {
				work = fmt.Sprintf("`threads.search` among %s threads%s, by %s", formatCount(threads), where, search.name)
			}
			lines = append(lines, line{work, wholeTime, sides[i], base[i], withinTimes(3)})
		}
	}
	return lines, nil
}

// searching returns a side for each search, with its samples taken.
func (b *bench) searching(ctx context.Context, in place, threads int) (sides []*side, err error) {
	_, err = in(ctx, func(ctx context.Context, db string) (sample, error) {
		if err := b.stock(ctx, db, "threads", threads); err != nil {
			return sample{}, err
		}
		return b.beside(ctx, db, func(s *chatServer) (sample, error) {
			for _, search := range threadSearches {
				sides = append(sides, &side{
					name: "among " + formatCount(threads), program: commandLine, runs: 51, where: nowhere, want: fmt.Sprint(search.found),
					run: func(ctx context.Context, _ string) (sample, error) {
						var found []any
						began := time.Now()
						err := s.post(ctx, "/threads/search", search.body, &found)
						return sample{seconds: time.Since(began).Seconds(), result: fmt.Sprint(len(found))}, err
					},
				})
			}
			return sample{}, b.interleave(ctx, sides...)
		})
	})
	return sides, err
}
