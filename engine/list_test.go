package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/labels"
	"github.com/graphrun/graphrun/internal/storage/pace"
)

// Package labels must skip every field of a usage to find the metadata.
func TestStoresFindTheMetadataInAHeader(t *testing.T) {
	body := threadBody{metadata: map[string]any{"team": "red", "n": 1}}
	for _, field := range reflect.ValueOf(&body.usage).Elem().Fields() {
		if field.CanInt() {
			field.SetInt(300)
		} else {
			field.SetFloat(0.5)
		}
		same(t, "the labels", labels.Of(encodeThreadBody(body)), labels.OfMetadata(body.metadata))
	}
}

// A listCounter counts the headers that a store lists.
type listCounter struct {
	store.Store
	listed int
}

func (s *listCounter) List(ctx context.Context, filter store.Filter) iter.Seq2[store.Thread, error] {
	return func(yield func(store.Thread, error) bool) {
		for header, err := range s.Store.List(ctx, filter) {
			if s.listed++; !yield(header, err) {
				return
			}
		}
	}
}

func TestAListReadsLittleBesidesWhatMatches(t *testing.T) {
	s := &listCounter{Store: store.InMemory()}
	threads, wide := NewThreads(s), map[string]any{"team": "red"}
	for i := range 100 {
		wide[fmt.Sprint("key", i)] = i
		must(t, threads.Create(t.Context(), fmt.Sprint("other", i), "ann", map[string]any{"team": "blue"}))
	}
	for id, metadata := range map[string]map[string]any{"a": {"team": "red", "n": 2.0}, "b": {"team": "red", "n": []any{1}}, "wide": wide} {
		must(t, threads.Create(t.Context(), id, "user-"+id, metadata))
	}
	red := Filter{Metadata: map[string]any{"team": "red"}}
	for _, c := range []struct {
		threads Threads
		filters []Filter
		want    string
	}{
		{threads, []Filter{red}, "a b wide"},
		{threads, []Filter{{Metadata: map[string]any{"n": 2}}}, "a"},
		{threads, []Filter{{Metadata: map[string]any{"team": "red", "n": nil}}}, "wide"},
		{threads, []Filter{{Status: Unfinished}}, ""},
		{threads, []Filter{red, {IDs: []string{"b", "none", "other1", "b"}}}, "a b other1 wide"},
		{threads.As("user-a"), []Filter{{IDs: []string{"a", "b"}}}, "a"},
		{threads.As("user-a"), []Filter{{IDs: []string{"a", "b"}, User: "user-b"}}, ""},
	} {
		s.listed = 0
		var found []Thread
		var ids []string
		for thread, err := range c.threads.ListAny(t.Context(), c.filters...) {
			must(t, err)
			found, ids = append(found, thread), append(ids, thread.ID)
		}
		slices.Sort(ids)
		same(t, "the threads", strings.Join(ids, " "), c.want)
		if s.listed > 3 || !slices.IsSortedFunc(found, func(a, b Thread) int { return lastUpdatedFirst(&a, &b) }) {
			t.Errorf("%v: read %d headers, and found %v", c.filters, s.listed, found)
		}
	}
}

// A oneCommitStore lets each lock make one commit, as if its process were then stopped.
type oneCommitStore struct{ store.Store }

type oneCommitWriter struct {
	store.Writer
	used bool
}

func (s oneCommitStore) Lock(ctx context.Context, id string, waiting func()) (store.Writer, error) {
	w, err := s.Store.Lock(ctx, id, waiting)
	return &oneCommitWriter{Writer: w}, err
}

func (w *oneCommitWriter) Commit(ctx context.Context, c store.Commit) error {
	if w.used {
		return context.Canceled
	}
	w.used = true
	return w.Writer.Commit(ctx, c)
}

func TestALongHistoryIsPrunedInCommitsThatEachLeaveItWhole(t *testing.T) {
	const turns = 600
	r := echoRig(t)
	runner := r.runner()
	for i := range turns {
		_, err := runner.Start(r.ctx, Input{Target: r.target, Message: "x"}, Options{Key: fmt.Sprint(i)})
		must(t, err)
	}
	before, err := r.threads().Show(r.ctx, "t", "")
	must(t, err)
	total := 0
	for finished := false; !finished; {
		removed, err := NewThreads(oneCommitStore{r.store}).Prune(r.ctx, "t", 2)
		if finished = err == nil; !finished && !errors.Is(err, context.Canceled) || removed > pace.Limit/pace.Remove {
			t.Fatalf("one commit removed %d checkpoints, with the error %v", removed, err)
		}
		total += removed
		must(t, r.threads().Verify(r.ctx, "t"))
	}
	after, err := r.threads().Show(r.ctx, "t", "")
	must(t, err)
	runs, err := r.threads().Runs(r.ctx, "t", 0)
	must(t, err)
	same(t, "the state", after.State, before.State)
	same(t, "the numbers removed and of runs left", []int{total, len(runs)}, []int{2*turns - 2, 1})
}
