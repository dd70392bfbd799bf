package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/postgres"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

// A faultyStore fails one commit, either before or after it takes effect.
type faultyStore struct {
	store.Store
	failAt, commits int
	takesEffect     bool
}

type faultyWriter struct {
	store.Writer
	*faultyStore
}

func (s *faultyStore) Lock(ctx context.Context, id string, waiting func()) (store.Writer, error) {
	w, err := s.Store.Lock(ctx, id, waiting)
	return faultyWriter{w, s}, err
}

func (w faultyWriter) Commit(ctx context.Context, c store.Commit) error {
	if w.commits++; w.commits != w.failAt {
		return w.Writer.Commit(ctx, c)
	}
	if w.takesEffect {
		return errors.Join(errBoom, w.Writer.Commit(ctx, c))
	}
	return errBoom
}

// busyFlow has a loop, a map, subflows, a caught failure, a question and an approval.
func busyFlow(o *outside, concurrency int) *Graph {
	round := func(ctx context.Context, t *Task) error { return o.model("round"+value.Text(t.Field("count")))(ctx, t) }
	child := flow("START>a a>b", node("a", o.model("draft")), node("b", o.tool("save")))
	return flow("START>loop loop>loop loop>map map>caught,ask caught,ask>refund refund>bye",
		node("loop", inTurn(round, writes("count", 1))),
		Node{Name: "map", ForEach: upTo(3), Concurrency: concurrency, Action: runs(child)},
		Node{Name: "caught", OnError: Continue, Action: inTurn(o.tool("try"), fails)},
		node("ask", asks("q")),
		node("refund", o.does(Request{Kind: ToolCall, Name: "refund", Approve: true})),
		node("bye", says("bye")),
	).when(1, countBelow(2))
}

// finish does what a patient user would until the run is done.
func finish(r *rig) *Result {
	for range 10 {
		result, err := r.threads().Show(r.ctx, "t", "")
		switch {
		case errors.Is(err, store.ErrNotFound):
			result, err = r.tryStart(Input{Message: "hi"})
		case result.Status == Done:
			return result
		case result.Status == Waiting:
			result, err = r.tryStart(Input{Message: "yes"})
		default:
			result, err = r.runner().Resume(r.ctx, r.target, nil, Options{})
		}
		if must(r, err); result.Status == Failed {
			r.expectFailure(result, kindStore, `saving thread "t": boom`)
			saved, err := r.threads().Show(r.ctx, "t", "")
			if errors.Is(err, store.ErrNotFound) {
				saved = &Result{State: object{}}
			}
			same(r, "the failed result's checkpoint", result.Checkpoint, saved.Checkpoint)
			same(r, "the failed result's state", result.State, saved.State)
		}
	}
	r.Fatal("the run does not end")
	return nil
}

func TestAFailureAtAnyWriteLosesNothingSaved(t *testing.T) {
	for name, open := range map[string]func(*testing.T) store.Store{
		"memory": func(*testing.T) store.Store { return store.InMemory() },
		"bolt":   func(t *testing.T) store.Store { return openBolt(t) },
		"postgres": func(t *testing.T) store.Store {
			db := postgres.Open(pgtest.URL(t))
			t.Cleanup(func() { must(t, db.Close()) })
			return db
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			for _, concurrency := range []int{1, 3} {
				for _, takesEffect := range []bool{false, true} {
					t.Run(fmt.Sprintf("%d at once, taking effect %v", concurrency, takesEffect), func(t *testing.T) {
						failAt := 1
						for survives(t, &faultyStore{Store: s, failAt: failAt, takesEffect: takesEffect}, concurrency) {
							failAt++
						}
						t.Logf("%d commits failed in turn", failAt-1)
					})
				}
			}
		})
	}
}

// survives takes busyFlow to its end, and reports whether it got as far as the fault.
func survives(t *testing.T, faulty *faultyStore, concurrency int) bool {
	var o outside
	r := newRig(t, busyFlow(&o, concurrency))
	r.store = faulty
	result := finish(r)
	r.expect(result, Done, "round0 round1 draft0 save0 draft1 save1 draft2 save2 q=yes refund")
	same(t, "the messages", contents(result), "hi bye")
	same(t, "the steps", r.steps(), "loop loop map caught,ask refund bye")
	must(t, r.threads().Verify(r.ctx, "t"))
	must(t, r.threads().Delete(r.ctx, "t"))

	repeats, inFlight := 0, concurrency
	if faulty.takesEffect {
		inFlight-- // the answer that the commit was for is saved
	}
	for _, keys := range o.keys {
		repeats += len(keys) - 1
		same(t, "the number of keys of a call", len(slices.Compact(keys)), 1)
	}
	if repeats > inFlight {
		t.Fatalf("after a failure of commit %d the calls were %s", faulty.failAt, o.tally())
	}
	return faulty.commits >= faulty.failAt
}

func TestARepeatedKeyFinishesARunThatWasCutShort(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a a>b", node("a", o.model("x")), node("b", o.model("y"))))
	r.store, r.options.Key = &faultyStore{Store: r.store, failAt: 3}, "k"
	_, err := r.tryStart(Input{Message: "hi"})
	must(t, err)
	for thread, err := range r.threads().List(r.ctx, Filter{Status: Unfinished}) {
		must(t, err)
		same(t, "the unfinished thread", thread.ID, "t")
		r.expect(r.send("hi"), Done, "x y")
	}
	same(t, "the calls", o.tally(), "x y")
}

func TestDamageIsNamedAndLeftAlone(t *testing.T) {
	for table, text := range map[store.Table]string{
		tableCheckpoints: "checkpoint", tableSnapshots: "snapshot", tableRuns: "run", tableJournal: "its journal",
	} {
		r := newRig(t, flow("START>a a>b", node("a", says("hi")), node("b", asks("q"))))
		r.send("hi")
		for _, text := range []string{strings.Repeat("x", 7000), strings.Repeat("y", 7000), "after the snapshot"} {
			r.update(Edits{Set: object{"log": []any{text}}})
		}
		var c store.Commit
		must(t, viewThread(r.ctx, r.store, "t", func(v view) error {
			c.Thread = v.Thread
			for record := range v.records.Scan(store.Range{Table: table}) {
				record.Body = record.Body[:len(record.Body)-1]
				c.Put = append(c.Put, record)
			}
			return nil
		}))
		must(t, r.threads().change(r.ctx, "t", func(w store.Writer) error { return w.Commit(r.ctx, c) }))

		before := r.revision()
		_, err := r.tryStart(Input{Message: "yes"})
		for _, err := range []error{err, r.threads().Verify(r.ctx, "t")} {
			if !errors.Is(err, store.ErrUnusable) || !strings.Contains(err.Error(), `thread "t" is damaged: `+text) {
				t.Errorf("with a damaged %s: %v", text, err)
			}
		}
		same(t, "the revision", r.revision(), before)
	}
}

func FuzzRecords(f *testing.F) {
	s := store.InMemory()
	_, err := NewRunner(busyFlow(&outside{}, 1), s).Start(f.Context(), Input{Target: Target{Thread: "t"}, Message: "hi"}, Options{Trace: true})
	must(f, err)
	must(f, viewThread(f.Context(), s, "t", func(v view) error {
		for table := range tableRequests {
			for record := range v.records.Scan(store.Range{Table: table}) {
				f.Add(record.Body)
			}
		}
		head, err := v.stateAt(v.Head)
		f.Add(encodeSnapshot(head))
		return err
	}))
	f.Fuzz(func(t *testing.T, body []byte) {
		// Whatever decodes must be usable, and must survive being stored again.
		head, err := decodeSnapshot("a", body)
		if err != nil {
			head = newThreadState()
		}
		r := replayer{threadState: head}
		for range 2 {
			_ = r.replay(store.Record{Key: "z", Body: body}) // may not fit, but must not panic
		}
		_, err = decodeSnapshot("a", encodeSnapshot(head))
		must(t, err)
		if run, err := decodeRun("r", body); err == nil {
			_, err = decodeRun("r", encodeRun(run))
			must(t, err)
		}
		if e, err := decodeEntry(body); err == nil {
			_, err = decodeEntry(encodeEntry(e))
			must(t, err)
		}
		if trace, err := decodeTrace(body, true); err == nil {
			_, err = decodeTrace(encodeTrace(trace), true)
			must(t, err)
		}
	})
}
