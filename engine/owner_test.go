package engine

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/graphrun/graphrun/engine/store"
)

func TestAUserReachesOnlyTheirOwnThreads(t *testing.T) {
	r := newRig(t, flow("START>a", node("a", says("hi"))))
	r.target.User = "ann"
	run := r.send("hello").Run
	errorOf := func(_ any, err error) error { return err }
	methods := func(threads Threads) []error {
		return []error{
			errorOf(threads.Get(r.ctx, "t")), errorOf(threads.Show(r.ctx, "t", "")), errorOf(threads.History(r.ctx, "t", HistoryFilter{})),
			errorOf(threads.Exchanges(r.ctx, "t")), errorOf(threads.FailedSteps(r.ctx, "t")), errorOf(threads.Runs(r.ctx, "t", 0)),
			errorOf(threads.Run(r.ctx, "t", run)), threads.Verify(r.ctx, "t"), threads.Fork(r.ctx, "t", "", "copy"),
			threads.Annotate(r.ctx, "t", object{"a": 1}), errorOf(threads.Prune(r.ctx, "t", 1)), threads.Create(r.ctx, "new", "ann", nil),
			threads.Delete(r.ctx, "t"),
		}
	}
	for i, err := range methods(r.threads().As("bob")) {
		if !errors.Is(err, ErrNotOwner) || !errors.Is(err, ErrRefused) {
			t.Errorf("method %d as bob: %v", i, err)
		}
	}
	for _, filter := range []Filter{{}, {User: "ann"}} {
		for thread := range r.threads().As("bob").List(r.ctx, filter) {
			t.Errorf("bob's list has %s", thread.ID)
		}
	}
	must(t, errors.Join(methods(r.threads().As("ann"))...))
}

func TestTheRuleForIDsIsForNewThreadsOnly(t *testing.T) {
	r := newRig(t, flow("START>a", node("a", says("hi"))))
	for id, text := range map[string]string{"a\nb": "control characters", "..": "not be . or ..", "\xff": "UTF-8", strings.Repeat("x", 513): "512 bytes"} {
		r.target.Thread = id
		r.refusesInput(text, Input{})
		if err := r.threads().Create(r.ctx, id, "", nil); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), text) {
			t.Errorf("creating %q: %v", id, err)
		}
	}
	r.target.Thread = "a\nb"
	writer, err := r.store.Lock(r.ctx, r.target.Thread, nil)
	must(t, err)
	must(t, writer.Commit(r.ctx, store.Commit{Thread: store.Thread{ID: r.target.Thread, Status: string(Done), Body: encodeThreadBody(threadBody{})}}))
	writer.Unlock()
	same(t, "a stored thread's reply", r.send("hello").Reply, "hi")
}

func TestARunKeepsItsIDAndRecordThroughAnAnswer(t *testing.T) {
	r := newRig(t, flow("START>a", node("a", asks("Who?"))))
	key := uuid.Must(uuid.NewV7()).String()
	r.options.Key = key
	same(t, "the id", r.send("one").Run, key)
	r.options.Key = ""
	answered := r.send("Ann")
	r.update(Edits{Set: object{"count": 1}})
	waiting := r.send("two")

	runs, err := r.threads().Runs(r.ctx, "t", 0)
	must(t, err)
	var got []string
	for _, run := range runs {
		got = append(got, run.ID, string(run.Status), run.Checkpoint)
	}
	same(t, "the runs", got, []string{waiting.Run, "waiting", waiting.Checkpoint, key, "done", answered.Checkpoint})
	if _, err := r.threads().Run(r.ctx, "t", "other"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("an unknown run: %v", err)
	}
}
