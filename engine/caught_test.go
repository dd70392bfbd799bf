package engine

import (
	"context"
	"strconv"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
)

// thenAsks runs a subflow of a node and two questions, which replays the node twice.
func thenAsks(t *testing.T, first Node) *rig {
	first.Name = "first"
	tell := func(_ context.Context, t *Task) error {
		return t.Write("log", contents(&Result{State: object{"messages": t.Field("messages")}}))
	}
	child := flow("START>hello hello>first first>ask ask>tell",
		node("hello", says("hello")), first, node("ask", inTurn(asks("x"), asks("y"))), node("tell", tell))
	return newRig(t, flow("START>sub", node("sub", runs(child))))
}

func TestACaughtFailureKeepsItsWritesAndIsNotTriedAgain(t *testing.T) {
	o := outside{respond: func(context.Context, string) error { return errBoom }}
	r := thenAsks(t, Node{OnError: Continue, Salvage: true, Action: inTurn(writes("messages", "kept"), writes("log", "noted"), o.tool("slow"))})
	r.send("")
	r.send("1")
	must(t, r.threads().Fork(r.ctx, "t", "", "copy"))
	r.target.Thread = "copy"
	r.expect(r.send("2"), Done, "noted x=1 y=2 hello kept")
	same(t, "the calls", o.tally(), "slow")
}

func TestAKeptFailureOfASubflowIsReplayed(t *testing.T) {
	replies := 0
	rejectsItsReply := inTurn(func(ctx context.Context, t *Task) error {
		_, err := t.Do(ctx, Request{Kind: ModelCall, Name: "m"}, func(context.Context, Call) (Response, error) {
			replies++
			return Response{Value: "reply " + strconv.Itoa(replies)}, nil
		})
		return err
	}, fails)
	r := thenAsks(t, node("", func(ctx context.Context, t *Task) error {
		err := t.KeepFailure(ctx, func() error { return runs(flow("START>m", node("m", rejectsItsReply)))(ctx, t) })
		return t.Write("messages", err.Error())
	}))
	r.send("")
	r.send("1")
	r.expect(r.send("2"), Done, "x=1 y=2 hello node m: boom")
	same(t, "the replies", replies, 1)
}

// The first release passed messages to a subflow as JSON, and marked none as shown.
func TestAFailureThatFormat1CaughtInASubflowIsNotTriedAgain(t *testing.T) {
	o := outside{respond: func(context.Context, string) error { return errBoom }}
	hello := value.Message{Role: value.RoleAssistant, Content: "hello"}
	child := func(first Action) *Graph {
		return flow("START>hello hello>call call>ask",
			node("hello", first), Node{Name: "call", OnError: Continue, Action: o.tool("ship")}, node("ask", asks("x")))
	}
	r := newRig(t, flow("START>a", node("a", func(ctx context.Context, t *Task) error {
		asJSON, _ := value.Type{}.Coerce(t.Field("messages"))
		_, err := t.RunSubflow(ctx, Subflow{Graph: child(writes("messages", hello)), With: object{"messages": asJSON}})
		return err
	})))
	r.start(Input{Edits: Edits{Set: object{"messages": []value.Message{{Role: value.RoleAssistant, ProviderData: "signed"}}}}})
	_, err := r.runner().handle(r.ctx, request{Target: r.target, serve: func(inv *invocation, _ *branchPoint) error {
		inv.run.checkpoint, inv.runChanged = "", true // which format 1 lacks
		return inv.save(r.ctx)
	}}, r.options)
	must(t, err)

	r.graph = passing(child(says(hello.Content)))
	same(t, "the status", r.send("1").Status, Done)
	same(t, "the calls", o.tally(), "ship")
}
