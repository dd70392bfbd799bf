package bolt

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/dump"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

func names(t *testing.T, folder string) (all []string) {
	entries, err := os.ReadDir(folder)
	must(t, err)
	for _, entry := range entries {
		all = append(all, entry.Name())
	}
	return all
}

func stat(t testing.TB, path string) fs.FileInfo {
	info, err := os.Stat(path)
	must(t, err)
	return info
}

func appendTo(t *testing.T, db *DB, id string, body []byte) {
	t.Helper()
	if _, err := storetest.Append(t.Context(), db, id, body); err != nil {
		t.Error(err)
	}
}

func TestOnlyAWriteCreatesFilesAndOnlyForTheOwner(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "new", "db")
	db := open(t, path)
	_, err := dump.Selection{}.Export(t.Context(), db, io.Discard)
	must(t, err)
	_, err = db.Locked(t.Context(), "a")
	must(t, err)
	_, err = db.SweepCache(t.Context(), time.Now())
	must(t, err)
	must(t, db.Erase(t.Context(), "ann"))
	wantSound(t, db)
	storetest.Equal(t, nil, names(t, root))

	appendTo(t, db, "a", nil)
	must(t, db.Backup(t.Context(), path+".copy"))
	must(t, db.Compact(t.Context()))
	storetest.Equal(t, []string{"db", "db.copy", "db.lock"}, names(t, filepath.Dir(path)))
	for name, want := range map[string]fs.FileMode{filepath.Dir(path): 0o700, path: 0o600, path + ".lock": 0o600, path + ".copy": 0o600} {
		if got := stat(t, name).Mode().Perm(); got != want && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %o", name, got)
		}
	}
}

func TestTwoNamesOfOneFileShareTheirLocks(t *testing.T) {
	path, link := tempPath(t), tempPath(t)
	if err := os.Symlink(path, link); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	direct, linked := open(t, path), open(t, link)
	appendTo(t, linked, "a", nil)
	must(t, linked.Compact(t.Context()))
	for i := range 2000 {
		_, err := direct.Lock(t.Context(), strconv.Itoa(i), func() { t.Error("waited for a free thread") })
		must(t, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := linked.Lock(ctx, "1234", cancel)
	storetest.Is(t, context.Canceled, err)
	must(t, direct.Close())
	appendTo(t, linked, "1234", nil)
	storetest.Equal(t, 2, len(storetest.Collect(t, open(t, path).List(t.Context(), store.Filter{}))))
}

func lastCommit(t *testing.T, db *DB) (id int) {
	must(t, db.view(t.Context(), func(root *tree) error {
		id = root.bucket.Tx().ID()
		return nil
	}))
	return id
}

func TestQueuedWritersShareOneCommit(t *testing.T) {
	db := open(t, tempPath(t))
	appendTo(t, db, "first", nil)
	before := lastCommit(t, db)
	db.committing <- struct{}{}
	var writers sync.WaitGroup
	outcomes := make([]error, 20)
	for i := range outcomes {
		writers.Go(func() {
			outcomes[i] = storetest.Commit(t, db, store.Commit{Thread: store.Thread{ID: strconv.Itoa(i), Revision: i % 2}})
		})
	}
	for queued := 0; queued < len(outcomes); runtime.Gosched() {
		db.queueMu.Lock()
		queued = len(db.queue)
		db.queueMu.Unlock()
	}
	<-db.committing
	writers.Wait()
	for i, err := range outcomes {
		storetest.Is(t, []error{nil, store.ErrConflict}[i%2], err)
	}
	storetest.Equal(t, before+1, lastCommit(t, db))
}

func TestBackupIsWholeWhileWritersGoOn(t *testing.T) {
	db, target := open(t, tempPath(t)), tempPath(t)
	storetest.Is(t, store.ErrUnusable, db.Backup(t.Context(), target))
	appendTo(t, db, "a", nil)
	var writers sync.WaitGroup
	for range 50 {
		writers.Go(func() { appendTo(t, db, "a", make([]byte, 3000)) })
	}
	must(t, db.Backup(t.Context(), target))
	writers.Wait()
	saved := readFile(t, target)
	storetest.Is(t, fs.ErrExist, db.Backup(t.Context(), target))
	storetest.Equal(t, saved, readFile(t, target))
	wantSound(t, open(t, target))
	c, err := dump.Load(t.Context(), open(t, target), "a")
	must(t, err)
	storetest.Equal(t, c.Thread.Revision, len(c.Put))
}

func TestTheFileGrowsWithWhatIsStored(t *testing.T) {
	path := tempPath(t)
	db := open(t, path)
	converse(t, db, 1000)
	if size := stat(t, path).Size(); size > 4<<20 {
		t.Errorf("1,000 turns take %d bytes", size)
	}
	wantSound(t, db)
}

func TestALargeRecordIsNotRewritten(t *testing.T) {
	db := open(t, tempPath(t))
	appendTo(t, db, "a", make([]byte, 1<<20))
	for range 8 {
		appendTo(t, db, "a", make([]byte, largeBody))
	}
	if size := stat(t, db.path()).Size(); size > 3<<19 {
		t.Errorf("the file has %d bytes, enough for a second copy", size)
	}
}
