package service_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/queue"
)

const echoFlow = "version: 1\nnodes:\n  say: {type: reply, text: hi}\nedges:\n  - {from: START, to: say}\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorOf(_ any, err error) error { return err }

// serving returns a service that executes queued runs of the flow echo.
func serving(t *testing.T, config queue.Config) *service.Service {
	folder, log := t.TempDir(), slog.New(slog.DiscardHandler)
	must(t, os.WriteFile(filepath.Join(folder, "echo.yaml"), []byte(echoFlow), 0o600))
	s := service.Open(service.Config{DB: service.MemoryDB, Getenv: func(string) string { return "" }, Notify: func(string) {}})
	must(t, errorOf(s.Operator().LoadFlows(t.Context(), []string{folder}, log)))
	config.Log, config.OnEnd = log, func(queue.Outcome) {}
	q, stop, err := s.Operator().StartQueue(t.Context(), config, false)
	must(t, err)
	t.Cleanup(func() {
		q.Close(t.Context())
		stop()
		must(t, s.Close())
	})
	return s
}

func TestAUserReachesNothingOfAnothers(t *testing.T) {
	s, ctx := serving(t, queue.Config{MaxRuns: 1}), t.Context()
	ann, bob := s.User("ann"), s.User("bob")
	flow, err := ann.RunnableFlow("echo")
	must(t, err)
	run, err := ann.Runs.Submit(ctx, flow, engine.Thread{ID: "t"}, queue.Record{Request: &queue.Request{}}, false)
	must(t, err)
	must(t, errorOf(run.Wait(ctx)))
	thread, err := ann.Threads.Get(ctx, "t")
	must(t, err)
	anns := memory.UserNamespace("ann")
	remembered, err := ann.Memory(anns)
	must(t, err)
	must(t, errorOf(remembered.Apply(ctx, "", memory.Change{Namespace: anns, Text: "Likes tea"})))

	start := func(target engine.Target) error {
		return errorOf(bob.Runner(flow.Flow).Start(ctx, engine.Input{Target: target}, engine.Options{}))
	}
	for name, err := range map[string]error{
		"run on her thread":    start(engine.Target{Thread: "t"}),
		"run in her name":      start(engine.Target{User: "ann"}),
		"submit on her thread": errorOf(bob.Runs.Submit(ctx, flow, thread, queue.Record{Request: &queue.Request{}}, false)),
		"submit in her name":   errorOf(bob.Runs.Submit(ctx, flow, engine.Thread{ID: "new"}, queue.Record{User: "ann", Request: &queue.Request{}}, false)),
		"get her run":          errorOf(bob.Runs.Get(ctx, "t", run.ID)),
		"list her runs":        errorOf(bob.Runs.List(ctx, "t", 0)),
		"join her run":         errorOf(bob.Runs.Join(ctx, "t", run.ID)),
		"cancel her run":       bob.Runs.Cancel(ctx, "t", run.ID),
		"delete her run":       bob.Runs.Delete(ctx, "t", run.ID),
		"update her thread":    errorOf(bob.Threads.Update(ctx, flow.Graph, "t", "", engine.Edits{}, engine.Options{})),
		"undo her run":         bob.Threads.Undo(ctx, flow.Graph, "t"),
		"delete her thread":    bob.Threads.Delete(ctx, "t"),
		"open her memory":      errorOf(bob.Memory(store.Namespace{"users", "ann", "notes"})),
	} {
		if !errors.Is(err, engine.ErrRefused) {
			t.Errorf("bob could %s: %v", name, err)
		}
	}
	for name, client := range map[string]service.Client{"ann": ann, "bob": bob, "the operator": s.Operator().Client} {
		users, err := client.Users(ctx)
		must(t, err)
		if got := slices.Contains(slices.Collect(users), "ann"); got != (name != "bob") {
			t.Errorf("%s sees ann: %v", name, got)
		}
	}
	must(t, errorOf(ann.Runs.Join(ctx, "t", run.ID)))
	must(t, ann.Threads.Delete(ctx, "t"))
}

func TestAQueuedRunGuardsTheThreadThatItWillCreate(t *testing.T) {
	s, ctx := serving(t, queue.Config{MaxRuns: 0, MaxQueue: 9}), t.Context() // so that no run begins
	ann, bob := s.User("ann"), s.User("bob")
	flow, err := ann.RunnableFlow("echo")
	must(t, err)
	must(t, s.Operator().Threads.Create(ctx, "empty", "", nil))
	for _, id := range []string{"new", "empty"} {
		thread, err := ann.Runs.ThreadFor(ctx, id, true)
		must(t, err)
		run, err := ann.Runs.Submit(ctx, flow, thread, queue.Record{Request: &queue.Request{}}, false)
		must(t, err)
		for name, err := range map[string]error{
			"interrupt her run": errorOf(bob.Runs.Submit(ctx, flow, thread, queue.Record{Strategy: queue.Interrupt, Request: &queue.Request{}}, false)),
			"delete her thread": bob.Threads.Delete(ctx, id),
		} {
			if !errors.Is(err, engine.ErrNotOwner) {
				t.Errorf("on the %s thread bob could %s: %v", id, name, err)
			}
		}
		must(t, ann.Threads.Delete(ctx, id))
		if outcome, err := run.Wait(ctx); err != nil || outcome.Status != queue.Interrupted {
			t.Errorf("deleting the %s thread left its run %s: %v", id, outcome.Status, err)
		}
	}
}

func TestParallelRepliesComeOneAtATime(t *testing.T) {
	token := func(id, text string) engine.Event {
		return engine.Event{Kind: engine.EventToken, Message: id, Task: id, Text: text}
	}
	whole := func(id, text string) engine.Event {
		return engine.Event{Kind: engine.EventMessage, Message: id, Task: id, Text: text}
	}
	retry := func(id string) engine.Event {
		return engine.Event{Kind: engine.EventRetry, Task: id, Err: errors.New("cut")}
	}
	for want, events := range map[string][]engine.Event{
		"<a1|a2><b1b2>": {token("a", "a1"), token("b", "b1"), token("a", "a2"), whole("a", "a1a2"), token("b", "b2"), whole("b", "b1b2")},
		"<a1><again>":   {token("a", "a1"), token("b", "b1"), whole("a", "a1"), retry("b"), token("b", "again"), whole("b", "again")},
		"<a1 cut><b1>":  {token("a", "a1"), whole("b", "b1"), retry("a")},
		"<a1><Sure?>":   {token("a", "a1"), {Kind: engine.EventQuestion, Question: &engine.Question{ID: "q", Text: "Sure?"}}, whole("a", "a1")},
	} {
		var got string
		merger := service.ReplyMerger{
			Write: func(text string, first bool) { got += map[bool]string{true: "<", false: "|"}[first] + text },
			End: func(err error) {
				if err != nil {
					got += " " + err.Error()
				}
				got += ">"
			},
		}
		for _, e := range events {
			merger.Observe(e)
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
