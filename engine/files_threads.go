package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/filestore"
)

// File returns the bytes of a file that a thread holds, or store.ErrNotFound.
func (t Threads) File(ctx context.Context, thread, id string) ([]byte, error) {
	files, err := t.filesOf(ctx, thread)
	if err != nil {
		return nil, err
	}
	data, held, err := files.Read(ctx, thread, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && !held {
		return nil, taggedError{fmt.Errorf("thread %q has no file with the id %.64q", thread, id), store.ErrNotFound}
	}
	return data, err
}

func (t Threads) ownerOf(ctx context.Context, thread string) (string, error) {
	return readThread(ctx, t.store, thread, func(v view) (string, error) { return v.User, nil })
}

// filesOf returns the files of a thread's owner.
func (t Threads) filesOf(ctx context.Context, thread string) (filestore.Owned, error) {
	owner, err := t.ownerOf(ctx, thread)
	return filestore.Of(t.items, owner), err
}

func (t Threads) holdsOf(ctx context.Context, thread string) ([]filestore.Hold, error) {
	files, err := t.filesOf(ctx, thread)
	if err != nil {
		return nil, err
	}
	return files.Holds(ctx, thread)
}

func (t Threads) release(ctx context.Context, h filestore.Hold) error {
	return filestore.Of(t.items, h.Owner).Release(ctx, h.Thread, h.File)
}

// names reports whether a record names a file. Text is stored as it is, and a patch
// never divides an id, so this finds it in the record where it first appears.
func names(record store.Record, h filestore.Hold) bool {
	return bytes.Contains(record.Body, []byte(h.File))
}

// shareFiles lets the copy that c makes of a thread hold the files that it names.
func (t Threads) shareFiles(ctx context.Context, original string, c store.Commit) error {
	holds, err := t.holdsOf(ctx, original)
	for _, h := range holds {
		if slices.ContainsFunc(c.Put, func(r store.Record) bool { return names(r, h) }) {
			err = cmp.Or(err, filestore.Of(t.items, h.Owner).Keep(ctx, c.Thread.ID, h.File, nil, time.Time{}))
		}
	}
	return err
}

// mayArrive reports whether the request that staged a file could still be on its way.
func mayArrive(h filestore.Hold) bool { return time.Since(h.Staged) < 24*time.Hour }

// releaseUnnamed lets go of the files that no record of a locked thread names.
func (t Threads) releaseUnnamed(ctx context.Context, thread string) error {
	holds, err := t.holdsOf(ctx, thread)
	if holds = slices.DeleteFunc(holds, mayArrive); len(holds) == 0 {
		return err
	}
	err = viewThread(ctx, t.store, thread, func(v view) error {
		tables, err := v.records.Tables()
		for _, table := range tables {
			err = cmp.Or(err, v.each(store.Range{Table: table}, func(r store.Record) error {
				holds = slices.DeleteFunc(holds, func(h filestore.Hold) bool { return names(r, h) })
				return nil
			}))
		}
		return err
	})
	for _, h := range holds {
		if err == nil {
			err = t.release(ctx, h)
		}
	}
	return err
}

// PruneFiles removes the files of threads that do not exist, as a crash or a refused request may leave.
func (t Threads) PruneFiles(ctx context.Context) error {
	holds, err := filestore.AllHolds(ctx, t.items)
	for _, h := range holds {
		if err == nil && !mayArrive(h) && (t.user == "" || t.user == h.Owner) {
			err = t.releaseIfOrphan(ctx, h)
		}
	}
	return err
}

func (t Threads) releaseIfOrphan(ctx context.Context, h filestore.Hold) error {
	// A run or a fork stores its files under the thread's lock, just before the thread.
	if locked, err := t.store.Locked(ctx, h.Thread); locked || err != nil {
		return err
	}
	owner, err := t.ownerOf(ctx, h.Thread)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, ErrNotOwner) || err == nil && owner != h.Owner {
		return t.release(ctx, h)
	}
	return nil
}
