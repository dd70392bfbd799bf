package engine

import (
	"context"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
)

func words(text string) (list []any) {
	for word := range strings.FieldsSeq(text) {
		list = append(list, word)
	}
	return list
}

// peopleRig runs a node for each of state.people, one at a time.
func peopleRig(t *testing.T, each Node, others ...Node) *rig {
	each.Name, each.Concurrency = "a", 1
	each.ForEach = func(s *Scope) ([]any, error) { return s.Field("people").([]any), nil }
	edges := "START>a"
	for _, other := range others {
		edges += "," + other.Name
	}
	return newRig(t, flow(edges, append([]Node{each}, others...)...).with(field("people", value.ListOf(textType), Replace)))
}

func people(names string) Edits { return Edits{Set: object{"people": words(names)}} }

// pays stands for a tool that takes the part of an item before any "@", and refuses "bad".
func pays(paid *[]string) Action {
	return func(ctx context.Context, t *Task) error {
		name, _, _ := strings.Cut(t.Lookup("item").(string), "@")
		v, err := t.Do(ctx, Request{Kind: ToolCall, Name: "pay", Body: name}, func(context.Context, Call) (Response, error) {
			if name == "bad" {
				return Response{}, errBoom
			}
			*paid = append(*paid, name)
			return Response{Value: name}, nil
		})
		if err != nil {
			return err
		}
		return t.Write("log", v)
	}
}

func TestEditingAListRepeatsNoCallOfItsItems(t *testing.T) {
	for _, c := range []struct{ name, edited, log, paid string }{
		{"one removed", "bob cy", "bob cy", ""},
		{"one put first", "dan ann bob cy", "dan ann bob cy", "dan"},
		{"reordered", "cy ann bob", "cy ann bob", ""},
		{"one replaced", "ann dan cy", "ann dan cy", "dan"},
		{"one removed and one changed where the call does not look", "bob cy@home", "bob cy", ""},
		{"one doubled", "bob bob cy", "bob bob cy", "bob"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var paid []string
			r := peopleRig(t, Node{Action: pays(&paid)})
			r.expectFailure(r.start(Input{Edits: people("ann bob cy bad")}), kindOther, "boom")
			paid = nil
			r.update(people(c.edited + " bad"))
			r.expectFailure(r.resume(nil), kindOther, "boom")
			r.update(people(c.edited))
			r.expect(r.resume(nil), Done, c.log)
			same(t, "those paid since the edit", strings.Join(paid, " "), c.paid)
		})
	}
}

func TestAnAnswerStaysWithItsItem(t *testing.T) {
	r := peopleRig(t, Node{Action: runs(flow("START>q", node("q", asks("sum"))))})
	open := r.start(Input{Edits: people("ann bob cy")}).Questions
	r.resume(map[string]string{open[0].ID: "1", open[1].ID: "2"})
	r.update(people("bob cy"))
	r.expect(r.resume(map[string]string{open[2].ID: "3"}), Done, "sum=2 sum=3")
}

func TestAnItemDoesNotInheritTheAnswerOfTheOneThatItReplaces(t *testing.T) {
	r := peopleRig(t, Node{Action: runs(flow("START>q", node("q", asks("sum"))))})
	open := r.start(Input{Edits: people("ann bob")}).Questions
	r.resume(map[string]string{open[0].ID: "1"})
	r.update(people("dan bob"))
	r.expect(r.resume(map[string]string{open[1].ID: "2"}), Waiting, "")
	r.expect(r.send("3"), Done, "sum=3 sum=2")
}

func TestACaughtFailureGetsAnotherTryAfterAnEdit(t *testing.T) {
	var paid []string
	r := peopleRig(t, Node{OnError: Continue, Action: pays(&paid)}, node("b", asks("q")))
	r.start(Input{Edits: people("ann bad")})
	r.update(people("ann bob"))
	r.expect(r.send("ok"), Done, "ann bob q=ok")
	same(t, "those paid", paid, []string{"ann", "bob"})
}
