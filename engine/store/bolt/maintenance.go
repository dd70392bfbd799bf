package bolt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/filelock"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

// Compact rewrites the file without its free pages, and so without anything
// that was deleted. Other readers and writers wait meanwhile, and lose nothing.
func (db *DB) Compact(ctx context.Context) error {
	if db.missing() {
		return nil
	}
	return db.withOwnHandle(ctx, filelock.Exclusive, openWritable, func(f *file) error {
		if err := f.view(db.name, func(root *tree) error { return root.damaged(root.path.Verify()) }); err != nil {
			return err
		}
		const bytesPerCommit = 16 << 20
		return db.unusable(replace(db.path(), func(draft *bbolt.DB) error {
			// Windows cannot replace a file that is open.
			return errors.Join(bbolt.Compact(draft, f.bolt, bytesPerCommit), f.bolt.Close(), ctx.Err())
		}))
	})
}

// withOwnHandle runs use on a handle that no other goroutine shares.
func (db *DB) withOwnHandle(ctx context.Context, mode filelock.Mode, open func(string) (*file, error), use func(*file) error) error {
	if err := db.opening.Acquire(ctx, 1); err != nil {
		return err
	}
	defer db.opening.Release(1)
	if err := db.closeHandle(ctx); err != nil {
		return err
	}
	h, err := db.openAs(ctx, mode, open)
	if err != nil {
		return err
	}
	defer h.close()
	return use(h.file)
}

// Backup writes a copy of the database as of one moment to a new file at path.
// The copy gets its name only when it is complete.
func (db *DB) Backup(ctx context.Context, path string) error {
	if db.missing() {
		return db.unusable(errNoFile)
	}
	if err := db.backup(ctx, path); err != nil {
		return fmt.Errorf("back up to %s: %w", path, err)
	}
	return nil
}

func (db *DB) backup(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	_ = os.Remove(draftOf(path)) // what a killed backup left
	draft, err := os.OpenFile(draftOf(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return errors.Unwrap(err) // the draft's name would only confuse
	}
	defer os.Remove(draft.Name()) // unless it has been renamed
	if err := errors.Join(db.copyTo(ctx, draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link never overwrites. Not every file system has links.
	if err = os.Link(draft.Name(), path); errors.Is(err, fs.ErrExist) {
		return fs.ErrExist
	} else if err != nil {
		if err := os.Rename(draft.Name(), path); err != nil {
			return err
		}
	}
	return syncFolder(path)
}

func (db *DB) copyTo(ctx context.Context, w io.Writer) error {
	return db.view(ctx, func(root *tree) error {
		if err := root.damaged(root.tx.meta.Err); err != nil {
			return err // the copy would hide it
		}
		_, err := root.bucket.Tx().WriteTo(w)
		return err
	})
}

// Erase implements store.Store. It then compacts the file, because deleted
// bytes stay in free pages. If it is interrupted, calling it again finishes the job.
func (db *DB) Erase(ctx context.Context, user string) error {
	if err := rules.CheckErasure(user); err != nil {
		return err
	}
	if db.missing() {
		return nil
	}
	steps := []func(root *tree) error{
		inThreads(func(threads, recent *tree) error { return eraseThreads(threads, recent, user) }),
		inBucket(itemsBucket, func(t *tree) error { return eraseItems(&items{tree: t}, user) }),
		inBucket(cacheBucket, func(cache *tree) error {
			_, err := removeEntries(cache, func(e *store.Entry) bool { return e.Owner == user })
			return err
		}),
	}
	err := db.update(ctx, func(root *tree) error {
		for _, step := range steps {
			if err := step(root); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return db.Compact(ctx)
}

func eraseThreads(threads, recent *tree, user string) error {
	ids, err := searchIndex(recent, store.Filter{User: user}, math.MaxInt)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := deleteThread(threads, recent, id); err != nil {
			return err
		}
	}
	return nil
}

func eraseItems(m *items, user string) error {
	var namespaces []store.Namespace
	for ns, err := range m.Namespaces(nil) {
		if err != nil {
			return err
		}
		namespaces = append(namespaces, ns)
	}
	for _, ns := range namespaces {
		tables, err := m.Tables(ns)
		if err != nil {
			return err
		}
		for _, table := range tables {
			if err := eraseTable(m, ns, table, user); err != nil {
				return err
			}
		}
		clear(m.open)
	}
	return nil
}

// eraseTable drops each run of the user's items as one range.
func eraseTable(m *items, ns store.Namespace, table store.Table, user string) error {
	var runs []store.Range
	inRun := false
	for item, err := range m.Scan(ns, store.Range{Table: table}) {
		switch {
		case err != nil:
			return err
		case item.Owner == user && !inRun:
			runs = append(runs, store.Range{Table: table, From: item.Key})
		case item.Owner != user && inRun:
			runs[len(runs)-1].To = item.Key
		}
		inRun = item.Owner == user
	}
	for _, run := range runs {
		if err := m.Drop(ns, run); err != nil {
			return err
		}
	}
	return nil
}
