package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/storage/postgres"
	"github.com/graphrun/graphrun/internal/text/spell"
)

func (a *app) compileOptions() dsl.Options {
	options := dsl.Options{Model: a.model, BaseURL: a.baseURL, Getenv: a.getenv, Store: a.openStore(), Notify: a.notify}
	switch {
	case postgres.IsURL(a.db):
		options.IndexDir = defaultDB + ".index"
	case a.db != memoryDB:
		options.IndexDir = a.db + ".index"
	}
	return options
}

// compile returns the flow at path. Its warnings are left to validate.
func (a *app) compile(path string, vars map[string]string) (*dsl.Flow, error) {
	source, err := dsl.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		neighbours, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.y*ml"))
		err = fmt.Errorf("%w%s", err, spell.Hint(filepath.Clean(path), slices.DeleteFunc(neighbours, discover.IsTest)))
	}
	if err != nil {
		return nil, err
	}
	options := a.compileOptions()
	options.Vars, options.NoWarnings = vars, true
	flow, err := dsl.Compile(source, options)
	if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, flow)
	return flow, nil
}

// compileFor compiles a flow to go on with a thread. If the thread stands in
// one of the given statuses, the flow's settings get the vars of its open run.
func (a *app) compileFor(ctx context.Context, path string, vars map[string]string, thread string, statuses ...engine.Status) (*dsl.Flow, error) {
	flow, err := a.compile(path, vars)
	if err != nil || thread == "" || len(flow.Graph.Vars) == 0 {
		return flow, err
	}
	// What is wrong with the thread is for the Runner to say.
	if t, err := a.threads().Get(ctx, thread); err != nil || !slices.Contains(statuses, t.Status) {
		return flow, nil //nolint:nilerr // see above
	}
	open, err := a.threads().Show(ctx, thread, "")
	if err != nil || len(open.Vars) == 0 {
		return flow, err
	}
	recorded := map[string]string{}
	for _, v := range flow.Graph.Vars {
		if override, ok := open.Vars[v.Name]; ok {
			recorded[v.Name] = value.Text(override)
		}
	}
	recompiled, err := a.compile(path, recorded)
	if err == nil {
		recompiled.Vars = flow.Vars // a new run, as after an intercept, has its own
	}
	return recompiled, err
}
