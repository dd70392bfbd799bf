package queue

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store/bolt"
)

func TestTheSweepSparesOnlyRunsWhoseThreadIsThereOrMayCome(t *testing.T) {
	db := bolt.Open(filepath.Join(t.TempDir(), "test.db"))
	defer db.Close()
	ctx := t.Context()
	q := New(db)
	err := q.threads.Create(ctx, "there", "", nil)
	longAgo := now().Add(-2 * time.Hour)
	for _, r := range []Record{
		{Thread: "there", UpdatedAt: longAgo},
		{Thread: "to come", UpdatedAt: now()},
		{Thread: "never came", UpdatedAt: longAgo},
		{Thread: "deleted", UpdatedAt: now(), Checkpoint: "c"},
	} {
		r.ID, r.Request = "r", &Request{}
		err = errors.Join(err, q.records.accept(ctx, &r), q.records.end(ctx, r, true))
	}
	if err = errors.Join(err, q.DropStale(ctx)); err != nil {
		t.Fatal(err)
	}
	for thread, want := range map[string]int{"there": 1, "to come": 1, "never came": 0, "deleted": 0} {
		if left, err := q.records.read(ctx, 0, ofThread(tableEnded, thread)); err != nil || len(left) != want {
			t.Errorf("thread %q has %d runs left, not %d; error %v", thread, len(left), want, err)
		}
	}
}
