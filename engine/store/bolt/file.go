package bolt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
)

// formatVersion changes whenever an older program would misread the file.
// Format 2 only adds to format 1, so the first commit migrates a file by marking it.
const formatVersion = 2

// The root buckets.
const (
	formatBucket  = "graphrun" // has one key, the version
	threadsBucket = "threads"
	recentBucket  = "recent"
	itemsBucket   = "items"
	cacheBucket   = "cache"
	trashBucket   = "trash"   // exists only while a large table is being deleted
	indexedBucket = "indexed" // is empty, and exists if every thread is in all its lists; format 1 had only those of users
)

// A file is an open database, known to be a complete graphrun file in a format that we read.
type file struct {
	bolt      *bbolt.DB
	raw       *os.File // bbolt closes it
	meta      pages.Meta
	version   int // of its format
	freePages int // when it was opened for writing
}

func openReadOnly(path string) (*file, error) { return openFile(path, os.O_RDONLY) }
func openWritable(path string) (*file, error) { return openFile(path, os.O_RDWR) }

func openOrCreate(path string) (*file, error) {
	f, err := openWritable(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	if err := replace(path, func(draft *bbolt.DB) error { return draft.Update(initialize) }); err != nil {
		return nil, err
	}
	return openWritable(path)
}

func openFile(path string, flag int) (*file, error) {
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w, but a folder or device", pages.ErrForeign)
	}
	raw, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return nil, err
	}
	f := &file{raw: raw}
	size, err := f.inspect(flag == os.O_RDWR)
	if err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	opts := options(size)
	opts.ReadOnly = flag == os.O_RDONLY
	opts.OpenFile = func(string, int, os.FileMode) (*os.File, error) { return raw, nil }
	if f.bolt, err = bbolt.Open(path, 0, opts); errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errors.New("another program keeps it locked")
	} else if err != nil {
		return nil, err
	}
	f.bolt.AllocSize = growth(size)
	if err := f.view(path, f.checkFormat); err != nil {
		return nil, errors.Join(err, f.bolt.Close())
	}
	return f, nil
}

// inspect checks all that bbolt reads on opening, and returns the file's size.
func (f *file) inspect(writable bool) (int64, error) {
	info, err := f.raw.Stat()
	if err != nil {
		return 0, err
	}
	if info.Size() == 0 {
		return 0, fmt.Errorf("%w, but an empty file; delete it to start afresh", pages.ErrForeign)
	}
	if f.meta, err = pages.ReadMeta(f.raw, info.Size()); err != nil || !writable {
		return info.Size(), err
	}
	if err = f.meta.Err; err == nil {
		var free pages.Freelist
		free, err = f.meta.Freelist(f.raw)
		f.freePages = len(free.Pages)
	}
	if err != nil {
		return 0, fmt.Errorf("damaged: %w", err)
	}
	return info.Size(), nil
}

func options(size int64) *bbolt.Options {
	opts := &bbolt.Options{PageSize: pages.Size, Timeout: 2 * time.Second, NoStatistics: true}
	// Spare address space saves remapping. Windows would grow the file to match.
	if runtime.GOOS != "windows" && strconv.IntSize == 64 {
		opts.InitialMmapSize = int(size) + 16<<20
	}
	return opts
}

// growth is how much a file of size grows by when it is full. bbolt would double it.
func growth(size int64) int { return int(min(max(size/64, 64<<10), 16<<20)) }

func initialize(tx *bbolt.Tx) error {
	root := begin(tx, "")
	for _, name := range []string{threadsBucket, recentBucket, itemsBucket, cacheBucket, indexedBucket} {
		if _, err := root.create([]byte(name)); err != nil {
			return err
		}
	}
	format, err := root.create([]byte(formatBucket))
	if err != nil {
		return err
	}
	return format.put([]byte(strconv.Itoa(formatVersion)), nil)
}

// checkFormat reads the version before any checksum, as a newer format may compute those differently.
func (f *file) checkFormat(root *tree) error {
	name := []byte(formatBucket)
	if err := root.path.To(name); err != nil {
		return fmt.Errorf("damaged: %w", err)
	}
	i, found := root.path.Leaf.Search(name)
	if !found {
		return pages.ErrForeign
	}
	format := root.tx.file.Path(root.path.Leaf.Entry(i).Root)
	if format.To(nil) == nil && format.Leaf.Len() > 0 {
		version, _ := strconv.Atoi(string(format.Leaf.Key(0))) // 0 if it is no number
		if version > formatVersion {
			return fmt.Errorf("a newer graphrun wrote it in format %d, and this one reads format %d", version, formatVersion)
		}
		if f.version = version; version > 0 {
			return nil
		}
	}
	return errors.New("damaged: its format version is unreadable")
}

// migrate is part of a commit, so that a kill leaves the file in one format or the other.
func (f *file) migrate(root *tree) error {
	if f.version == formatVersion {
		return nil
	}
	format, err := root.require([]byte(formatBucket))
	if err != nil {
		return err
	}
	return cmp.Or(format.remove([]byte(strconv.Itoa(f.version))), format.put([]byte(strconv.Itoa(formatVersion)), nil))
}

// draftOf returns where a database is built before it takes the place of path.
func draftOf(path string) string { return path + ".draft" }

// replace builds a database beside path and renames it into place, so that a
// kill leaves the old file or the new one. The caller holds fileSlot exclusively.
func replace(path string, fill func(draft *bbolt.DB) error) error {
	draftPath := draftOf(path)
	if err := os.Remove(draftPath); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	opts := options(0)
	opts.NoSync = true
	draft, err := bbolt.Open(draftPath, 0o600, opts)
	if err == nil {
		draft.AllocSize = 0
		err = errors.Join(recoverDamage(func() error { return fill(draft) }), draft.Sync(), draft.Close())
	}
	if old, statErr := os.Stat(path); err == nil && statErr == nil {
		err = copyOwnerAndMode(draftPath, old)
	}
	if err == nil {
		err = os.Rename(draftPath, path)
	}
	if err != nil {
		_ = os.Remove(draftPath) // the next draft would remove it too
		return err
	}
	return syncFolder(path)
}

// syncFolder makes the name of the file at path durable.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such call
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
