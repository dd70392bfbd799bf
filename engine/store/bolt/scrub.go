package bolt

import (
	"bytes"
	"context"
	"os"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
	"github.com/graphrun/graphrun/internal/storage/filelock"
	"github.com/graphrun/graphrun/internal/storage/pace"
)

// scrub overwrites with zeros whatever had been deleted when it began.
//
// That is all in unused pages, because bbolt writes each page whole, from a cleared
// buffer, and keeps in a branch only keys that are in its leaves. One pass is enough:
// a page that is in use when the pass reaches it has been written again since.
func (db *DB) scrub(ctx context.Context) error {
	var from uint64
	return pace.Repeat(ctx, func() (done bool, err error) {
		// With a handle of our own no reader, here or elsewhere, has a snapshot that needs a free page.
		err = db.withOwnHandle(ctx, filelock.Exclusive, openWritable, func(f *file) (err error) {
			_ = os.Remove(draftOf(db.path())) // what a killed compaction left, if anything
			from, done, err = f.scrubFrom(from)
			return db.unusable(err)
		})
		return done, err
	})
}

// unusedPages returns, in order, the free pages and those past the end, which a commit that failed may have written.
func (f *file) unusedPages() ([]uint64, error) {
	free, err := f.meta.Freelist(f.raw)
	if err != nil {
		return nil, err
	}
	info, err := f.raw.Stat()
	if err != nil {
		return nil, err
	}
	for id := f.meta.End(); id < uint64(info.Size()/pages.Size); id++ { //nolint:gosec // a size is positive
		free.Pages = append(free.Pages, id)
	}
	return free.Pages, nil
}

func (f *file) scrubFrom(from uint64) (next uint64, done bool, err error) {
	const (
		longestRun = 256 // pages that are read at once
		writeCost  = 4   // of a page, against reading one; so a step writes at most 32 MiB
	)
	unused, err := f.unusedPages()
	if err != nil {
		return 0, false, err
	}
	first, _ := slices.BinarySearch(unused, from)
	unused = unused[first:]
	buffer, zeros, wrote := make([]byte, longestRun*pages.Size), make([]byte, longestRun*pages.Size), false
	for budget := pace.NewBudget(10); len(unused) > 0 && !budget.Exhausted(); {
		n := 1
		for n < min(longestRun, len(unused)) && unused[n] == unused[n-1]+1 {
			n++
		}
		run, offset := buffer[:n*pages.Size], int64(unused[0]*pages.Size) //nolint:gosec // it is within the file
		if _, err := f.raw.ReadAt(run, offset); err != nil {
			return 0, false, err
		}
		if budget.Spend(n); !bytes.Equal(run, zeros[:len(run)]) {
			if _, err := f.raw.WriteAt(zeros[:len(run)], offset); err != nil {
				return 0, false, err
			}
			budget.Spend(n * writeCost)
			wrote = true
		}
		next, unused = unused[n-1]+1, unused[n:]
	}
	if wrote {
		// The older header page describes the commit before the last, whose pages may be zeros now.
		// An empty commit replaces it, and syncs.
		return next, len(unused) == 0, recoverDamage(func() error { return f.bolt.Update(func(*bbolt.Tx) error { return nil }) })
	}
	return next, len(unused) == 0, f.raw.Sync() // the zeros may be those of a killed process, which are not on disk yet
}
