package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

// A Runner has its runs executed by workers.
type Runner struct {
	Graph     *engine.Graph
	Threads   engine.Threads
	Mailbox   Mailbox
	Scheduler Scheduler
	Log       func(string) // if set, is told of runs that wait for a worker, observed or not
}

// A call is a request in flight, and the events that have come for it.
type call struct {
	*Runner
	request
	id, owner string

	started bool
	said    []engine.Event // whole messages, each once
}

// Start is like engine.Runner.Start.
func (r *Runner) Start(ctx context.Context, input engine.Input, options engine.Options) (*engine.Result, error) {
	// Every attempt must mean the same thread and the same run.
	input.Thread, options.Key = cmp.Or(input.Thread, engine.NewThreadID()), cmp.Or(options.Key, rand.Text())
	c := &call{Runner: r, request: request{input, options, options.Observe != nil}, id: r.Mailbox.RequestID(input.Thread, options.Key)}
	thread, err := r.Threads.Get(ctx, input.Thread)
	if err != nil && (input.Continue || !errors.Is(err, store.ErrNotFound)) {
		return nil, err
	}
	c.owner = cmp.Or(thread.User, input.User, engine.DefaultUser)
	if err := r.Threads.Stage(ctx, input.Thread, c.owner, input.Uploads); err != nil {
		return nil, err
	}
	for {
		result, err := c.try(ctx)
		if !errors.Is(err, errTaken) {
			return result, err
		}
		// The key makes it safe to ask again, unless the thread has been erased meanwhile.
		if _, err := r.Threads.Get(ctx, input.Thread); err != nil {
			return nil, err
		}
	}
}

// errTaken arises when two servers wait for one run, as they may after an outage.
var errTaken = errors.New("another front end has taken the outcome")

func (c *call) try(ctx context.Context) (*engine.Result, error) {
	if err := c.post(ctx, c.request); err != nil {
		return nil, err
	}
	err := c.await(ctx)
	if ctx.Err() != nil && !errors.Is(context.Cause(ctx), engine.ErrCancelled) {
		c.emit(engine.Event{Kind: engine.EventNotice, Text: "a run that has been handed over goes on at its worker"})
		return c.end(&engine.Result{Thread: c.input.Thread, User: c.owner, Flow: c.Graph.Name, Status: engine.Unfinished}), nil
	}
	return c.fetchOutcome(context.WithoutCancel(ctx), err)
}

func digest(thread string) string {
	sum := sha256.Sum256([]byte(thread))
	return hex.EncodeToString(sum[:16])
}

func (c *call) post(ctx context.Context, req request) error {
	body, err := encodeRequest(req)
	if err != nil {
		return sentinelError{err.Error(), []error{engine.ErrRefused}}
	}
	return c.Mailbox.Post(ctx, c.id, c.owner, body)
}

// await passes events on until the job has ended.
func (c *call) await(ctx context.Context) error {
	wake, stop := c.Mailbox.Follow(c.id)
	defer stop()
	local, ended := make(chan engine.Event), make(chan error)
	go func() {
		job := Job{Request: c.id, Thread: digest(c.input.Thread), Flow: FlowID{c.Graph.Name, c.Graph.Hash}}
		ended <- c.Scheduler.Run(ctx, job, Hooks{
			Queued: func() error {
				local <- engine.Event{Kind: engine.EventBusy}
				queued := c.request
				queued.input.Queued = true
				return c.post(ctx, queued)
			},
			Unserved: func() {
				text := fmt.Sprintf("waiting for a worker that has this version of the flow %s (%s)", c.Graph.Name, c.Graph.Hash)
				if c.Log != nil {
					c.Log(text)
				}
				local <- engine.Event{Kind: engine.EventNotice, Text: text}
			},
		})
	}()
	for {
		select {
		case e := <-local:
			c.emit(e)
		case <-wake:
			c.relay(context.WithoutCancel(ctx))
		case err := <-ended:
			c.relay(context.WithoutCancel(ctx))
			return err
		}
	}
}

// relay ignores a failure: events only preview what the outcome will say.
func (c *call) relay(ctx context.Context) {
	batches, _ := c.Mailbox.Collect(ctx, c.id)
	for _, batch := range batches {
		events, _ := decodeEvents(batch)
		for _, e := range events {
			if c.isNew(e) {
				c.emit(e)
			}
		}
	}
}

// isNew reports false for an event that a second worker merely repeats.
func (c *call) isNew(e engine.Event) bool {
	saidBefore := slices.ContainsFunc(c.said, func(m engine.Event) bool { return m.Message == e.Message })
	switch e.Kind {
	case engine.EventStart:
		first := !c.started
		c.started = true
		return first
	case engine.EventToken:
		return !saidBefore
	case engine.EventMessage:
		if !saidBefore {
			c.said = append(c.said, e)
		}
		return !saidBefore
	}
	return true
}

func (c *call) emit(e engine.Event) {
	if c.observe {
		e.Thread = c.input.Thread
		c.options.Observe(e)
	}
}

// fetchOutcome prefers what a worker stored to how the scheduler says that the job ended.
func (c *call) fetchOutcome(ctx context.Context, ending error) (*engine.Result, error) {
	_, body, err := c.Mailbox.Open(ctx, c.id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if body == nil && ending == nil {
		return nil, errTaken
	}
	// What cannot be discarded now is swept later.
	defer func() { _ = c.Mailbox.Discard(ctx, c.id) }()
	if body == nil {
		return nil, ending
	}
	o, err := decodeOutcome(body)
	if err = cmp.Or(err, o.err); err != nil {
		return nil, err
	}
	stored, err := c.Threads.Show(ctx, o.result.Thread, o.result.Checkpoint)
	if err != nil {
		return nil, err
	}
	o.result.State, o.result.Reply = stored.State, c.withEarlierReplies(o.result.Reply)
	return c.end(o.result), nil
}

// withEarlierReplies adds what was said by a worker that then died.
func (c *call) withEarlierReplies(reply string) string {
	var parts []string
	for _, message := range c.said {
		if !strings.Contains(reply, message.Text) {
			parts = append(parts, message.Text)
		}
	}
	if reply != "" {
		parts = append(parts, reply)
	}
	return strings.Join(parts, "\n\n")
}

func (c *call) end(result *engine.Result) *engine.Result {
	c.emit(engine.Event{Kind: engine.EventEnd, Run: result.Run, Result: result})
	return result
}
