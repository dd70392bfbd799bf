package engine

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// prose returns text that has nothing in common with that of another seed.
func prose(seed, length int) string {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	return string(lists.Map(make([]byte, length), func(byte) byte { return byte('a' + random.IntN(26)) }))
}

// storedBytes sums the records of the rig's thread, in some tables or else in all.
func (r *rig) storedBytes(tables ...store.Table) (n int) {
	must(r, viewThread(r.ctx, r.store, r.target.Thread, func(v view) (err error) {
		if tables == nil {
			tables, err = v.records.Tables()
		}
		for _, table := range tables {
			for record := range v.records.Scan(store.Range{Table: table}) {
				n += len(record.Body)
			}
		}
		return err
	}))
	return n
}

const turnSize = 200

func (r *rig) takeTurns(turns int, vars object) (last *Result) {
	runner := r.runner()
	for i := range turns {
		var err error
		last, err = runner.Start(r.ctx, Input{Target: r.target, Message: prose(i, turnSize), Vars: vars}, r.options)
		must(r, err)
	}
	return r.stored(last, nil)
}

func TestTheDiskFollowsWhatChanged(t *testing.T) {
	const turns = 150
	page, list, anyMap := prose(-1, 20_000), value.ListOf(textType), value.MapOf(value.Type{})
	withKey := func(old any, text string) any {
		entries := maps.Clone(old.(object))
		entries[text[:9]] = text
		return entries
	}
	for name, c := range map[string]struct {
		Field
		next func(old any, text string) any
	}{
		"a list that is set":  {field("f", list, Replace), func(old any, text string) any { return append(old.([]any), text) }},
		"a list that reduces": {field("f", list, Custom), func(_ any, text string) any { return []any{text} }},
		"the newest first":    {field("f", list, Replace), func(old any, text string) any { return append([]any{text}, old.([]any)...) }},
		"a sliding window": {field("f", list, Replace), func(old any, text string) any {
			return append(old.([]any)[max(length(old)-50, 0):], text)
		}},
		"a map that is set":   {field("f", anyMap, Replace), withKey},
		"a map merged whole":  {field("f", anyMap, Merge), withKey},
		"a text that grows":   {field("f", textType, Replace), func(old any, text string) any { return old.(string) + text }},
		"the same text":       {field("f", textType, Replace), func(any, string) any { return page }},
		"a record":            {field("f", anyMap, Replace), func(_ any, text string) any { return object{"page": page, "last": text} }},
		"messages sent again": {field("f", messagesField.Type, AddMessages), func(old any, text string) any { return append(elementsOf(old), text) }},
		"messages in exchange": {field("f", messagesField.Type, AddMessages), func(old any, text string) any {
			return slices.Concat([]any{object{"remove_all": true}}, elementsOf(old), []any{text})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			c.Combine = func(old, written any, _ time.Time) (any, error) {
				return slices.Concat(old.([]any), written.([]any)), nil
			}
			r := newRig(t, flow("START>a", node("a", func(_ context.Context, t *Task) error {
				return t.Write("f", c.next(t.Field("f"), t.Input()))
			})).with(c.Field))
			written := map[string][]Change{}
			r.options.Observe = func(e Event) {
				if e.Kind == EventStep && len(e.Checkpoint.Nodes) > 0 {
					written[e.Checkpoint.ID] = e.Checkpoint.Nodes[0].Changes
				}
			}
			r.takeTurns(turns, nil)
			// Each turn's text is in the conversation, in the field, and in snapshots of both.
			if got, most := r.storedBytes(), 10*turnSize*turns; got > most {
				t.Errorf("%d bytes are stored, and at most %d should be", got, most)
			}
			for _, keep := range []int{2 * turns, 5} {
				_, err := r.threads().Prune(r.ctx, "t", keep)
				must(t, err)
				for _, checkpoint := range r.history(HistoryFilter{Limit: 21}) {
					if checkpoint.Source == FromStep {
						same(t, "the changes in the history", checkpoint.Nodes[0].Changes, written[checkpoint.ID])
					}
				}
			}
		})
	}
}

func elementsOf(list any) []any {
	elements, _ := value.Elements(list)
	return elements
}

func TestAValueThatIsWrittenAgainIsStoredOnce(t *testing.T) {
	page := prose(0, 100_000)
	again := func(_ context.Context, t *Task) error { return t.Write("page", t.Field("page")) }
	r := newRig(t, flow("START>a a>a", node("a", inTurn(again, writes("count", 1)))).when(1, countBelow(20)).with(field("page", textType, Replace)))
	for range 2 {
		r.start(Input{Edits: Edits{Set: object{"page": page}}})
	}
	if got := r.storedBytes(); got > len(page)+5000 {
		t.Errorf("%d bytes are stored", got)
	}
}

func TestALargeVarIsStoredOnceAndGoesWithItsRuns(t *testing.T) {
	g := flow("START>a", node("a", func(_ context.Context, t *Task) error {
		return t.Write("count", length(t.Lookup("vars").(object)["prompt"]))
	}))
	g.Vars = []value.Field{{Name: "prompt", Type: textType, Default: ""}}
	r := newRig(t, g)
	first := r.takeTurns(20, object{"prompt": prose(1, 10_000)})
	if got := r.storedBytes(tableRuns, tableVars); got > 15_000 {
		t.Errorf("%d bytes are stored", got)
	}
	r.takeTurns(2, object{"prompt": prose(2, 1000)})
	must(t, r.threads().Fork(r.ctx, "t", "", "whole"))
	must(t, r.threads().Fork(r.ctx, "t", first.Checkpoint, "early"))
	_, err := r.threads().Prune(r.ctx, "t", 1)
	must(t, err)
	for thread, want := range map[string]int{"t": 1003, "early": 10_003, "whole": 11_006} {
		r.target.Thread = thread
		must(t, r.threads().Verify(r.ctx, thread))
		same(t, "the bytes of the vars in "+thread, r.storedBytes(tableVars), want)
	}
	r.target.Thread = "whole"
	same(t, "the vars of an earlier run", r.show(first.Checkpoint).Vars, first.Vars)
}

// answers sends the conversation to a model as the nodes do, and says something.
func answers(ctx context.Context, t *Task) error {
	prompt := lists.Map(t.Field("messages").([]value.Message), func(m value.Message) value.Message { return value.Message{Role: m.Role, Content: m.Content} })
	if _, err := t.Do(ctx, Request{Kind: ModelCall, Name: "m", Body: object{"messages": prompt}}, new(outside).caller); err != nil {
		return err
	}
	return says(strings.ToUpper(t.Input()))(ctx, t)
}

// passing returns a graph that gives its conversation to child, and takes it back.
func passing(child *Graph) *Graph {
	return flow("START>a", node("a", func(ctx context.Context, t *Task) error {
		result, err := t.RunSubflow(ctx, Subflow{Graph: child, With: object{"messages": t.Field("messages")}})
		if err != nil {
			return err
		}
		return t.TakeBack("messages", result, "messages")
	}))
}

func TestASubflowAndATraceAddLittleToTheDisk(t *testing.T) {
	const turns = 100
	chat := func() *Graph { return flow("START>a", node("a", answers)) }
	plain := newRig(t, chat())
	want := contents(plain.takeTurns(turns, nil))
	each := passing(chat())
	each.Nodes[0].ForEach = upTo(1)
	for name, g := range map[string]*Graph{"none": chat(), "one": passing(chat()), "nested": passing(passing(chat())), "for each": each} {
		r := newRig(t, g)
		r.options.Trace = true
		last := r.takeTurns(turns, nil)
		same(t, name+": the conversation", contents(last), want)
		if got, most := r.storedBytes(), 3*plain.storedBytes()/2; got > most {
			t.Errorf("%s: %d bytes are stored, and at most %d should be", name, got, most)
		}
		_, err := r.threads().Prune(r.ctx, "t", 1)
		must(t, err)
		exchanges, err := r.threads().ExchangesAt(r.ctx, "t", last.Checkpoint)
		must(t, err)
		prompt := exchanges[0].Request.(object)["messages"]
		same(t, name+": the last prompt", contents(&Result{State: object{"messages": prompt}}), want[:len(want)-turnSize-1])
	}
}

// allocated returns the bytes that work allocates.
func allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestPassingAConversationCostsTheSameHoweverLongItIs(t *testing.T) {
	const held, turns = 5000, 20
	r := newRig(t, passing(passing(flow("START>a", node("a", says("hi"))))))
	runner, earlier := r.runner(), lists.Map(make([]any, held), func(any) any { return "earlier" })
	turn := func(input Input) {
		input.Target, input.Message = r.target, "hello"
		_, err := runner.Start(r.ctx, input, r.options)
		must(t, err)
	}
	turn(Input{Edits: Edits{Set: object{"messages": earlier}}})
	got := allocated(func() {
		for range turns {
			turn(Input{})
		}
	})
	if copyOfMessages := held * 200; got/turns > copyOfMessages/4 {
		t.Errorf("a turn allocates %d bytes", got/turns)
	}
}

func TestWhatASubflowAppendedIsNotOverwritten(t *testing.T) {
	var results []*Result
	child := flow("START>a", node("a", says("inner")))
	r := newRig(t, flow("START>a", node("a", func(ctx context.Context, t *Task) error {
		for range 2 {
			result, err := t.RunSubflow(ctx, Subflow{Graph: child, With: object{"messages": t.Field("messages")}})
			if results = append(results, &Result{State: result.State}); err != nil {
				return err
			}
		}
		return says("outer")(ctx, t)
	})))
	if last := r.takeTurns(10, nil); strings.Contains(contents(last), "inner") {
		t.Errorf("the caller holds %s", contents(last))
	}
	ids := map[string]bool{}
	for _, result := range results {
		messages := result.State["messages"].([]value.Message)
		last := messages[len(messages)-1]
		ids[last.ID] = true
		same(t, "the subflow's last message", last.Content, "inner")
	}
	same(t, "the different messages", len(ids), len(results))
}

func TestALongHistoryOfPatchesIsReadInLinearMemory(t *testing.T) {
	const turns = 600
	grow := func(_ context.Context, t *Task) error {
		old := t.Field("f").(object)
		return t.Write("f", object{"text": fmt.Sprint(old["text"], t.Input()), "list": append(slices.Clip(elementsOf(old["list"])), 1, 2, 3, 4, 5, 6, 7, 8, 9)})
	}
	r := newRig(t, flow("START>a", node("a", grow)).with(field("f", value.MapOf(value.Type{}), Replace)))
	r.takeTurns(turns, nil)
	if got := allocated(func() { r.history(HistoryFilter{}) }); got > turns*10_000 { // the values sum to 100,000 bytes a turn
		t.Errorf("%d bytes a turn were allocated", got/turns)
	}
}
