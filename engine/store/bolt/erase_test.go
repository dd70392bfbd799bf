package bolt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
	"github.com/graphrun/graphrun/internal/storage/dump"
	"github.com/graphrun/graphrun/internal/storage/pace"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

// twoUsers stores the same for the users "secret" and "public", side by side, and in a table that takes several commits to delete.
func twoUsers(t *testing.T, db *DB) {
	for i := range 40 {
		user := []string{"secret", "public"}[i%2]
		name, text := strconv.Itoa(i)+user, bytes.Repeat([]byte(user), 1+i*i*3)
		c := store.Commit{Thread: store.Thread{ID: name, User: user, Body: storetest.Body(map[string]any{user: user})}, Put: []store.Record{{Key: name, Body: text}}}
		for j := 0; i == 0 && j < 2*pace.Limit; j++ {
			c.Put = append(c.Put, store.Record{Key: fmt.Sprint(j, user)})
		}
		must(t, storetest.Commit(t, db, c))
		must(t, db.PutCached(t.Context(), store.Entry{Key: name, Owner: user, Body: text}))
		must(t, db.UpdateItems(t.Context(), func(w store.ItemWriter) error {
			return w.Put(store.Namespace{[]string{user, "shared", "shared"}[i%3]}, store.Item{Key: name, Owner: user, Body: text, Vector: []float32{1}})
		}))
	}
}

func wantErased(t *testing.T, db *DB) {
	t.Helper()
	if bytes.Contains(readFile(t, db.path()), []byte("secret")) {
		t.Error("the user's bytes are still in the file")
	}
	report, err := dump.Selection{}.Export(t.Context(), db, io.Discard)
	must(t, err)
	storetest.Equal(t, dump.Report{Counts: dump.Counts{Threads: 20, Items: 20, Entries: 20}}, report)
	wantSound(t, db)
}

// A countdown is a context that ends once it has been asked often enough, as each transaction does.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestEraseLeavesNoByteOfTheUserWhereverItWasInterrupted(t *testing.T) {
	original := open(t, tempPath(t))
	twoUsers(t, original)
	data := readFile(t, original.path())
	for steps, finished := 0, false; !finished; steps++ {
		path := tempPath(t)
		must(t, os.WriteFile(path, data, 0o600))
		db := open(t, path)
		err := db.Erase(&countdown{t.Context(), steps}, "secret")
		if finished = err == nil; !finished {
			storetest.Is(t, context.Canceled, err)
			wantSound(t, db)
			must(t, db.Erase(t.Context(), "secret"))
		}
		wantErased(t, db)
		if finished && steps < 6 {
			t.Errorf("it could be interrupted at only %d points", steps)
		}
	}
}

func TestEraseReachesWhatWasDeletedOrNeverCommitted(t *testing.T) {
	db := open(t, tempPath(t))
	appendTo(t, db, "kept", nil)
	appendTo(t, db, "gone", bytes.Repeat([]byte("secret"), 50_000))
	w, err := db.Lock(t.Context(), "gone", nil)
	must(t, err)
	must(t, w.Delete(t.Context()))
	file, err := os.OpenFile(db.path(), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	_, err = file.Write(bytes.Repeat([]byte("secret  "), pages.Size/8)) // as by a commit that was killed
	must(t, errors.Join(err, file.Close()))

	must(t, db.Erase(t.Context(), "ann"))
	if bytes.Contains(readFile(t, db.path()), []byte("secret")) {
		t.Error("the bytes are still in the file")
	}
	wantSound(t, db)
}

func TestErasingNobodyRewritesNothing(t *testing.T) {
	db := open(t, tempPath(t))
	twoUsers(t, db)
	must(t, db.Erase(t.Context(), "nobody"))
	before, file := readFile(t, db.path()), stat(t, db.path())
	must(t, db.Erase(t.Context(), "nobody"))
	after, changed := readFile(t, db.path()), 0
	for at := 0; at < len(before); at += pages.Size {
		if !bytes.Equal(before[at:at+pages.Size], after[at:at+pages.Size]) {
			changed++
		}
	}
	// Those are the header pages, and the lists of free pages of a few empty commits.
	if changed > 16 || !os.SameFile(file, stat(t, db.path())) {
		t.Errorf("%d pages changed, or the file was replaced", changed)
	}
}

func TestTheOlderHeaderPageStillRescuesAfterAnErase(t *testing.T) {
	db := open(t, tempPath(t))
	twoUsers(t, db)
	must(t, db.Erase(t.Context(), "secret"))
	for page := range 2 {
		data, path := readFile(t, db.path()), tempPath(t)
		data[page*pages.Size+40] ^= 1
		must(t, os.WriteFile(path, data, 0o600))
		report, err := dump.Selection{}.Export(t.Context(), open(t, path), io.Discard)
		must(t, err)
		storetest.Equal(t, dump.Counts{Threads: 20, Items: 20, Entries: 20}, report.Counts)
	}
}

func TestAnInterruptedDeletionIsFinalAndTidiedLater(t *testing.T) {
	db := open(t, tempPath(t))
	twoUsers(t, db)
	// The deletion's first transaction, as if the process were killed after it.
	must(t, db.update(t.Context(), inThreads(func(threads, recent *tree) error { return deleteThread(threads, recent, "0secret") })))
	_, err := dump.Load(t.Context(), db, "0secret")
	storetest.Is(t, store.ErrNotFound, err)
	wantSound(t, db)

	before := lastCommit(t, db)
	must(t, db.Tidy(t.Context()))
	tidied := lastCommit(t, db)
	must(t, db.Tidy(t.Context()))
	if tidied-before < 2 || lastCommit(t, db) != tidied {
		t.Errorf("tidying took %d commits, and then %d", tidied-before, lastCommit(t, db)-tidied)
	}
	wantSound(t, db)
}

func TestSweepingTakesShortCommits(t *testing.T) {
	db, entries := open(t, tempPath(t)), make([]store.Entry, 2000)
	for i := range entries {
		entries[i].Key = strconv.Itoa(i)
	}
	must(t, db.PutCached(t.Context(), entries...))
	before := lastCommit(t, db)
	swept, err := db.SweepCache(t.Context(), time.Now())
	must(t, err)
	if commits := lastCommit(t, db) - before; swept != len(entries) || commits < len(entries)*pace.Remove/pace.Limit {
		t.Errorf("swept %d entries in %d commits", swept, commits)
	}
}

func TestARangeThatIsAWholeLargeTableIsFreedAfterItsCommit(t *testing.T) {
	db, ns := open(t, tempPath(t)), store.Namespace{"n"}
	for _, c := range []struct {
		drop          store.Range
		left, commits int
	}{
		{store.Range{From: "k", To: "l"}, 0, 3},
		{store.Range{From: "k1"}, 1, 1},
		{store.Range{To: "k999"}, 1, 1},
	} {
		must(t, db.UpdateItems(t.Context(), func(w store.ItemWriter) (err error) {
			for i := range pace.Limit + 100 {
				err = errors.Join(err, w.Put(ns, store.Item{Key: fmt.Sprint("k", i)}))
			}
			return err
		}))
		before := lastCommit(t, db)
		must(t, db.UpdateItems(t.Context(), func(w store.ItemWriter) error { return w.Drop(ns, c.drop) }))
		if commits := lastCommit(t, db) - before; commits < c.commits {
			t.Errorf("%+v took %d commits", c.drop, commits)
		}
		must(t, db.ReadItems(t.Context(), func(items store.Items) error {
			storetest.Equal(t, c.left, len(storetest.Collect(t, items.Scan(ns, store.Range{}))))
			return nil
		}))
	}
	wantSound(t, db)
}
