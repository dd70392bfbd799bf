package engine

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
)

func texts(questions []Question) string {
	var all []string
	for _, q := range questions {
		all = append(all, q.Node+":"+q.Text)
	}
	return strings.Join(all, " ")
}

func TestQuestionsAtAnyDepthAreAnsweredOneByOne(t *testing.T) {
	inner := flow("START>q", node("q", asks("deep")))
	outer := flow("START>sub", node("sub", runs(inner)))
	r := newRig(t, flow("START>a,b", node("a", asks("top")), Node{Name: "b", ForEach: upTo(2), Action: runs(outer)}))
	open := r.send("").Questions
	same(t, "the questions", texts(open), "a:top b/sub/q:deep b/sub/q:deep")

	r.refusesInput(open[2].ID, Input{Message: "which?"})
	r.refusesAnswers("no open question", map[string]string{"xyz": "1"})
	r.refusesAnswers("two answers", map[string]string{open[0].ID: "1", open[0].ID[:20]: "2"})
	r.refusesAnswers("UTF-8", map[string]string{open[0].ID: "\xff"})

	result := r.resume(map[string]string{open[2].ID: "2"})
	same(t, "the questions left", result.Questions, open[:2])
	same(t, "the reply", result.Reply, "")
	r.refusesAnswers("no open question", map[string]string{open[2].ID: "again"})
	r.resume(map[string]string{open[0].ID[:12]: "0"})
	r.expect(r.send("1"), Done, "top=0 deep=1 deep=2")
	r.refusesAnswers("not waiting", map[string]string{"": "late"})
}

func TestAnAnswerBecomesTheInput(t *testing.T) {
	echo := func(_ context.Context, t *Task) error { return t.Write("log", t.Input()) }
	r := newRig(t, flow("START>a a>b b>c", node("a", echo), node("b", inTurn(asks("x"), asks("y"))), node("c", echo)))
	first, second := r.send("hi"), r.send("1")
	if first.Questions[0].ID == second.Questions[0].ID {
		t.Error("two questions have one id")
	}
	result := r.start(Input{Edits: Edits{Writes: object{"messages": []any{"2"}, "count": 5}}})
	r.expect(result, Done, "hi x=1 y=2 2")
	same(t, "the run", result.Run, first.Run)
	same(t, "the rest of the input", result.State["count"], any(5))
}

func TestAQuestionThatWasNeverShownCannotBeAnswered(t *testing.T) {
	var o outside
	o.failOnce("x")
	r := newRig(t, flow("START>a,b", node("a", asks("q")), node("b", o.tool("x"))))
	r.expect(r.send(""), Failed, "")
	r.refusesAnswers("not waiting", map[string]string{"": "yes"})
	same(t, "the reply", r.resume(nil).Reply, "q")
}

func approvalRig(t *testing.T, o *outside) *rig {
	r := newRig(t, flow("START>a", Node{Name: "a", Attempts: 2, Action: func(ctx context.Context, t *Task) error {
		return o.does(Request{Kind: ToolCall, Name: "refund", Body: object{"sum": t.Field("count")}, Approve: true})(ctx, t)
	}}))
	q := r.send("").Questions[0]
	same(t, "the approval", q, Question{ID: q.ID, Node: "a", Text: `Run refund with {"sum":0}? (yes/no)`, Tool: "refund", Args: object{"sum": 0}})
	return r
}

func TestAnApprovalNeedsAClearYes(t *testing.T) {
	var o outside
	r := approvalRig(t, &o)
	if reply := r.send("purple").Reply; !strings.HasPrefix(reply, "Please answer yes or no") {
		t.Errorf("the reply is %q", reply)
	}
	r.expectFailure(r.send("no"), kindDenied, "refund was not approved")
	same(t, "the calls", o.tally(), "")
	r.expect(approvalRig(t, &o).send("是"), Done, "refund")
}

func TestResumingAfterARefusalAsksAgain(t *testing.T) {
	var o outside
	refund := node("a", o.does(Request{Kind: ToolCall, Name: "refund", Approve: true}))
	tip := Node{Name: "tip", OnError: Continue, Action: o.does(Request{Kind: ToolCall, Name: "tip", Approve: true})}
	child := flow("START>tip tip>a", tip, refund)
	for _, g := range []*Graph{child, flow("START>sub", node("sub", runs(child)))} {
		r := newRig(t, g)
		r.send("")
		first := r.send("no").Questions[0]
		r.expectFailure(r.send("no"), kindDenied, "refund was not approved")
		again := r.resume(nil).Questions
		if len(again) != 1 || again[0].Text != first.Text || again[0].ID == first.ID {
			t.Fatalf("after %v came %v", first, again)
		}
		r.expect(r.send("yes"), Done, "refund")
	}
	same(t, "the calls", o.tally(), "refund×2")
}

func TestChangedArgumentsNeedANewApproval(t *testing.T) {
	var o outside
	r := approvalRig(t, &o)
	r.update(Edits{Set: object{"count": 900}})
	same(t, "the questions", texts(r.send("yes").Questions), `a:Run refund with {"sum":900}? (yes/no)`)
	same(t, "the calls", o.tally(), "")
	r.expect(r.send("yes"), Done, "refund")
}

func TestACallCaughtInFlightNeedsANewApproval(t *testing.T) {
	var o outside
	r := approvalRig(t, &o)
	interrupt := r.interruptible()
	o.respond = func(ctx context.Context, _ string) error { interrupt(nil); return ctx.Err() }
	r.expect(r.send("yes"), Unfinished, "")
	o.respond = nil
	if reply := r.resume(nil).Reply; !strings.Contains(reply, "may have taken effect") {
		t.Errorf("the reply is %q", reply)
	}
	r.expect(r.send("yes"), Done, "refund")
	same(t, "the keys", o.keys["refund"], []string{o.keys["refund"][0], o.keys["refund"][0]})
}

func TestAnEarlierQuestionCanBeAnsweredAnew(t *testing.T) {
	r := newRig(t, flow("START>a,b a>c", node("a", asks("x")), node("b", says("hello")), node("c", asks("y"))))
	asked := r.send("")
	r.send("1")
	r.target.At = asked.Checkpoint
	result := r.resume(map[string]string{"": "2"})
	r.expect(result, Waiting, "x=2")
	same(t, "the reply", result.Reply, "hello\n\ny")
	same(t, "the path", result.Path, []string{"a", "b", "c"})
}

func TestAMessageIsNoAnswerToAQuestionAskedAfterItArrived(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a a>b", node("a", o.tool("x")), node("b", asks("q"))))
	var late *Result
	var group sync.WaitGroup
	o.respond = func(context.Context, string) error {
		o.respond = nil
		busy := make(chan struct{})
		group.Go(func() {
			late, _ = r.runner().Start(r.ctx, Input{Target: r.target, Message: "second"}, Options{Observe: func(e Event) {
				if e.Kind == EventBusy {
					close(busy)
				}
			}})
		})
		<-busy
		return nil
	}
	_, err := r.tryStart(Input{Message: "first"})
	must(t, err)
	group.Wait()
	r.expect(late, Waiting, "x x")
}

func TestAQueuedMessageAnswersNothing(t *testing.T) {
	r := newRig(t, flow("START>a", node("a", asks("q"))))
	first := r.send("hi")
	second := r.start(Input{Message: "sent before the question", Queued: true})
	if second.Status != Waiting || second.Run == first.Run {
		t.Errorf("the message did not start a run of its own: %+v", second)
	}
}

func TestContinuingTakesEditsAndAnswersTogetherOrNotAtAll(t *testing.T) {
	r := newRig(t, flow("START>a", node("a", asks("q"))))
	edits, id := Edits{Writes: object{"count": 5}}, r.send("hi").Questions[0].ID
	r.refusesInput("no open question", Input{Continue: true, Edits: edits, Answers: map[string]string{"xyz": "1"}})
	result := r.start(Input{Continue: true, Edits: edits, Answers: map[string]string{id: "1"}})
	r.expect(result, Done, "q=1")
	same(t, "the count", result.State["count"], any(5))
}

// draftRig runs a subflow that has a model write a draft, asks about it, and sends it.
func draftRig(t *testing.T, confirm func(draft string) Action) (*rig, *outside) {
	var o outside
	drafts := 0
	write := func(ctx context.Context, t *Task) error {
		v, err := t.Do(ctx, Request{Kind: ModelCall, Name: "m"}, func(context.Context, Call) (Response, error) {
			drafts++
			return Response{Value: "draft" + strconv.Itoa(drafts)}, nil
		})
		return errors.Join(err, t.Write("draft", v))
	}
	withDraft := func(action func(string) Action) Action {
		return func(ctx context.Context, t *Task) error { return action(t.Field("draft").(string))(ctx, t) }
	}
	child := flow("START>write write>confirm confirm>send", node("write", write), node("confirm", withDraft(confirm)), node("send", withDraft(o.tool)))
	o.failOnce("draft1")
	return newRig(t, flow("START>sub", Node{Name: "sub", Attempts: 2, Action: runs(child.with(field("draft", textType, Replace)))})), &o
}

func TestAYesToOneDraftDoesNotSendAnother(t *testing.T) {
	for name, c := range map[string]struct {
		confirm    func(draft string) Action
		reply, log string
	}{
		"in the question":    {func(draft string) Action { return asks(draft + "?") }, "draft2?", "draft2?=ok draft2"},
		"said before it":     {func(draft string) Action { return inTurn(says(draft), asks("send?")) }, "draft2\n\nsend?", "send?=ok draft2"},
		"in another subflow": {func(string) Action { return runs(flow("START>ask", node("ask", asks("send?")))) }, "send?", "send?=ok draft2"},
	} {
		t.Run(name, func(t *testing.T) {
			r, o := draftRig(t, c.confirm)
			first, notices := r.send("").Questions[0], r.observe(EventNotice)
			again := r.send("yes")
			same(t, "the reply", again.Reply, c.reply)
			same(t, "the calls", o.tally(), "draft1")
			same(t, "the questions after resuming", r.resume(nil).Questions, again.Questions)
			r.refusesAnswers("no open question", map[string]string{first.ID: "yes"})
			r.expect(r.send("ok"), Done, c.log)
			same(t, "the number of notices", len(*notices), 1)
		})
	}
}

func TestAttemptsRunOutThoughEachAsks(t *testing.T) {
	r, o := draftRig(t, func(string) Action { return asks("send?") })
	o.respond = func(context.Context, string) error { return errBoom }
	r.send("")
	r.expect(r.send("yes"), Waiting, "")
	r.expectFailure(r.send("yes"), kindOther, "boom")
	same(t, "the calls", o.tally(), "draft1 draft2")
	r.expect(r.resume(nil), Waiting, "")
	same(t, "the calls after resuming", o.tally(), "draft1 draft2×2")
}

func TestACaughtFailureIsReplayedWithItsAnswerAndItsCalls(t *testing.T) {
	var o outside
	note := func(ctx context.Context, t *Task) error { return o.tool(t.Input())(ctx, t) }
	try := Node{Name: "try", OnError: Continue, Action: inTurn(o.model("m"), asks("order?"), fails)}
	r := newRig(t, flow("START>sub", node("sub", runs(flow("START>try try>note note>more", try, node("note", note), node("more", asks("more?")))))))
	r.send("go")
	r.send("A17")
	r.expect(r.send("no"), Done, "A17 more?=no")
	same(t, "the calls", o.tally(), "A17 m")
}

func TestASubflowKeepsItsCallsAndAnswersWhenANodeIsPutBeforeThem(t *testing.T) {
	var o outside
	charge, ask := node("charge", o.tool("charge")), node("ask", asks("q"))
	r := newRig(t, flow("START>sub", node("sub", runs(flow("START>charge charge>ask", charge, ask)))))
	r.send("")
	r.graph = flow("START>sub", node("sub", runs(flow("START>new new>charge charge>ask", counters("new")[0], charge, ask))))
	r.expect(r.send("yes"), Done, "charge q=yes")
	same(t, "the calls", o.tally(), "charge")
}

func TestARewordedQuestionKeepsItsAnswerOrIsPutAgain(t *testing.T) {
	top := func(question string) *Graph { return flow("START>q", node("q", asks(question))) }
	nested := func(question string) *Graph { return flow("START>sub", node("sub", runs(top(question)))) }
	for _, graph := range []func(string) *Graph{top, nested} {
		r := newRig(t, graph("first"))
		id := r.send("").Questions[0].ID
		r.graph = graph("second")
		same(t, "the reply", r.resume(nil).Reply, "second")
		r.graph = graph("third")
		r.expect(r.resume(map[string]string{id: "1"}), Done, "third=1")
	}
}

func TestARefusalPassesOnItsReason(t *testing.T) {
	var o outside
	r := approvalRig(t, &o)
	r.expect(r.send("yes: but only half"), Waiting, "")
	r.expectFailure(r.send("不行：改成 5 元"), kindDenied, "refund was not approved: 改成 5 元")
	same(t, "the calls", o.tally(), "")
}

func TestAnAnswerSaysThatItsVarsAreNotUsed(t *testing.T) {
	g := flow("START>a", node("a", inTurn(asks("x"), asks("y"))))
	g.Vars = []value.Field{{Name: "account", Type: textType, Default: "test"}}
	r := newRig(t, g)
	notices := r.observe(EventNotice)
	r.send("")
	r.start(Input{Message: "1", Vars: object{"account": "test"}})
	r.start(Input{Message: "2", Vars: object{"account": "live"}})
	if len(*notices) != 1 || !strings.HasPrefix((*notices)[0].Text, "vars.account was not changed") {
		t.Errorf("the notices are %+v", *notices)
	}
}

func TestANoHoldsThoughTheFlowNoLongerAsks(t *testing.T) {
	var o outside
	r := newRig(t, flow("START>a", node("a", o.does(Request{Kind: ToolCall, Name: "pay", Approve: true}))))
	r.send("")
	r.graph = flow("START>a", node("a", o.tool("pay")))
	r.expectFailure(r.send("no"), kindDenied, "pay was not approved")
	same(t, "the calls", o.tally(), "")
}
