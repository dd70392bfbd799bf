package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"slices"
	"strconv"

	"github.com/graphrun/graphrun/bench/job"
)

// A sample is what one run of one side measured.
type sample struct {
	seconds float64
	cpu     float64 // in seconds
	memory  float64 // the process's peak, in bytes
	disk    float64 // in bytes
	longest float64 // the seconds of the slowest turn beside the work
	result  string
}

// A side is one way to do the work of a row.
type side struct {
	name    string
	program program
	runs    int
	units   int    // the steps or turns in a run, for figures that are given for one
	want    string // the result, worked out by the benchmark itself
	where   place
	run     trial

	samples []sample
}

// interleave runs the sides in turn, so that a change in the machine's load affects them all.
func (b *bench) interleave(ctx context.Context, sides ...*side) error {
	sides = slices.DeleteFunc(sides, func(s *side) bool { return b.alone && s.program.isPeer() })
	rounds := 0
	for _, s := range sides {
		if err := b.install(ctx, s.program); err != nil {
			return err
		}
		s.runs = b.size(s.runs, 1)
		rounds = max(rounds, s.runs)
	}
	for round := 1; round <= rounds; round++ {
		for _, s := range sides {
			if len(s.samples) >= round*s.runs/rounds { // fewer runs are spread over the rounds
				continue
			}
			if err := s.takeSample(ctx); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

func (s *side) takeSample(ctx context.Context) error {
	taken, err := s.where(ctx, s.run)
	if err != nil {
		return err
	}
	if taken.result != s.want {
		return fmt.Errorf("the result is %.80q, and should be %.80q", taken.result, s.want)
	}
	if taken.seconds > 5 {
		log.Printf("%s took %s", s.name, formatSeconds(taken.seconds))
	}
	s.samples = append(s.samples, taken)
	return nil
}

// doing returns a trial in which a program does a job, and reports its own time.
func (b *bench) doing(p program, j job.Job) trial {
	return func(ctx context.Context, db string) (sample, error) {
		j.DB = db
		request, err := json.Marshal(j)
		if err != nil {
			return sample{}, err
		}
		return reported(b.execute(ctx, p, request))
	}
}

// committing returns a trial in which a bare program commits to bbolt, and reports its own time.
func (b *bench) committing(commits int) trial {
	return func(ctx context.Context, db string) (sample, error) {
		return reported(b.execute(ctx, floor, nil, db, strconv.Itoa(commits)))
	}
}

func reported(process sample, err error) (sample, error) {
	var outcome job.Outcome
	if err == nil {
		err = json.Unmarshal([]byte(process.result), &outcome)
	}
	return sample{seconds: outcome.Seconds, cpu: outcome.CPU, memory: process.memory, result: outcome.Result}, err
}

// working returns a side that does a job.
func (b *bench) working(name string, p program, runs int, where place, j job.Job) *side {
	return &side{name: name, program: p, runs: runs, units: j.Size * max(1, len(j.Messages)), want: expected(j), where: where, run: b.doing(p, j)}
}
