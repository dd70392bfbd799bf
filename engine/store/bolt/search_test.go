package bolt

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/pace"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

// manyThreads stores threads of which only the oldest three have failed, and are on trial.
func manyThreads(t *testing.T, db *DB, count int) {
	threads := make([]store.Thread, count)
	for i := range threads {
		metadata := map[string]any{"team": i % 2}
		threads[i] = store.Thread{ID: fmt.Sprint(i), Flow: "chat", User: "ann", Status: "done", UpdatedAt: time.Unix(int64(i), 0)}
		if i < 3 {
			threads[i].Status, metadata["plan"] = "failed", "trial"
		}
		threads[i].Body = storetest.Body(metadata)
	}
	storetest.CommitAll(t, db, threads)
}

func listed(t *testing.T, db *DB, filter store.Filter) (ids []string) {
	for _, thread := range storetest.Collect(t, db.List(t.Context(), filter)) {
		ids = append(ids, thread.ID)
	}
	return ids
}

func TestASearchSkipsWhatDoesNotMatch(t *testing.T) {
	db := open(t, tempPath(t))
	manyThreads(t, db, 1000)
	for filter, want := range map[*store.Filter][]string{
		{Status: "failed"}:  {"2", "1", "0"},
		{Status: "waiting"}: nil,
		{User: "ann", Flow: "chat", Status: "failed", Labels: storetest.Labelled("team", 0)}: {"2", "0"},
		{Status: "done", Labels: storetest.Labelled("plan", "trial")}:                        nil,
	} {
		s, budget := search{filter: *filter, reverse: true}, pace.NewBudget(1)
		must(t, db.view(t.Context(), func(root *tree) error {
			_, err := s.advance(root, firstIDs, budget)
			return err
		}))
		if storetest.Equal(t, want, s.ids); budget.Spent > 30 {
			t.Errorf("%+v took %d steps", filter, budget.Spent)
		}
	}
}

func TestAListOfSeveralTransactionsKeepsItsOrder(t *testing.T) {
	const count = mostIDs + 100
	db := open(t, tempPath(t))
	manyThreads(t, db, count)
	var want []string
	for i := count - 1; i >= 3; i-- {
		want = append(want, fmt.Sprint(i))
	}
	if got := listed(t, db, store.Filter{User: "ann", Flow: "chat", Status: "done"}); !slices.Equal(want, got) {
		t.Errorf("the %d threads that were listed differ from the %d stored", len(got), len(want))
	}
}

// withoutNewLists returns a file whose index has only the lists of format 1.
func withoutNewLists(t *testing.T, data []byte, marked bool) string {
	path := tempPath(t)
	must(t, os.WriteFile(path, withBolt(t, data, func(tx *bbolt.Tx) (err error) {
		var keys [][]byte
		recent := tx.Bucket([]byte(recentBucket))
		must(t, recent.ForEach(func(key, _ []byte) error {
			if len(nskey.Parse(string(key))) > 1 {
				keys = append(keys, key)
			}
			return nil
		}))
		for _, key := range keys {
			must(t, recent.Delete(key))
		}
		if !marked {
			err = tx.DeleteBucket([]byte(indexedBucket))
		}
		return err
	}), 0o600))
	return path
}

func TestAnOldIndexIsSearchedAndThenCompleted(t *testing.T) {
	path := tempPath(t)
	manyThreads(t, open(t, path), 400)
	db, trial := open(t, withoutNewLists(t, readFile(t, path), false)), store.Filter{Labels: storetest.Labelled("plan", "trial")}
	storetest.Equal(t, []string{"2", "1", "0"}, listed(t, db, trial))
	wantSound(t, db)

	appendTo(t, db, "1", nil)
	before := lastCommit(t, db)
	must(t, db.Tidy(t.Context()))
	if commits := lastCommit(t, db) - before; commits < 3 {
		t.Errorf("the index was completed in %d commits", commits)
	}
	ids, _, err := db.threadIDs(t.Context(), trial, firstIDs)
	must(t, err)
	storetest.Equal(t, []string{"2", "1", "0"}, ids)
	wantSound(t, db)

	damage, err := open(t, withoutNewLists(t, readFile(t, path), true)).Check(t.Context())
	must(t, err)
	storetest.Equal(t, 400, len(damage))
}
