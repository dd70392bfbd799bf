package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"slices"
	"strconv"

	"github.com/graphrun/graphrun/bench/job"
)

// A sample is what one run of one side measured.
type sample struct {
	seconds float64
	memory  float64 // the process's peak, in bytes
	disk    float64 // in bytes
	result  string
}

// A side is one way to do the work of a row.
type side struct {
	name    string
	program program
	runs    int
	units   int    // the steps or turns in a run, for figures that are given for one
	want    string // the result, worked out by the benchmark itself
	run     func(context.Context) (sample, error)

	samples []sample
}

// race runs the sides in turn, so that a change in the machine's load meets them all.
func (b *bench) race(ctx context.Context, sides ...*side) error {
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
	taken, err := s.run(ctx)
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

// work has a program do a job, and returns the time that it reports.
func (b *bench) work(ctx context.Context, p program, j job.Job) (sample, error) {
	request, err := json.Marshal(j)
	if err != nil {
		return sample{}, err
	}
	return reported(b.execute(ctx, p, request))
}

func reported(process sample, err error) (sample, error) {
	var outcome job.Outcome
	if err == nil {
		err = json.Unmarshal([]byte(process.result), &outcome)
	}
	return sample{seconds: outcome.Seconds, memory: process.memory, result: outcome.Result}, err
}

// working returns a side that does a job in a new database each time.
func (b *bench) working(name string, p program, runs int, where place, j job.Job) *side {
	s := &side{name: name, program: p, runs: runs, units: j.Size * max(1, len(j.Messages)), want: expected(j)}
	s.run = func(ctx context.Context) (sample, error) {
		return within(ctx, where, func(address string) (sample, error) {
			j.DB = address
			return b.work(ctx, p, j)
		})
	}
	return s
}

// committing returns a side that only commits to bbolt.
func (b *bench) committing(runs, commits int) *side {
	s := &side{name: "a bbolt commit", program: floor, runs: runs, units: commits, want: strconv.Itoa(commits)}
	s.run = func(ctx context.Context) (sample, error) {
		return within(ctx, b.file, func(address string) (sample, error) {
			return reported(b.execute(ctx, floor, nil, address, s.want))
		})
	}
	return s
}

// within calls use with a new database, and adds its size to the sample.
func within(ctx context.Context, where place, use func(address string) (sample, error)) (s sample, err error) {
	db, err := where(ctx)
	if err != nil {
		return s, err
	}
	if s, err = use(db.address()); err == nil {
		s.disk, err = db.size(ctx)
	}
	return s, errors.Join(err, db.remove(context.WithoutCancel(ctx)))
}
