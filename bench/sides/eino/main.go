// Eino runs the counter loop and the agent on Eino, which keeps no checkpoints.
package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/cloudwego/eino/compose"

	"github.com/graphrun/graphrun/bench/job"
)

func main() {
	job.Serve(func(j *job.Job) (string, error) {
		if j.Work == "agent" {
			return runAgent(j)
		}
		return loop(j)
	})
}

type state struct{ count, limit int }

func loop(j *job.Job) (string, error) {
	ctx := context.Background()
	graph, err := compile(ctx, j.Size)
	if err != nil {
		return "", err
	}
	if _, err := graph.Invoke(ctx, state{limit: 1}); err != nil { // to warm up
		return "", err
	}
	j.StartTimer()
	final, err := graph.Invoke(ctx, state{limit: j.Size})
	j.StopTimer()
	return strconv.Itoa(final.count), err
}

func compile(ctx context.Context, steps int) (compose.Runnable[state, state], error) {
	step := func(_ context.Context, s state) (state, error) {
		s.count++
		return s, nil
	}
	route := func(_ context.Context, s state) (string, error) {
		if s.count < s.limit {
			return "step", nil
		}
		return compose.END, nil
	}
	g := compose.NewGraph[state, state]()
	err := errors.Join(
		g.AddLambdaNode("step", compose.InvokableLambda(step)),
		g.AddEdge(compose.START, "step"),
		g.AddBranch("step", compose.NewGraphBranch(route, map[string]bool{"step": true, compose.END: true})),
	)
	if err != nil {
		return nil, err
	}
	return g.Compile(ctx, compose.WithMaxRunSteps(steps+1))
}
