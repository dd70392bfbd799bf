package memory

import (
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

func TestChanges(t *testing.T) {
	for _, c := range []struct {
		name   string
		change Change
		want   string
	}{
		{"a new fact", Change{Kind: "home", Text: "Hull"}, "home-3=Hull; home-2=York; home-1=Leeds"},
		{"a repeat is touched", Change{Kind: "home", Text: " ＬＥＥＤＳ。"}, "home-1=Leeds; home-2=York"},
		{"the same words of another kind", Change{Text: "Leeds"}, "fact-1=Leeds; home-2=York; home-1=Leeds"},
		{"a key overwrites", Change{Key: "home-1", Text: "Hull"}, "home-1=Hull; home-2=York"},
		{"a key moves among the turns", Change{Key: "home-1", Kind: KindTurn, Text: "Hi"}, "home-1=Hi; home-2=York"},
		{"a correction", Change{Op: Correct, Key: "home-1", Text: "Hull"}, "home-1=Hull; home-2=York"},
		{"a correction leaves no twins", Change{Op: Correct, Key: "home-1", Text: "york"}, "home-2=York"},
		{"a correction of what has gone", Change{Op: Correct, Key: "home-9", Kind: "home", Text: "Hull"}, "home-3=Hull; home-2=York; home-1=Leeds"},
		{"a retraction", Change{Op: Retract, Key: "home-1", Text: "Leeds"}, "home-2=York"},
		{"a retraction of what has changed", Change{Op: Retract, Key: "home-1", Text: "Hull"}, "home-2=York; home-1=Leeds"},
	} {
		t.Run(c.name, func(t *testing.T) {
			client := newClient()
			write(t, client, "", Change{Kind: "home", Text: "Leeds"}, Change{Kind: "home", Text: "York"})
			write(t, client.later("r1"), "", c.change)
			wantStored(t, client, c.want)
		})
	}
}

func TestHistoryKnowsItsSourcesAndTimes(t *testing.T) {
	first := newClient()
	second := first.later("r1")
	second.Thread = "other"
	write(t, first, "", Change{Key: "home", Text: "Leeds"})
	write(t, second, "", Change{Key: "home", Text: "York"}, Change{Key: "home", Text: "York"})
	history := must(second.History(t.Context(), ann, "home"))
	wantRecords(t, history, "home=York; home=Leeds")
	if now, old := history[0], history[1]; now.Thread != "other" || old.Thread != "t" || now.CreatedAt != start || now.UpdatedAt != second.Now {
		t.Errorf("got %+v", history)
	}
}

func TestKeysAreNeverReused(t *testing.T) {
	c := newClient()
	write(t, c, "", Change{Text: "a"}, Change{Key: "fact-7", Text: "b"})
	must(c.Forget(t.Context(), "", ann, Selection{All: true}))
	wantRecords(t, write(t, c, "", Change{Text: "a"}), "fact-8=a")
}

func TestABadChangeStoresNothing(t *testing.T) {
	for name, bad := range map[string]Change{
		"empty":            {Namespace: ann, Text: " "},
		"long key":         {Namespace: ann, Text: "x", Key: strings.Repeat("k", store.MaxKey+1)},
		"no namespace":     {Text: "x"},
		"an empty segment": {Namespace: UserNamespace(""), Text: "x"},
		"not text":         {Namespace: ann, Text: "\xff"},
	} {
		c := newClient()
		if _, err := c.Apply(t.Context(), "", Change{Namespace: ann, Text: "good"}, bad); err == nil {
			t.Errorf("%s: no error", name)
		}
		wantStored(t, c, "")
	}
}

func TestAReplayChangesNothing(t *testing.T) {
	c, other := newClient(), newClient()
	other.Store, other.Thread = c.Store, "other"
	changes := []Change{{Key: "home", Text: "Leeds"}, {Kind: KindTurn, Text: "Hi", Message: "m"}}
	wantRecords(t, write(t, c, "call", changes...), "home=Leeds; turn-1=Hi")
	wantRecords(t, write(t, c, "call", changes...), "home=Leeds; turn-1=Hi")
	write(t, other, "call", Change{Key: "home", Text: "York"})
	write(t, c, "call", changes...)
	write(t, c, "a later step", changes[1])
	wantStored(t, c, "home=York; turn-1=Hi")

	must(c.Forget(t.Context(), "wipe", ann, Selection{All: true}))
	write(t, other, "", Change{Text: "since"})
	must(c.Forget(t.Context(), "wipe", ann, Selection{All: true}))
	wantStored(t, c, "fact-1=since")

	write(t, c.later("r1"), "call", Change{Text: "next"})
	must(0, c.Store.ReadItems(t.Context(), func(items store.Items) error {
		if kept := storetest.Collect(t, items.Scan(ann, store.Range{Table: tableReceipts})); len(kept) != 2 {
			t.Errorf("%d receipts, want one for each thread", len(kept))
		}
		return nil
	}))
}

func TestThreadsThatWriteAtOnceLoseNothing(t *testing.T) {
	const threads = 16
	path := filepath.Join(t.TempDir(), "db")
	db := bolt.Open(path)
	defer func() { must(0, db.Close()) }()
	var group sync.WaitGroup
	for i := range threads {
		group.Go(func() {
			c := &Client{Store: db, Now: start, Thread: fmt.Sprint(i)}
			write(t, c, "call", Change{Text: fmt.Sprint(i)}, Change{Text: "shared"}, Change{Key: "last", Text: fmt.Sprint("by ", i)})
		})
	}
	group.Wait()
	c := &Client{Store: db, Now: start}
	if stored, history := must(c.List(t.Context(), ann, Filter{})), must(c.History(t.Context(), ann, "last")); len(stored) != threads+2 || len(history) != threads {
		t.Errorf("%d records and %d versions", len(stored), len(history))
	}
}

func TestUsersAreKeptApart(t *testing.T) {
	c := newClient()
	bo := *c
	bo.User = "bo"
	write(t, c, "", Change{Text: "own"}, Change{Namespace: store.Namespace{"users", "ann", "a/b\x00"}, Text: "deep"})
	for _, ns := range []store.Namespace{{"users", "anna"}, {"users", "ann/a"}, {"team", "bo"}} {
		write(t, &bo, "", Change{Namespace: ns, Text: "private"})
	}
	write(t, &bo, "", Change{Namespace: store.Namespace{"team"}, Text: "shared"})
	wantStored(t, c, "fact-1=own; fact-1=deep")
	wantRecords(t, must(c.List(t.Context(), store.Namespace{"users"}, Filter{})), "fact-1=own; fact-1=deep")
	wantRecords(t, must(c.List(t.Context(), store.Namespace{"team"}, Filter{})), "fact-1=shared")

	must(0, c.Store.(store.Store).Erase(t.Context(), "bo"))
	must(0, c.Store.(store.Store).Erase(t.Context(), "ann"))
	c.User = ""
	if got := fmt.Sprint(must(c.Namespaces(t.Context(), nil))); got != "[[users ann/a] [users anna]]" {
		t.Errorf("after erasing there is %s", got)
	}
}

func TestTheStoredFormStaysReadable(t *testing.T) {
	const body = "010200046c696b650374656102030e017401720180c0a4aea4d3a8060180c0a4aea4d3a80600000461626364"
	c := newClient()
	put := func(body []byte) {
		must(0, c.Store.UpdateItems(t.Context(), func(w store.ItemWriter) error {
			return w.Put(ann, store.Item{Table: 1, Key: "k", Body: body})
		}))
	}
	put(must(hex.DecodeString(body)))
	// Its terms are of an older analyser, and so are made again.
	hits := must(c.Search(t.Context(), ann, Query{Text: "tea"}))
	if len(hits) != 1 || hits[0].Value != 7 || hits[0].Thread != "t" || hits[0].Kind != "like" || hits[0].UpdatedAt != start {
		t.Errorf("got %+v", hits)
	}
	put([]byte{format + 1})
	if _, err := c.Get(t.Context(), ann, "k"); !errors.Is(err, store.ErrUnusable) {
		t.Errorf("a newer record gave %v", err)
	}
}

// BenchmarkLoadFacts loads one user's 20 facts from a file, among many users.
func BenchmarkLoadFacts(b *testing.B) {
	for _, users := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(users, "_users"), func(b *testing.B) {
			db := bolt.Open(filepath.Join(b.TempDir(), "db"))
			defer func() { must(0, db.Close()) }()
			c := &Client{Store: db, Now: start}
			var changes []Change
			for i := range users {
				changes = append(changes, Change{Namespace: UserNamespace(fmt.Sprintf("%x", i*7919)), Text: "Lives in Leeds"})
				if len(changes) == 1000 {
					write(b, c, "", changes...)
					changes = nil
				}
			}
			for i := range 20 {
				write(b, c, "", Change{Text: fmt.Sprint("Likes dish number ", i)})
			}
			for b.Loop() {
				if facts := must(c.List(b.Context(), ann, Filter{NoTurns: true})); len(facts) != 20 {
					b.Fatal(len(facts))
				}
			}
		})
	}
}
