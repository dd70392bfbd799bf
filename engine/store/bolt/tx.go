package bolt

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"unsafe"

	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
	"github.com/graphrun/graphrun/internal/storage/pace"
)

// A transaction is what the trees of one bbolt transaction share.
type transaction struct {
	name    string // of the database
	file    pages.File
	meta    pages.Meta
	changes int

	// The writes of one commit share these, and so the pages that they have checked.
	threads, recent *tree

	// These are set only for writing.
	root      *tree
	freePages int
	changed   map[*bbolt.Bucket]bool
	freed     int // the cost of the tables that discard has deleted at once
	trashed   int // the number of those that it has not
	budget    *pace.Budget
}

// begin returns the root tree of tx.
func begin(tx *bbolt.Tx, name string) *tree {
	// bbolt offers its memory map only as a number. It cannot move before the commit.
	start := *(**byte)(unsafe.Pointer(&tx.DB().Info().Data))                 //nolint:gosec // see above
	shared := &transaction{name: name, file: unsafe.Slice(start, tx.Size())} //nolint:gosec // the file is no shorter
	bucket := tx.Cursor().Bucket()
	return &tree{tx: shared, bucket: bucket, path: shared.file.Path(pages.Root{ID: uint64(bucket.Root())})}
}

// view runs read on a snapshot, or returns errNoFile.
func (db *DB) view(ctx context.Context, read func(root *tree) error) error {
	h, err := db.acquire(ctx, false)
	if err != nil {
		return err
	}
	defer db.release(h, false)
	return h.view(db.name, read)
}

// viewBucket is view for one of the root buckets. Without a file, read gets a nil tree, which is empty.
func (db *DB) viewBucket(ctx context.Context, name string, read func(*tree) error) error {
	err := db.view(ctx, inBucket(name, read))
	if errors.Is(err, errNoFile) {
		return read(nil)
	}
	return err
}

func inBucket(name string, use func(*tree) error) func(root *tree) error {
	return func(root *tree) error {
		bucket, err := root.require([]byte(name))
		if err != nil {
			return err
		}
		return use(bucket)
	}
}

// view turns a fault in the memory map into an error. Any other panic is the caller's own.
func (f *file) view(name string, read func(root *tree) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); isFault(cause) {
			err = fmt.Errorf("%w: %s: it shrank, or the disk failed, while it was read", store.ErrUnusable, name)
		} else if cause != nil {
			panic(cause)
		}
	}()
	tx, err := f.bolt.Begin(false)
	if err != nil {
		return fmt.Errorf("%w: %s: %w", store.ErrUnusable, name, err)
	}
	defer tx.Rollback() //nolint:errcheck // it fails only when called twice
	root := begin(tx, name)
	root.tx.meta = f.meta
	return read(root)
}

func isFault(cause any) bool {
	_, is := cause.(interface{ Addr() uintptr })
	return is
}

// recoverDamage turns bbolt's panic at a damaged page into an error.
func recoverDamage(call func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("damaged: %v", cause)
		}
	}()
	return call()
}

// A write is one caller's part in a shared commit.
type write struct {
	apply func(root *tree) error // may be called again
	err   error
	done  chan struct{}
}

// update applies a change durably. Writers queue, and whoever finds no commit
// under way commits the whole queue. So a single writer does not wait, and
// those that arrive during one sync share the next.
func (db *DB) update(ctx context.Context, apply func(root *tree) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{apply: apply, done: make(chan struct{})}
	db.queueMu.Lock()
	db.queue = append(db.queue, w)
	db.queueMu.Unlock()

	var err error
	select {
	case <-w.done:
		return w.err
	case <-ctx.Done():
		err = ctx.Err()
	case db.committing <- struct{}{}:
		err = db.commitQueue(ctx, w)
	}
	if err != nil && db.withdraw(w) {
		return err
	}
	<-w.done // it is part of a commit, whose outcome the caller must learn
	return w.err
}

func (db *DB) withdraw(w *write) bool {
	db.queueMu.Lock()
	defer db.queueMu.Unlock()
	i := slices.Index(db.queue, w)
	if i >= 0 {
		db.queue = slices.Delete(db.queue, i, i+1)
	}
	return i >= 0
}

var errAbandoned = errors.New("the commit was abandoned")

// commitQueue returns an error only if it has not taken any write off the queue.
func (db *DB) commitQueue(ctx context.Context, own *write) error {
	defer func() { <-db.committing }()
	select {
	case <-own.done:
		return nil
	default:
	}
	h, err := db.acquire(ctx, true)
	if err != nil {
		return err
	}
	db.queueMu.Lock()
	batch := db.queue
	db.queue = nil
	db.queueMu.Unlock()

	failure := errAbandoned // stays if a callback ends this goroutine
	defer func() {
		db.release(h, failure != nil)
		for _, w := range batch {
			if w.err == nil {
				w.err = db.unusable(failure)
			}
			close(w.done)
		}
	}()
	for again := true; again; {
		again, failure = db.tryCommit(h.file, batch)
	}
	return nil
}

// tryCommit commits the writes that have not failed. If one fails after it has
// changed something, the others must be applied again without it.
func (db *DB) tryCommit(f *file, batch []*write) (again bool, err error) {
	tx, err := f.bolt.Begin(true)
	if err != nil {
		return false, err
	}
	defer tx.Rollback() //nolint:errcheck // after a commit there is nothing to roll back
	root := begin(tx, db.name)
	root.tx.root, root.tx.freePages = root, f.freePages
	for _, w := range batch {
		if w.err != nil {
			continue
		}
		before := root.tx.changes
		if crash := recoverDamage(func() error { w.err = w.apply(root); return nil }); crash != nil {
			w.err = db.unusable(crash)
		}
		if w.err != nil && root.tx.changes != before {
			return true, nil
		}
	}
	if root.tx.changes == 0 {
		return false, nil
	}
	if err = recoverDamage(func() error { return f.migrate(root) }); err == nil {
		err = recoverDamage(tx.Commit)
	}
	if err == nil {
		f.version = formatVersion
	}
	return false, err
}
