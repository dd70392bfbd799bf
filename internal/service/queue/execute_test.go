package queue

import (
	"errors"
	"testing"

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
