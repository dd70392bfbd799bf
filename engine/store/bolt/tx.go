package bolt

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"unsafe"

	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
)

// A transaction is what the trees of one bbolt transaction share.
type transaction struct {
	name    string // of the database
	file    pages.File
	meta    pages.Meta
	changes int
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
