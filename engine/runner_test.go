package engine

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

func TestBadRequestsChangeNothing(t *testing.T) {
	required := field("name", textType, Replace)
	required.Required = true
	g := flow("START>a", node("a", fails)).with(required)
	g.Vars = []value.Field{{Name: "limit", Type: intType, Default: 1}}
	r := newRig(t, g)
	r.refusesInput("state.name is required", Input{})
	r.refusesAnswers(`no thread "t"`, nil)
	r.target.User = "ann"
	r.start(Input{Edits: Edits{Set: object{"name": "x"}}})

	for text, input := range map[string]Input{
		`did you mean "count"?`:     {Edits: Edits{Set: object{"cuont": 1}}},
		"state.count: expected int": {Edits: Edits{Writes: object{"count": "x"}}},
		`no message "m"`:            {Edits: Edits{Writes: object{"messages": object{"remove": "m"}}}},
		`vars has no "limt"`:        {Vars: object{"limt": 1}},
		"vars.limit: expected int":  {Vars: object{"limit": 1.5}},
		"not valid UTF-8":           {Message: "\xff"},
	} {
		r.refusesInput(text, input)
	}
	for text, target := range map[string]Target{
		"another user":      {Thread: "t", User: "bob"},
		`no checkpoint "x"`: {Thread: "t", At: "x"},
		"longer than":       {Thread: strings.Repeat("t", 600)},
	} {
		r.target = target
		r.refusesInput(text, Input{})
	}
	r.target = Target{Thread: "t"}
	for text, options := range map[string]Options{`no node "b"`: {PauseBefore: []string{"b"}}, "key is longer": {Key: strings.Repeat("k", 2000)}} {
		r.options = options
		r.refusesInput(text, Input{})
	}
	r.options, r.graph = Options{}, &Graph{Name: "other"}
	r.refusesInput(`belongs to the flow "test"`, Input{})
}

func TestARunKeepsItsVarsAndAThreadItsUser(t *testing.T) {
	g := flow("START>a a>b", node("a", asks("q")), node("b", func(_ context.Context, t *Task) error {
		return t.Write("log", []any{t.User(), t.Lookup("vars").(object)["limit"]})
	}))
	g.Vars = []value.Field{{Name: "limit", Type: intType, Default: 1}}
	r := newRig(t, g)
	r.target.User = "ann"
	r.start(Input{Vars: object{"limit": 2}})
	r.target.User = ""
	r.send("x")
	r.send("")
	r.expect(r.send("y"), Done, "q=x ann 2 q=y ann 1")
}

func TestAnInterceptComesBeforeAnAnswer(t *testing.T) {
	g := flow("START>a", node("a", asks("q")), node("reset", writes("log", "reset")))
	g.Intercepts = []Intercept{{To: []string{"reset"}, When: func(s *Scope) (bool, error) { return s.Input() == "/reset" && s.Field("count") == 0, nil }}}
	r := newRig(t, g)
	r.expect(r.send("/reset"), Done, "reset")
	r.expect(r.send("hi"), Waiting, "reset")
	notices := r.observe(EventNotice)
	r.expect(r.send("/reset"), Done, "reset reset")
	same(t, "the notice", (*notices)[0].Text, "the waiting run of thread t was cancelled")
}

func TestAPauseIsPassedOnce(t *testing.T) {
	r := newRig(t, flow("START>a a>b b>a", node("a", writes("log", "a")), node("b", asks("q"))))
	r.options.PauseBefore = []string{"b"}
	r.expect(r.send(""), Paused, "a")
	r.expect(r.update(Edits{Writes: object{"log": "edit"}}), Paused, "a edit")
	r.expect(r.resume(nil), Waiting, "a edit")
	r.expect(r.send("1"), Paused, "a edit q=1 a")
}

func TestAnInterruptionKeepsFinishedWorkAndPassesNoPause(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a a>b", node("a", o.model("x")), node("b", o.tool("y"))))
	interrupt := r.interruptible()
	o.respond = func(context.Context, string) error { interrupt(nil); return nil }
	r.options.PauseBefore = []string{"b"}
	r.expect(r.send(""), Unfinished, "x")
	r.expect(r.resume(nil), Paused, "x")
	r.expect(r.resume(nil), Done, "x y")
	same(t, "the calls", o.tally(), "x y")
}

func TestACancelledRunKeepsItsToolResults(t *testing.T) {
	for name, cancel := range map[string]func(*rig, *outside) *Result{
		"by Cancel": func(r *rig, _ *outside) *Result {
			r.send("")
			return r.stored(r.runner().Cancel(r.ctx, r.target, Options{}))
		},
		"by a new run": func(r *rig, _ *outside) *Result {
			r.send("")
			r.options.PauseBefore = []string{"a"}
			r.expect(r.send("next"), Paused, "x0")
			return r.stored(r.runner().Cancel(r.ctx, r.target, Options{}))
		},
		"under an edited state": func(r *rig, _ *outside) *Result {
			r.send("")
			r.graph = flow("START>a,b a>b", r.graph.Nodes...).with(field("new", textType, Add))
			return r.stored(r.runner().Cancel(r.ctx, r.target, Options{}))
		},
		"by its context": func(r *rig, o *outside) *Result {
			cancel := r.interruptible()
			o.respond = func(ctx context.Context, call string) error {
				if call == "x1" {
					cancel(ErrCancelled)
				}
				return ctx.Err()
			}
			return r.send("")
		},
	} {
		t.Run(name, func(t *testing.T) {
			var o outside
			o.failOnce("x1")
			r := newRig(t, flow("START>a,b a>b",
				Node{Name: "a", ForEach: upTo(3), Concurrency: 1, Salvage: true, Action: o.tool("x")}, node("b", writes("log", "b"))))
			r.expect(cancel(r, &o), Cancelled, "x0")
			r.expect(r.resume(nil), Cancelled, "x0")
			same(t, "the calls", o.tally(), "x0 x1")
		})
	}
}

func TestACancelledRunKeepsWhatTheUserHasRead(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a,b,c", node("a", inTurn(o.model("x"), says("read"))), node("b", o.model("y")), node("c", fails)))
	r.expectFailure(r.send("first"), kindOther, "boom")
	result := r.send("second")
	r.expect(result, Failed, "x")
	same(t, "the messages", contents(result), "first read second")
	same(t, "the calls", o.tally(), "x×2 y×2")
}

func TestACancelledRunKeepsNoReplyThatWasNeverShown(t *testing.T) {
	tell := func(ctx context.Context, t *Task) error { return says("costs "+value.Text(t.Field("count")))(ctx, t) }
	r := newRig(t, flow("START>a,b", node("a", tell), node("b", asks("q"))))
	r.send("first")
	r.update(Edits{Set: object{"count": 99}})
	same(t, "the messages", contents(r.stored(r.runner().Cancel(r.ctx, r.target, Options{}))), "first")
}

func TestACancelledRunPrefersAToolsResultToAReply(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a,b",
		Node{Name: "a", Salvage: true, Action: inTurn(o.tool("x"), writes("f", 1))}, node("b", inTurn(says("hi"), writes("f", 2))),
	).with(field("f", intType, Replace)))
	r.expectFailure(r.send(""), kindConflict, "state.f")
	r.expect(r.stored(r.runner().Cancel(r.ctx, r.target, Options{})), Cancelled, "x")
}

func TestAnEditedGraphGoesOnWithWhatFits(t *testing.T) {
	graph := func(name string, fields ...Field) *Graph {
		return flow("START>"+name, node(name, asks("q"))).with(fields...)
	}
	extra := field("extra", textType, Replace)
	extra.Default = "new"
	r := newRig(t, graph("a", field("f", intType, Replace)))
	r.start(Input{Edits: Edits{Set: object{"f": 3}}})

	for text, g := range map[string]*Graph{`no node "a"`: graph("b"), "state.f no longer fits": graph("a", field("f", textType, Replace))} {
		r.graph = g
		r.refusesInput(text, Input{Message: "yes"})
		r.refuses(text, func() (*Result, error) { return nil, r.runner().Fits(r.ctx, "t") })
	}

	r.graph = graph("a", extra)
	must(t, r.runner().Fits(r.ctx, "t"))
	result := r.send("yes")
	r.expect(result, Done, "q=yes")
	same(t, "the fields", []any{result.State["extra"], result.State["f"]}, []any{"new", nil})

	r.graph = graph("b", field("f", value.Type{Kind: value.Number}, Add))
	same(t, "the field that was hidden", r.start(Input{Edits: Edits{Writes: object{"f": 0.5}}}).State["f"], any(3.5))
}

func TestARepeatedKeyStartsNothingTwice(t *testing.T) {
	r := newRig(t, flow("START>a", node("a", inTurn(asks("x"), asks("y")))))
	for _, key := range []string{"hi", "hi", "1", "1", "hi", "2", "2"} {
		r.options.Key = key
		r.send(key)
	}
	r.expect(r.show(""), Done, "x=1 y=2")
	first := r.show("").Run
	r.options.Key = "later"
	r.send("later")
	r.options.Key = "hi"
	result, err := r.tryStart(Input{Message: "hi"})
	must(t, err)
	same(t, "the run", []any{result.Run, result.Status}, []any{first, Done})
}

func TestEventsTellARunInOrder(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a a>b b>c", node("a", inTurn(o.model("x"), says("hi"))), Node{Name: "b", When: never}, node("c", asks("q"))))
	events := r.observe()
	r.send("")
	var kinds []string
	for _, e := range *events {
		kinds = append(kinds, string(e.Kind))
	}
	same(t, "the events", strings.Join(kinds, " "), "start edge step node_start checkpoint call return token message node_end edge step "+
		"skip edge step node_start node_end checkpoint checkpoint question end")
}

func TestRunsOnOneThreadTakeTurns(t *testing.T) {
	const turns = 20
	for _, s := range []store.Store{store.InMemory(), openBolt(t)} {
		var o outside
		r := newRig(t, flow("START>a", node("a", inTurn(o.model("x"), func(_ context.Context, t *Task) error {
			return t.Overwrite("count", t.Field("count").(int)+1)
		}))))
		r.store = s
		runners := []*Runner{r.runner(), r.runner()}
		var group sync.WaitGroup
		for i := range turns {
			group.Go(func() {
				if result, err := runners[i%2].Start(r.ctx, Input{Target: r.target, Message: "hi"}, Options{}); err != nil || result.Status != Done {
					t.Errorf("got %+v, %v", result, err)
				}
			})
		}
		group.Wait()
		shown := r.show("")
		same(t, "the count and the usage", []any{shown.State["count"], shown.Usage.Calls}, []any{turns, turns})
	}
}

func TestLargeStepsAreCommittedAsTheyPileUp(t *testing.T) {
	large := func(ctx context.Context, t *Task) error {
		return inTurn(writes("log", strings.Repeat(value.Text(t.Field("count")), maxBuffered)), writes("count", 1))(ctx, t)
	}
	r := newRig(t, flow("START>a a>a", node("a", large)).when(1, countBelow(3)))
	r.send("")
	same(t, "the number of commits", r.revision(), 3)
}

func TestPendingNodesWriteInTheEditedGraphsOrder(t *testing.T) {
	a, b := node("a", asks("q")), node("b", writes("log", "b"))
	r := newRig(t, flow("START>a,b", a, b))
	r.send("")
	r.graph = flow("START>a,b", b, a)
	r.expect(r.send("1"), Done, "b q=1")
}
