package storetest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
)

// check is Must for a goroutine other than the test's.
func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func locked(t *testing.T, s store.Store, id string) bool {
	t.Helper()
	held, err := s.Locked(t.Context(), id)
	Must(t, err)
	return held
}

func lockOrder(t *testing.T, s store.Store) {
	first, err := s.Lock(t.Context(), "a", func() { t.Error("waited for a free thread") })
	Must(t, err)
	Equal(t, []bool{true, false}, []bool{locked(t, s, "a"), locked(t, s, "b")})
	turns, waiting := make(chan int, 4), make(chan struct{})
	var waiters sync.WaitGroup
	for i := range cap(turns) {
		waiters.Go(func() {
			w, err := s.Lock(t.Context(), "a", func() { waiting <- struct{}{} })
			if check(t, err); err == nil {
				turns <- i
				w.Unlock()
			}
		})
		<-waiting
	}
	first.Unlock()
	waiters.Wait()
	close(turns)
	Equal(t, []int{0, 1, 2, 3}, []int{<-turns, <-turns, <-turns, <-turns})
	Equal(t, false, locked(t, s, "a"))
}

func lockCancel(t *testing.T, s store.Store) {
	first, err := s.Lock(t.Context(), "a", nil)
	Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = s.Lock(ctx, "a", cancel)
	Is(t, context.Canceled, err)
	first.Unlock()
	Must(t, Commit(t, s, store.Commit{Thread: store.Thread{ID: "a"}}))
}

// Append adds a record to a thread under its lock, and returns the new revision.
// The record's key is the revision before, in six digits.
func Append(ctx context.Context, s store.Store, id string, body []byte) (int, error) {
	w, err := s.Lock(ctx, id, nil)
	if err != nil {
		return 0, err
	}
	defer w.Unlock()
	header := store.Thread{ID: id}
	err = s.Read(ctx, id, func(stored store.Thread, _ store.Records) error {
		header = stored
		return nil
	})
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return 0, err
	}
	added := store.Record{Key: fmt.Sprintf("%06d", header.Revision), Body: body}
	return header.Revision + 1, w.Commit(ctx, store.Commit{Thread: header, Put: []store.Record{added}})
}

func concurrentWriters(t *testing.T, s store.Store) {
	const threads, turns = 10, 20
	var writers sync.WaitGroup
	for i := range threads * turns {
		writers.Go(func() {
			_, err := Append(t.Context(), s, strconv.Itoa(i%threads), nil)
			check(t, err)
		})
	}
	writers.Wait()
	for i := range threads {
		Equal(t, turns, len(load(t, s, strconv.Itoa(i)).Put))
	}
}

// concurrentUpdates lets every third update fail after it has written.
func concurrentUpdates(t *testing.T, s store.Store) {
	ns, refusal := store.Namespace{"n"}, errors.New("refused")
	var writers sync.WaitGroup
	for i := range 90 {
		var outcome error
		if i%3 == 0 {
			outcome = refusal
		}
		writers.Go(func() {
			err := s.UpdateItems(t.Context(), func(w store.ItemWriter) error {
				tally, _ := w.Get(ns, 0, "tally") // the first finds none
				check(t, w.Put(ns, store.Item{Key: "tally", Body: []byte(string(tally.Body) + "|")}))
				_, err := w.Tables(ns)
				return errors.Join(err, outcome)
			})
			if !errors.Is(err, outcome) {
				t.Errorf("got the error %v, want %v", err, outcome)
			}
		})
	}
	writers.Wait()
	Equal(t, 60, len(scan(t, s, ns)[0].Body))
}
