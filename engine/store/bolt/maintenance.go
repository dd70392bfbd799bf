package bolt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/internal/storage/filelock"
	"github.com/graphrun/graphrun/internal/storage/pace"
)

// Tidy implements store.Store.
func (db *DB) Tidy(ctx context.Context) error {
	if err := db.emptyTrash(ctx); err != nil {
		return err
	}
	return db.completeIndex(ctx)
}

// updateExisting is update for upkeep, which has nothing to do in a file that has yet to be created.
func (db *DB) updateExisting(ctx context.Context, apply func(root *tree) error) error {
	if db.missing() {
		return nil
	}
	return db.update(ctx, apply)
}

// sharedBudget returns the budget of all the upkeep in a commit. Opening the file and
// committing both take longer the more pages are free, so the work must grow with them to stay linear.
func (t *transaction) sharedBudget() *pace.Budget {
	const pagesPerBudget = 32 << 10
	if t.budget == nil {
		t.budget = pace.NewBudget(1 + t.freePages/pagesPerBudget)
	}
	return t.budget
}

// Compact rewrites the file without its free pages, and so without anything
// that was deleted. Other readers and writers wait meanwhile, and lose nothing.
func (db *DB) Compact(ctx context.Context) error {
	if db.missing() {
		return nil
	}
	if err := db.emptyTrash(ctx); err != nil {
		return err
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
