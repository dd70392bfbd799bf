package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
)

func echoRig(t *testing.T, messages ...string) *rig {
	r := newRig(t, flow("START>a", node("a", func(_ context.Context, t *Task) error { return t.Write("log", t.Input()) })))
	for _, message := range messages {
		r.send(message)
	}
	return r
}

func (r *rig) refusesUndo(text string) {
	r.Helper()
	r.refuses(text, func() (*Result, error) { return r.runner().Undo(r.ctx, r.target, Options{}) })
}

func TestGoingBackDestroysNothing(t *testing.T) {
	r := echoRig(t)
	first, second := r.send("1"), r.send("2")
	r.target.At = first.Checkpoint
	r.expect(r.send("3"), Done, "1 3")
	r.expect(r.show(second.Checkpoint), Done, "1 2")

	all := r.history(HistoryFilter{All: true})
	same(t, "the number of checkpoints", len(all), 6)
	for _, c := range []struct {
		filter HistoryFilter
		want   []*Checkpoint
	}{
		{HistoryFilter{}, slices.Concat(all[:2], all[4:])},
		{HistoryFilter{From: second.Checkpoint}, all[2:]},
		{HistoryFilter{Before: all[1].ID, Limit: 1}, all[4:5]},
		{HistoryFilter{All: true, Before: all[1].ID, Limit: 2}, all[2:4]},
	} {
		if got := r.history(c.filter); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v selects the wrong checkpoints", c.filter)
		}
	}
}

func TestTheOriginIsAnEmptyThreadToGoBackTo(t *testing.T) {
	r := echoRig(t, "1")
	second := r.send("2")
	same(t, "the state there", r.show(Origin).State, map[string]any{})
	same(t, "its checkpoint", r.show(Origin).Checkpoint, Origin)
	r.target.At = Origin
	r.refuses("no run has begun", func() (*Result, error) { return r.runner().Resume(r.ctx, r.target, nil, Options{}) })
	r.expect(r.send("3"), Done, "3")
	r.expect(r.show(second.Checkpoint), Done, "1 2")
	line := r.history(HistoryFilter{})
	same(t, "the length of the new line", len(line), 2)
	same(t, "whether it begins at the origin", line[1].IsFirst(), true)

	must(t, r.threads().Fork(r.ctx, "t", Origin, "fork"))
	r.target = Target{Thread: "fork"}
	r.expect(r.send("4"), Done, "4")
}

func TestARunMovesItsTimeOfUpdateOnceASecondAndAtItsEnd(t *testing.T) {
	var r *rig
	var seen []time.Duration
	clock := &fakeClock{}
	began := clock.Now()
	look := func() {
		thread, err := r.threads().Get(t.Context(), "t")
		must(t, err)
		seen = append(seen, thread.UpdatedAt.Sub(began))
	}
	slowTool := func(ctx context.Context, task *Task) error {
		_, err := task.Do(ctx, Request{Kind: ToolCall}, func(ctx context.Context, _ Call) (Response, error) {
			look()
			return Response{}, clock.Sleep(ctx, 600*time.Millisecond)
		})
		return err
	}
	r = newRig(t, flow("START>a", node("a", inTurn(slowTool, slowTool, slowTool))))
	r.options.Clock = clock
	r.send("go")
	look()
	same(t, "the times of update", seen, []time.Duration{0, 0, 1200 * time.Millisecond, 1800 * time.Millisecond})
}

func TestUndoTakesBackOneRunAtATime(t *testing.T) {
	r := echoRig(t, "1", "2")
	r.expect(r.undo(), Done, "1")
	r.expect(r.undo(), Done, "")
	r.refusesUndo("nothing to undo")
	r.expect(r.send("3"), Done, "3")
}

func TestUndoStopsAtWhatWasPruned(t *testing.T) {
	for keep := 1; keep <= 2; keep++ {
		r := echoRig(t, "1")
		r.graph = flow("START>a", counters("a")...).with(field("new", intType, Replace))
		r.send("2")
		removed, err := r.threads().Prune(r.ctx, "t", keep)
		must(t, err)
		same(t, "the number removed", removed, 4-keep)
		r.refusesUndo("was pruned")
	}
}

func TestAForkGoesItsOwnWay(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a", node("a", inTurn(o.model("x"), says("hi"), asks("q")))))
	r.send("")
	must(t, r.threads().Fork(r.ctx, "t", "", "fork"))
	if err := r.threads().Fork(r.ctx, "t", "", "fork"); !errors.Is(err, ErrExists) {
		t.Errorf("forking onto a thread: %v", err)
	}
	r.expect(r.send("1"), Done, "x q=1")
	r.target.Thread = "fork"
	result := r.send("2")
	r.expect(result, Done, "x q=2")
	same(t, "what is said again", result.Reply, "")
	same(t, "the calls", o.tally(), "x")
}

func TestAThreadCanBeMadeEmptyAndDeleted(t *testing.T) {
	r := echoRig(t)
	must(t, r.threads().Create(r.ctx, "t", "", object{"title": "Hello"}))
	r.refusesUndo("nothing to undo")
	r.update(Edits{Writes: object{"log": "0"}})
	r.target.User = "ann"
	r.expect(r.send("1"), Done, "0 1")
	thread, err := r.threads().Get(r.ctx, "t")
	must(t, err)
	same(t, "the thread", []any{thread.User, thread.Flow, thread.Metadata}, []any{"ann", "test", object{"title": "Hello"}})

	must(t, r.threads().Delete(r.ctx, "t"))
	if err := r.threads().Delete(r.ctx, "t"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("deleting twice: %v", err)
	}
}

func TestAThreadIsRunningWhileItsRunLives(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a", node("a", o.tool("x"))))
	var during *Result
	o.respond = func(context.Context, string) error { during = r.show(""); return nil }
	r.send("hi")
	same(t, "the thread during a call", []any{during.Status, contents(during)}, []any{Running, "hi"})
}

func TestAConversationTakesLittleDisk(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	db := bolt.Open(path)
	converse(t, NewRunner(chatFlow(), db), 1000)
	must(t, db.Close())
	info, err := os.Stat(path)
	if must(t, err); info.Size() > 4<<20 {
		t.Errorf("1,000 turns take %d bytes", info.Size())
	}
}

// A reconnecting store calls each read twice, as the PostgreSQL store may when it loses its connection.
type reconnecting struct{ store.Store }

func (s reconnecting) Read(ctx context.Context, id string, read func(store.Thread, store.Records) error) error {
	return errors.Join(s.Store.Read(ctx, id, read), s.Store.Read(ctx, id, read))
}

func TestARepeatedReadListsEachCheckpointOnce(t *testing.T) {
	r := echoRig(t)
	r.send("1")
	want := r.history(HistoryFilter{})
	r.store = reconnecting{r.store}
	same(t, "the history", r.history(HistoryFilter{}), want)
}
