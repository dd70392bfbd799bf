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
	head    pages.Head
	changes int
}

// begin returns the tree at the top of tx.
func begin(tx *bbolt.Tx, name string) *tree {
	// bbolt offers its memory map only as a number. It cannot move before the commit.
	start := *(**byte)(unsafe.Pointer(&tx.DB().Info().Data))                 //nolint:gosec // see above
	shared := &transaction{name: name, file: unsafe.Slice(start, tx.Size())} //nolint:gosec // the file is no shorter
	bucket := tx.Cursor().Bucket()
	return &tree{tx: shared, bucket: bucket, path: shared.file.Path(pages.Root{ID: uint64(bucket.Root())})}
}

// view runs read on a snapshot. If the file is missing it returns nil without calling read.
func (db *DB) view(ctx context.Context, read func(top *tree) error) error {
	h, err := db.acquire(ctx, false)
	if errors.Is(err, errNoFile) {
		return nil
	} else if err != nil {
		return err
	}
	defer db.release(h, false)
	return h.view(db.name, read)
}

// viewBucket is view for one of the buckets at the top.
func (db *DB) viewBucket(ctx context.Context, name string, read func(*tree) error) error {
	return db.view(ctx, inBucket(name, read))
}

func inBucket(name string, use func(*tree) error) func(top *tree) error {
	return func(top *tree) error {
		bucket, err := top.require([]byte(name))
		if err != nil {
			return err
		}
		return use(bucket)
	}
}

// view turns a fault in the memory map into an error. Any other panic is the caller's own.
func (f *file) view(name string, read func(top *tree) error) (err error) {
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
	top := begin(tx, name)
	top.tx.head = f.head
	return read(top)
}

func isFault(cause any) bool {
	_, is := cause.(interface{ Addr() uintptr })
	return is
}

// protect turns bbolt's panic at a damaged page into an error.
func protect(call func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("damaged: %v", cause)
		}
	}()
	return call()
}
