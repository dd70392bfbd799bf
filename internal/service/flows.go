package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/service/batch"
	"github.com/graphrun/graphrun/internal/service/kept"
	"github.com/graphrun/graphrun/internal/service/remote"
	"github.com/graphrun/graphrun/internal/service/runner"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// CompileOptions returns the settings as the compiler takes them.
func (s *Service) CompileOptions() dsl.Options {
	c := s.config
	options := dsl.Options{Model: c.Model, BaseURL: c.BaseURL, Getenv: c.Getenv, Store: s.store, Notify: c.Notify}
	switch {
	case IsDatabaseURL(c.DB):
		options.IndexDir = DefaultDB + ".index"
	case c.DB != MemoryDB:
		options.IndexDir = c.DB + ".index"
	}
	return options
}

// Compile returns the flow at path, without its warnings. It is closed with the service.
func (s *Service) Compile(path string, vars map[string]string) (*dsl.Flow, error) {
	source, err := dsl.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		neighbours, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.y*ml"))
		err = fmt.Errorf("%w%s", err, spell.Hint(filepath.Clean(path), slices.DeleteFunc(slices.DeleteFunc(neighbours, discover.IsTest), discover.IsEval)))
	}
	if err != nil {
		return nil, err
	}
	options := s.CompileOptions()
	options.Vars, options.NoWarnings = vars, true
	flow, err := dsl.Compile(source, options)
	if err == nil {
		s.closeLater(flow)
	}
	return flow, err
}

// CompileFor compiles a flow to go on with a thread. If the thread has one of
// the given statuses, the flow's settings get the vars of its open run.
func (c Client) CompileFor(ctx context.Context, path string, vars map[string]string, thread string, statuses ...engine.Status) (*dsl.Flow, error) {
	flow, err := c.service.Compile(path, vars)
	if err != nil || thread == "" || len(flow.Graph.Vars) == 0 {
		return flow, err
	}
	if t, err := c.Threads.Get(ctx, thread); err != nil || !slices.Contains(statuses, t.Status) {
		return flow, nil //nolint:nilerr // The run will report what is wrong with the thread.
	}
	open, err := c.Threads.Show(ctx, thread, "")
	if err != nil || len(open.Vars) == 0 {
		return flow, err
	}
	recorded := map[string]string{}
	for _, v := range flow.Graph.Vars {
		if override, ok := open.Vars[v.Name]; ok {
			recorded[v.Name] = value.Text(override)
		}
	}
	recompiled, err := c.service.Compile(path, recorded)
	if err == nil {
		recompiled.Vars = flow.Vars // a new run, as after an intercept, has its own
	}
	return recompiled, err
}

// Ready reports what a run of the flow would lack. In a cluster only the workers need keys.
func (s *Service) Ready(flow *dsl.Flow) error {
	if s.config.Cluster.Address != "" {
		return nil
	}
	return flow.Ready()
}

// Runner returns what executes a flow for the client. Keep it for several
// runs, since it caches the threads that it has loaded.
func (c Client) Runner(flow *dsl.Flow) runner.Runner {
	inner := c.service.runner(flow.Graph, nil)
	return runner.Func(func(ctx context.Context, input engine.Input, options engine.Options) (*engine.Result, error) {
		if c.endUser != nil { // they go through Runs.Submit
			return nil, errOperatorOnly
		}
		if err := c.Threads.checkOwner(input.Thread, input.User); err != nil {
			return nil, err
		}
		input.User = cmp.Or(c.user, input.User)
		return inner.Start(ctx, input, options)
	})
}

// runner returns the cluster's runner once it is joined, and else this process's.
// If a run waits for a worker, log is told.
func (s *Service) runner(graph *engine.Graph, log func(string)) runner.Runner {
	if s.scheduler == nil {
		return s.localRunner(graph)
	}
	return &remote.Runner{Graph: graph, Threads: engine.NewThreads(s.store), Mailbox: s.store.(remote.Mailbox), Scheduler: s.scheduler, Log: log}
}

// localRunner exports its runs as traces if the OTEL_* variables ask for that.
func (s *Service) localRunner(graph *engine.Graph) runner.Runner {
	local, tracer := engine.NewRunner(graph, s.store), s.tracer()
	if tracer == nil {
		return local
	}
	return runner.Func(func(ctx context.Context, input engine.Input, options engine.Options) (*engine.Result, error) {
		said := cmp.Or(input.Message, strings.Join(slices.Sorted(maps.Values(input.Answers)), "\n"))
		return local.Start(ctx, input, tracer.Watch(graph, said, options))
	})
}

// RunBatch runs a flow once for each line of a batch. It is the operator's, since each line may name a user.
func (o Operator) RunBatch(ctx context.Context, flow *dsl.Flow, config batch.Config) (batch.Summary, error) {
	if err := o.Ping(ctx); err != nil {
		return batch.Summary{}, err
	}
	return batch.Run(ctx, o.service.store, flow.Graph, o.Runner(flow), config)
}

// KeptAnswers returns the models' answers that evaluations have kept.
func (o Operator) KeptAnswers(ctx context.Context, budget engine.Budget, fresh bool) (*kept.Answers, error) {
	return kept.New(o.service.store, budget, fresh), o.Ping(ctx)
}
