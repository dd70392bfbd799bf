package engine

import (
	"context"
	"strings"
	"sync"
	"testing"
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
