package queue

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

func TestARunThatAnotherServerEndedIsNotTakenForErased(t *testing.T) {
	ctx := t.Context()
	q := New(store.InMemory())
	for status, want := range map[Status]error{Success: nil, Interrupted: engine.ErrCancelled, Pending: store.ErrNotFound} {
		r := Record{Thread: string(status), ID: "r", Status: status, Request: &Request{NewThread: true}}
		if status.Ended() {
			if err := errors.Join(q.records.accept(ctx, &r), q.records.end(ctx, r, true)); err != nil {
				t.Fatal(err)
			}
		}
		if got := q.checkNotDeleted(&Run{Record: r, ctx: ctx}); !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", status, got, want)
		}
	}
}

func TestALongRunOutlastsASecondOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		err := retryOnOutage(t.Context(), func() error {
			time.Sleep(time.Minute)
			if tries++; tries <= 2 {
				return store.ErrUnusable
			}
			return nil
		})
		if err != nil {
			t.Errorf("gave up after %d tries: %v", tries, err)
		}
		began := time.Now()
		err = retryOnOutage(t.Context(), func() error { return store.ErrUnusable })
		if took := time.Since(began); !errors.Is(err, store.ErrUnusable) || took < 30*time.Second || took > time.Minute {
			t.Errorf("a lasting outage gave %v after %v", err, took)
		}
	})
}
