package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/graphrun/graphrun/bench/job"
)

// The rows in this file time whole processes. On graphrun's side that is the command line.

// takingATurn returns a side whose process adds a turn to a copy of a stored thread.
func (b *bench) takingATurn(name string, p program, runs, earlierTurns int) *side {
	messages := conversation(earlierTurns + 1)
	last := messages[earlierTurns]
	writer, args := p, func(db string) []string { return []string{db, last} }
	if p == commandLine {
		writer, args = graphrun, func(db string) []string {
			return []string{"run", absolute("flows/chat.yaml"), "--db", db, "--thread", "0", "--message", last}
		}
	}
	return &side{
		name: name, program: p, runs: runs, want: reply(earlierTurns+1, last),
		where: b.copies(writer, b.doing(writer, job.Job{Work: "chat", Size: 1, Messages: messages[:earlierTurns]})),
		run:   func(ctx context.Context, db string) (sample, error) { return b.execute(ctx, p, nil, args(db)...) },
	}
}

// committingOnce returns a side whose process opens a stored bbolt file and commits.
func (b *bench) committingOnce(runs int) *side {
	run := func(ctx context.Context, db string) (sample, error) {
		return fromStartToExit(b.execute(ctx, floor, nil, db, "1"))
	}
	return &side{name: "bare Go and one bbolt commit", program: floor, runs: runs, want: "1", where: b.copies(floor, b.committing(10)), run: run}
}

// fromStartToExit is reported, with the time of the whole process.
func fromStartToExit(process sample, err error) (sample, error) {
	s, err := reported(process, err)
	s.seconds = process.seconds
	return s, err
}

func measureProcess(ctx context.Context, b *bench) ([]line, error) {
	ours := b.takingATurn("graphrun", commandLine, 60, 10)
	peer := b.takingATurn("LangGraph", langGraph, 10, 10)
	bare := b.committingOnce(60)
	const work = "Whole process, one turn on a thread of 20 messages: "
	return []line{
		{work + "time", wholeTime, ours, peer, timesLess(70)},
		{"", wholeTime, ours, bare, withinTimes(3)},
		{work + "memory", memory, ours, peer, atMost(25<<20, "25 MiB")},
	}, b.interleave(ctx, ours, peer, bare)
}

func measureColdTurn(ctx context.Context, b *bench) ([]line, error) {
	turns := b.size(1000, 20)
	long := b.takingATurn("graphrun", commandLine, 40, turns)
	short := b.takingATurn("at 10 turns", commandLine, 40, 10)
	return []line{
		{fmt.Sprintf("Whole process, one turn at %s turns", formatCount(turns)), wholeTime, long, short, withinTimes(2)},
	}, b.interleave(ctx, long, short)
}

func measureCrowd(ctx context.Context, b *bench) (_ []line, err error) {
	const delay = 200 * time.Millisecond
	url, stop, err := b.startModel(ctx, delay)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stop()) }()

	messages := conversation(b.size(1000, 20))
	var batch bytes.Buffer
	for _, message := range messages {
		fmt.Fprintf(&batch, "{\"message\": %q}\n", message)
	}
	ours := &side{name: "graphrun", program: commandLine, runs: 9, want: job.Digest(messages), where: b.file}
	ours.run = func(ctx context.Context, db string) (sample, error) {
		return digestReplies(b.execute(ctx, commandLine, batch.Bytes(), "run", absolute("flows/model.yaml"), "--db", db,
			"--model", "openai/mock", "--base-url", url, "--batch", "-", "--concurrency", fmt.Sprint(len(messages))))
	}
	bare := &side{name: "bare Go making the same calls", program: callers, runs: ours.runs, want: ours.want, where: nowhere}
	calls, _ := json.Marshal(job.Job{Model: url, Messages: messages}) // it holds only texts and numbers
	bare.run = func(ctx context.Context, _ string) (sample, error) {
		return fromStartToExit(b.execute(ctx, callers, calls))
	}
	model := &side{name: "the model's own time", samples: []sample{{seconds: delay.Seconds()}}}
	work := fmt.Sprintf("Whole process, %s threads at once, each calling a mock model: ", formatCount(len(messages)))
	return []line{
		{work + "time", wholeTime, ours, model, withinTimes(2)},
		{"", wholeTime, ours, bare, withinTimes(1.3)},
		{"The same: memory", memory, ours, nil, atMost(300e6, "300 MB")},
	}, b.interleave(ctx, ours, bare)
}

func digestReplies(s sample, err error) (sample, error) {
	var replies []string
	for line := range strings.Lines(s.result) {
		var result struct{ Reply string }
		err = errors.Join(err, json.Unmarshal([]byte(line), &result))
		replies = append(replies, result.Reply)
	}
	s.result = job.Digest(replies)
	return s, err
}

func (b *bench) startModel(ctx context.Context, delay time.Duration) (url string, stop func() error, err error) {
	if err := b.install(ctx, mockModel); err != nil {
		return "", nil, err
	}
	cmd := b.command(ctx, mockModel, "-delay", delay.String())
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return "", nil, err
	}
	stop = func() error { return errors.Join(stdin.Close(), cmd.Wait()) }
	if url, err = bufio.NewReader(stdout).ReadString('\n'); err != nil {
		return "", nil, errors.Join(fmt.Errorf("the mock model did not start: %w", err), stop())
	}
	return strings.TrimSpace(url), stop, nil
}
