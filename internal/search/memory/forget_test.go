package memory

import (
	"errors"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

func TestForgetting(t *testing.T) {
	for _, c := range []struct {
		name                string
		selection           Selection
		lost, stays, erased string
	}{
		{"nothing", Selection{}, "", "turn-1=I moved; home=York; like-2=jam", "Hull"},
		{"all", Selection{All: true}, "turn-1=I moved; like-1=; home=York; like-2=jam", "", "tea"},
		{"a key", Selection{Key: "home"}, "home=York", "turn-1=I moved; like-2=jam", "Leeds"},
		{"a kind", Selection{Kind: "like"}, "like-1=; like-2=jam", "turn-1=I moved; home=York", "tea"},
		{"a run", Selection{Run: "r1"}, "turn-1=I moved; like-1=; home=York", "like-2=jam; like-1=tea; home=Leeds", "York"},
		{"an earlier run", Selection{Run: "r0"}, "like-2=jam; like-1=tea; home=Leeds", "turn-1=I moved; home=York", "Leeds"},
	} {
		t.Run(c.name, func(t *testing.T) {
			client := newClient()
			write(t, client, "a", Change{Key: "home", Text: "Leeds"}, Change{Kind: "like", Text: "tea"}, Change{Kind: "like", Text: "jam"})
			write(t, client.later("r1"), "b", Change{Key: "home", Text: "York"}, Change{Kind: "like", Text: "jam"},
				Change{Op: Retract, Key: "like-1", Text: "tea"}, Change{Kind: KindTurn, Text: "I moved"})
			wantRecords(t, must(client.Preview(t.Context(), ann, c.selection)), c.lost)
			wantRecords(t, must(client.Forget(t.Context(), "c", ann, c.selection)), c.lost)
			wantStored(t, client, c.stays)
			wantNoTrace(t, client, c.erased)
		})
	}
}

func TestWhatComesBackIsFoundAndNotTwiceInItsHistory(t *testing.T) {
	c := newClient()
	write(t, c, "", Change{Key: "home", Text: "Leeds"})
	write(t, c.later("r1"), "", Change{Key: "home", Text: "Hull"}, Change{Key: "home", Text: "York"})
	must(c.Forget(t.Context(), "", ann, Selection{Run: "r1"}))
	wantRecords(t, must(c.History(t.Context(), ann, "home")), "home=Leeds")
	wantRecords(t, must(c.Search(t.Context(), ann, Query{Text: "Leeds"})), "home=Leeds")
}

func TestExpiryAndPruning(t *testing.T) {
	c := newClient()
	soon := start.Add(time.Minute)
	write(t, c, "", Change{Key: "mood", Text: "cross"}, Change{Key: "mood", Text: "tired", Expires: soon},
		Change{Text: "renewed", Expires: soon}, Change{Text: "old"}, Change{Text: "renewed", Expires: start.AddDate(1, 0, 0)})
	c = c.later("r1")
	write(t, c, "", Change{Text: "new"})
	wantStored(t, c, "fact-3=new; fact-2=old; fact-1=renewed")
	if _, err := c.Get(t.Context(), ann, "mood"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("an expired record gave %v", err)
	}
	if expired := must(c.Prune(t.Context(), nil, time.Time{})); expired != 1 {
		t.Errorf("pruned %d expired records", expired)
	}
	wantNoTrace(t, c, "cross")
	must(c.Prune(t.Context(), ann, soon))
	wantStored(t, c, "fact-3=new")
}

func TestAUserPrunesOnlyTheirOwnRecords(t *testing.T) {
	c := newClient()
	team := store.Namespace{"teams", "red"}
	write(t, c, "", Change{Text: "Ann's"}, Change{Namespace: team, Text: "Ann's, for the team"})
	bob := c.later("r1")
	bob.User = "bob"
	write(t, bob, "", Change{Namespace: UserNamespace("bob"), Text: "Bob's"}, Change{Namespace: team, Text: "Bob's, for the team"})

	for _, prefix := range []store.Namespace{{"users"}, {"teams"}} {
		if n := must(bob.Prune(t.Context(), prefix, start.AddDate(1, 0, 0))); n != 1 {
			t.Errorf("pruned %d records beneath %s, want 1", n, prefix)
		}
	}
	wantStored(t, c, "fact-1=Ann's")
	wantRecords(t, must(c.List(t.Context(), team, Filter{})), "fact-1=Ann's, for the team")
}
