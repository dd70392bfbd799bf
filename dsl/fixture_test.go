package dsl_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func noEnvironment(string) string { return "" }

// folderOf writes files into a new folder.
func folderOf(t testing.TB, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return folder
}

func sourceOf(text string) dsl.Source { return dsl.Source{Path: "flow.yaml", Data: []byte(text)} }

func check(text string) dsl.Diagnostics {
	return dsl.Check(sourceOf(text), dsl.Options{Getenv: noEnvironment})
}

// A conversation is one thread of a flow, in memory.
type conversation struct {
	*testing.T
	flow   *dsl.Flow
	runner *engine.Runner
}

func start(t *testing.T, source dsl.Source, options dsl.Options) conversation {
	t.Helper()
	flow, err := dsl.Compile(source, options)
	must(t, err)
	t.Cleanup(func() { must(t, flow.Close()) })
	return conversation{t, flow, engine.NewRunner(flow.Graph, store.InMemory())}
}

func (c conversation) send(message string) *engine.Result {
	c.Helper()
	result, err := c.runner.Start(c.Context(), engine.Input{Target: engine.Target{Thread: "t"}, Message: message, Vars: c.flow.Vars}, engine.Options{})
	must(c, err)
	return result
}
