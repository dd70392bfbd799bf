package engine

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

func TestResumeRepeatsNoCallThatWasAnswered(t *testing.T) {
	parallel := func(o *outside) Action {
		return func(ctx context.Context, t *Task) error {
			names := []string{"x", "y", "z"}
			return errors.Join(t.Parallel(ctx, names, func(ctx context.Context, i int, t *Task) error { return o.tool(names[i])(ctx, t) })...)
		}
	}
	for _, c := range []struct {
		name, failing, log, tally string
		nodes                     func(*outside) []Node
	}{
		{"beside another node", "x", "x y", "x×2 y", func(o *outside) []Node {
			return []Node{node("a", o.tool("x")), node("b", o.model("y"))}
		}},
		{"in a for_each", "x2", "x0 x1 x2 x3", "x0 x1 x2×2 x3", func(o *outside) []Node {
			return []Node{{Name: "a", ForEach: upTo(4), Concurrency: 1, Action: o.model("x")}, counters("b")[0]}
		}},
		{"in Parallel", "y", "x y z", "x y×2 z", func(o *outside) []Node { return []Node{node("a", parallel(o)), counters("b")[0]} }},
		{"after equal requests", "y", "x x y", "x×2 y×2", func(o *outside) []Node {
			return []Node{node("a", inTurn(o.model("x"), o.model("x"), o.model("y"))), counters("b")[0]}
		}},
		{"in nested subflows", "z1", "x0 y0 z0 x1 y1 z1", "x0 x1 y0 y1 z0 z1×2", func(o *outside) []Node {
			inner := flow("START>y y>z", node("y", o.model("y")), node("z", o.tool("z")))
			outer := flow("START>x x>sub", node("x", o.model("x")), node("sub", runs(inner)))
			return []Node{{Name: "a", ForEach: upTo(2), Action: runs(outer)}, counters("b")[0]}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var o outside
			o.failOnce(c.failing)
			r := newRig(t, flow("START>a,b", c.nodes(&o)...))
			r.expectFailure(r.send(""), kindOther, "boom")
			r.expect(r.resume(nil), Done, c.log)
			same(t, "the calls", o.tally(), c.tally)
			same(t, "the key after resuming", o.keys[c.failing][1], o.keys[c.failing][0])
		})
	}
}

func TestEachCallHasAKeyOfItsOwn(t *testing.T) {
	var o outside
	twice := inTurn(o.tool("x"), o.tool("x"), writes("count", 1))
	r := newRig(t, flow("START>a a>a", node("a", twice)).when(1, countBelow(2)))
	r.options.PauseBefore = []string{"a"}
	paused := r.send("")
	r.options.PauseBefore = nil
	must(t, r.threads().Fork(r.ctx, "t", "", "fork"))
	r.resume(nil)
	r.target.At = paused.Checkpoint
	r.resume(nil)
	r.target.Thread = "fork"
	r.resume(nil)
	same(t, "the number of keys", len(slices.Compact(slices.Sorted(slices.Values(o.keys["x"])))), 12)
}

func TestACallInFlightKeepsItsTimeAndSoItsKey(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a", node("a", func(ctx context.Context, t *Task) error {
		return o.does(Request{Kind: ToolCall, Name: "x", Body: t.Now().String()})(ctx, t)
	})))
	clock := &fakeClock{}
	r.options.Clock = clock
	o.failOnce("x")
	r.send("")
	clock.elapsed.Add(int64(time.Hour))
	r.expect(r.resume(nil), Done, "x")
	same(t, "the key", o.keys["x"][1], o.keys["x"][0])
}

func TestRetryForgetsModelRepliesButNotToolResults(t *testing.T) {
	var o outside
	clock := &fakeClock{}
	r := newRig(t, flow("START>a", Node{Name: "a", Attempts: 3, Backoff: time.Second, Action: inTurn(o.tool("tool"), o.model("model"), fails)}))
	r.options.Clock = clock
	result := r.send("")
	r.expectFailure(result, kindOther, "node a: boom")
	same(t, "the calls", o.tally(), "model×3 tool")
	same(t, "the usage", result.Usage, Usage{Calls: 3, InputTokens: 30, OutputTokens: 6})
	same(t, "the time waited", time.Duration(clock.elapsed.Load()), 3*time.Second)
	r.resume(nil)
	same(t, "the calls after resuming", o.tally(), "model×6 tool")
}

func TestOnlyTheLastAttemptWrites(t *testing.T) {
	var o outside
	o.failOnce("x")
	r := newRig(t, flow("START>a", Node{Name: "a", Attempts: 5, Action: inTurn(writes("log", "first"), o.tool("x"))}))
	r.expect(r.send(""), Done, "first x")
	same(t, "the attempts", r.history(HistoryFilter{})[0].Nodes[0].Attempts, 2)
	same(t, "the key", o.keys["x"][1], o.keys["x"][0])
}

func TestATimeoutEndsEachAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := outside{respond: func(ctx context.Context, _ string) error { <-ctx.Done(); return ctx.Err() }}
		child := flow("START>x", node("x", o.does(Request{Kind: ToolCall, Name: "x", KeepFailure: true})))
		r := newRig(t, flow("START>a", Node{Name: "a", Attempts: 2, Timeout: time.Minute, Action: runs(child)}))
		r.expectFailure(r.send(""), kindTimeout, "node a: timed out after 1m0s")
		same(t, "the calls", o.tally(), "x×2")
	})
}

func TestOnErrorKeepsFinishedItemsAndStaysCaught(t *testing.T) {
	var o outside
	o.failOnce("x1")
	report := func(_ context.Context, t *Task) error { return t.Write("log", t.Lookup("run").(object)["errors"]) }
	r := newRig(t, flow("START>a,q",
		Node{Name: "a", ForEach: upTo(3), OnError: "report", Action: o.tool("x")}, node("q", asks("q")), node("report", report)))
	r.send("")
	r.expect(r.send("ok"), Done, `x0 x2 q=ok {"index":1,"kind":"error","message":"boom","node":"a"}`)
	same(t, "the calls", o.tally(), "x0 x1 x2")
}

func TestAKeptFailureIsReplayed(t *testing.T) {
	var o outside
	o.failOnce("x")
	r := newRig(t, flow("START>a", Node{Name: "a", Attempts: 2, Action: o.does(Request{Kind: ToolCall, Name: "x", KeepFailure: true})}))
	r.send("")
	r.expectFailure(r.resume(nil), kindOther, "boom")
	same(t, "the calls", o.tally(), "x")
}

func TestAMistakeInGoCodeFailsTheRunNotTheProcess(t *testing.T) {
	combining := field("f", intType, Custom)
	combining.Combine = func(any, any, time.Time) (any, error) { panic("oops") }
	for text, n := range map[string]Node{
		"nil pointer": {},
		"in when":     {When: func(*Scope) (bool, error) { panic("in when") }},
		"in for_each": {ForEach: func(*Scope) ([]any, error) { panic("in for_each") }},
		"oops":        {Action: writes("f", 1)},
		"not a value": {Action: func(ctx context.Context, t *Task) error {
			_, err := t.Do(ctx, Request{Kind: ToolCall}, func(context.Context, Call) (Response, error) { return Response{Value: t}, nil })
			return err
		}},
		"not a JSON value": {Action: writes("messages", value.Message{Role: "ai", ToolCalls: []value.ToolCall{{Args: object{"t": t}}}})},
	} {
		n.Name = "a"
		if result := newRig(t, flow("START>a", n).with(combining)).send(""); result.Failure == nil || !strings.Contains(result.Failure.Message, text) {
			t.Errorf("got %v, want a failure with %q", result.Failure, text)
		}
	}
}

func TestItemsRunAtMostSoManyAtOnce(t *testing.T) {
	for concurrency, want := range map[int]time.Duration{0: 3 * time.Second, 2: 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			sleeps := func(context.Context, *Task) error { time.Sleep(time.Second); return nil }
			began := time.Now()
			newRig(t, flow("START>a", Node{Name: "a", ForEach: upTo(20), Concurrency: concurrency, Action: sleeps})).send("")
			same(t, "the time taken", time.Since(began), want)
		})
	}
}

func TestTheCacheServesOneUserUntilItExpires(t *testing.T) {
	var o outside
	clock := &fakeClock{}
	r := newRig(t, flow("START>a", Node{Name: "a", Cache: time.Hour, Action: o.model("x")}))
	r.options.Clock = clock
	for i, c := range []struct {
		user  string
		wait  time.Duration
		calls int
	}{{"ann", 0, 1}, {"ann", time.Minute, 1}, {"bob", 0, 2}, {"ann", time.Hour, 3}} {
		r.target = Target{Thread: strconv.Itoa(i), User: c.user}
		clock.elapsed.Add(int64(c.wait))
		r.expect(r.send(""), Done, "x")
		same(t, "the number of calls", len(o.keys["x"]), c.calls)
	}
}

func TestARejectedReplyIsNotCached(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a", Node{Name: "a", Cache: time.Hour, OnError: Continue, Action: inTurn(o.model("x"), fails)}))
	r.send("")
	r.send("")
	same(t, "the calls", o.tally(), "x×2")
}

func TestAReplyIsNotSaidTwice(t *testing.T) {
	child := flow("START>a a>b b>c", node("a", says("inner")), node("b", asks("q")), node("c", says("bye")))
	r := newRig(t, flow("START>a,sub", node("a", says("outer")), node("sub", runs(child))))
	messages := r.observe(EventMessage)
	first, again, last := r.send("hi"), r.resume(nil), r.send("ok")
	same(t, "the replies", []string{first.Reply, again.Reply, last.Reply}, []string{"outer\n\ninner\n\nq", "", "bye"})
	same(t, "the paths", [][]string{first.Path, last.Path}, [][]string{{"a", "sub"}, {"sub"}})
	same(t, "the number of events", len(*messages), 3)
	same(t, "the messages", contents(last), "hi outer")
}

func TestAQuietSubflowReturnsWhatItSays(t *testing.T) {
	child := flow("START>a", node("a", func(ctx context.Context, t *Task) error { return says(t.Input()+value.Text(t.Field("count")))(ctx, t) }))
	r := newRig(t, flow("START>sub", node("sub", func(ctx context.Context, t *Task) error {
		result, err := t.RunSubflow(ctx, Subflow{Graph: child, With: object{"count": 7}, Quiet: true})
		return errors.Join(err, t.Write("log", result.Reply))
	})))
	result := r.send("hi")
	r.expect(result, Done, "hi7")
	same(t, "the reply", result.Reply, "")
}

func TestTraceKeepsCallsThatAroundAnswers(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a", node("a", o.does(Request{Kind: ModelCall, Name: "x", Body: "ping"}))))
	r.options.Trace = true
	r.options.Around = func(Caller) Caller {
		return func(context.Context, Call) (Response, error) { return Response{Value: "pong"}, nil }
	}
	result := r.send("")
	exchanges, err := r.threads().Exchanges(r.ctx, "t")
	must(t, err)
	same(t, "the trace", exchanges, map[string][]Exchange{
		result.Checkpoint: {{Node: "a", Index: NoIndex, Kind: ModelCall, Name: "x", Request: "ping", Response: "pong"}},
	})
	same(t, "the real calls", o.tally(), "")
}

func TestARetryGivesASubflowsCaughtFailureAnotherChance(t *testing.T) {
	var o outside
	o.failOnce("x")
	needsX := func(_ context.Context, t *Task) error {
		if len(t.Field("log").([]any)) == 0 {
			return errBoom
		}
		return nil
	}
	child := flow("START>a a>b", Node{Name: "a", OnError: Continue, Action: o.model("x")}, node("b", needsX))
	r := newRig(t, flow("START>sub", Node{Name: "sub", Attempts: 2, Action: runs(child)}))
	r.expect(r.send(""), Done, "x")
}
