package dsl

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

// Threads tries the old version's stored threads against the new one. It
// returns a finding for each that would break, and how many it tried.
func (c *Change) Threads(ctx context.Context, s store.Store) (broken Diagnostics, tried int, err error) {
	threads, g := engine.NewThreads(s), c.after.graph
	for _, name := range c.Names {
		runner := engine.NewRunner(&engine.Graph{Name: name, Fields: g.Fields, Vars: g.Vars, Nodes: g.Nodes, Edges: g.Edges}, s)
		for thread, err := range threads.List(ctx, engine.Filter{Flow: name}) {
			if err != nil {
				return nil, tried, err
			}
			why, err := c.whyBroken(ctx, runner, threads, thread)
			if tried++; err != nil {
				return nil, tried, err
			}
			if why != "" {
				broken.Errorf(fileStart(c.after.source.Path), "thread-breaks",
					"thread %q (user %s, %s) would break: %s", thread.ID, thread.User, thread.Status, why)
			}
		}
	}
	return broken.Sorted(), tried, nil
}

func (c *Change) whyBroken(ctx context.Context, runner *engine.Runner, threads engine.Threads, thread engine.Thread) (string, error) {
	if c.renamed && thread.Flow != c.after.graph.Name {
		return fmt.Sprintf("it belongs to the flow %q", thread.Flow), nil
	}
	if err := runner.Fits(ctx, thread.ID); errors.Is(err, engine.ErrRefused) {
		return strings.ReplaceAll(strings.TrimPrefix(err.Error(), fmt.Sprintf("thread %q: ", thread.ID)), "\n", "; "), nil
	} else if err != nil || thread.Status != engine.Waiting {
		return "", err
	}
	open, err := threads.Show(ctx, thread.ID, "")
	if err != nil {
		return "", err
	}
	for _, question := range open.Questions {
		for node := question.Node; node != "."; node = path.Dir(node) {
			if c.questions[node] {
				return "it waits on the question of " + question.Node, nil
			}
		}
	}
	return "", nil
}
