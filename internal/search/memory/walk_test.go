package memory

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/pace"
)

// A watchedStore counts what updates do, and fails the one that it is told to.
type watchedStore struct {
	store.Memories
	updates, failAt int
	mostDrops, read int
}

type watchedItems struct {
	store.ItemWriter
	drops, read int
}

func (w *watchedItems) Drop(ns store.Namespace, r store.Range) error {
	w.drops++
	return w.ItemWriter.Drop(ns, r)
}

func (w *watchedItems) Scan(ns store.Namespace, r store.Range) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		for item, err := range w.ItemWriter.Scan(ns, r) {
			if w.read++; !yield(item, err) {
				return
			}
		}
	}
}

func (s *watchedStore) UpdateItems(ctx context.Context, update func(store.ItemWriter) error) error {
	if s.updates++; s.updates == s.failAt {
		return context.Canceled
	}
	return s.Memories.UpdateItems(ctx, func(items store.ItemWriter) error {
		watched := &watchedItems{ItemWriter: items}
		err := update(watched)
		s.mostDrops, s.read = max(s.mostDrops, watched.drops), s.read+watched.read
		return err
	})
}

func TestManyRecordsGoInShortTransactionsThatCanBeInterrupted(t *testing.T) {
	const count = 1500
	forget := func(s Selection) func(*Client) (int, error) {
		return func(c *Client) (int, error) {
			lost, err := c.Forget(t.Context(), "call", ann, s)
			return len(lost), err
		}
	}
	for name, remove := range map[string]func(*Client) (int, error){
		"all":    forget(Selection{All: true}),
		"a kind": forget(Selection{Kind: DefaultKind}),
		"a run":  forget(Selection{Run: "r0"}),
		"prune":  func(c *Client) (int, error) { return c.Prune(t.Context(), nil, c.Now) },
	} {
		t.Run(name, func(t *testing.T) {
			c := newClient()
			for _, text := range []string{"old", "new"} {
				changes := make([]Change, count)
				for i := range changes {
					changes[i] = Change{Key: fmt.Sprint(i), Text: text}
					if i < 2*spacesPerStep {
						changes[i].Namespace = append(UserNamespace("ann"), fmt.Sprint(i))
					}
				}
				write(t, c, "", changes...)
			}
			if previewed := len(must(c.Preview(t.Context(), ann, Selection{All: true}))); previewed != count {
				t.Errorf("a preview has %d records", previewed)
			}
			watched := &watchedStore{Memories: c.Store, failAt: 3}
			c = c.later("r1")
			c.Store = watched
			first, err := remove(c)
			if left := len(must(c.List(t.Context(), ann, Filter{}))); !errors.Is(err, context.Canceled) || first == 0 || first+left != count {
				t.Fatalf("removed %d and left %d, with the error %v", first, left, err)
			}
			if second := must(remove(c)); first+second != count {
				t.Errorf("removed %d and then %d", first, second)
			}
			wantStored(t, c, "")
			wantNoTrace(t, c, "old")
			if watched.mostDrops > pace.Limit/pace.Remove+4 || watched.read > 3*count {
				t.Errorf("one transaction dropped %d items, and all read %d", watched.mostDrops, watched.read)
			}
		})
	}
}
