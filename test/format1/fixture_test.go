// Package format1 proves that this build can go on with a database that the
// first release wrote.
package format1

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/fake"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/internal/testkit/dbfixture"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

const fixture = "testdata/format1.db.gz"

var create = flag.Bool("create", false, "write the fixtures that are missing")

func mustCreate(fixture string) bool {
	_, err := os.Stat(fixture)
	return *create && err != nil
}

// makeFixture records how the fixture was made. It is never written over:
// if a build cannot read it, that build is wrong.
func makeFixture(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	r := openRestaurant(t, bolt.Open(path), "dumplings")
	r.say("done", "ann", "I live in Leeds", "2", "yes")
	_, err := r.runner.Undo(t.Context(), engine.Target{Thread: "done"}, r.options)
	must(t, err)
	r.say("done", "ann", "I live in York", "3", "yes")
	r.say("waiting", "小明", "我住在杭州")
	must(t, r.threads.Fork(t.Context(), "waiting", "", "fork"))
	r.say("fork", "小明", "五")
	must(t, r.db.Close())
	dbfixture.Write(t, readFile(t, path), fixture)
}

// openFixture opens a copy. Its model names a dish that the fixture does not
// hold, so a repeated call shows.
func openFixture(t *testing.T) *restaurant {
	t.Helper()
	if mustCreate(fixture) {
		makeFixture(t)
	}
	return openRestaurant(t, copyOf(t, fixture), "a new call")
}

func copyOf(t *testing.T, fixture string) *bolt.DB { return bolt.Open(dbfixture.Copy(t, fixture)) }

// restoreTables takes the tables into which the first release had imported a fixture.
func restoreTables(t *testing.T, path string) string {
	t.Helper()
	return dbfixture.Restore(t, path, "format1_fixture")
}

// A restaurant is booking.yaml on one database.
type restaurant struct {
	t       *testing.T
	db      store.Store
	runner  *engine.Runner
	threads engine.Threads
	options engine.Options
}

// compile gives a flow a model that always says reply.
func compile(t *testing.T, path, reply string) *dsl.Flow {
	t.Helper()
	embedder := modeltest.Start(t, nil).OnEmbed(func(string) []float32 { return []float32{0.6, 0.8} })
	source, err := dsl.Load(path)
	must(t, err)
	flow, err := dsl.Compile(source, dsl.Options{
		Models: map[string]llms.Model{"default": fake.NewFakeLLM([]string{reply})},
		Getenv: func(name string) string { return map[string]string{"EMBED_URL": embedder.URL}[name] },
	})
	must(t, err)
	t.Cleanup(func() { must(t, flow.Close()) })
	return flow
}

func openRestaurant(t *testing.T, db store.Store, dish string) *restaurant {
	t.Helper()
	flow := compile(t, "testdata/booking.yaml", dish)
	t.Cleanup(func() { must(t, db.Close()) })
	return &restaurant{
		t: t, db: db, runner: engine.NewRunner(flow.Graph, db), threads: engine.NewThreads(db),
		options: engine.Options{Trace: true, Clock: stoppedClock{}},
	}
}

// say sends the messages in turn, and returns the last one's result.
func (r *restaurant) say(thread, user string, messages ...string) (result *engine.Result) {
	r.t.Helper()
	for _, message := range messages {
		var err error
		result, err = r.runner.Start(r.t.Context(), engine.Input{Target: engine.Target{Thread: thread, User: user}, Message: message}, r.options)
		must(r.t, err)
		if result.Status == engine.Failed {
			r.t.Fatal(result.Failure)
		}
	}
	return result
}

type stoppedClock struct{}

func (stoppedClock) Now() time.Time                             { return time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC) }
func (stoppedClock) Sleep(context.Context, time.Duration) error { return nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
