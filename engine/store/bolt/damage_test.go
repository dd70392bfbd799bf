package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
	"github.com/graphrun/graphrun/internal/storage/dump"
	"github.com/graphrun/graphrun/internal/storage/filelock"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// sample returns a database with trees of several shapes, and its threads.
func sample(t *testing.T) ([]byte, []store.Commit) {
	path := tempPath(t)
	db := open(t, path)
	var threads []store.Commit
	for i := range 30 {
		c := store.Commit{Restore: true, Thread: store.Thread{ID: fmt.Sprint("thread-", i), User: "ann", Revision: 1, Body: []byte("header")}}
		for j := range []int{2, 2, 2, 12, 2, 90}[i%6] {
			c.Put = append(c.Put, store.Record{Key: fmt.Sprintf("%03d", j), Body: fmt.Appendf(nil, "%-100s", fmt.Sprint("text ", i, "/", j, "."))})
		}
		if i == 7 {
			c.Put = append(c.Put, store.Record{Table: 1, Body: bytes.Repeat([]byte("snapshot"), largeBody/8)})
		}
		must(t, storetest.Commit(t, db, c))
		threads = append(threads, c)
	}
	must(t, db.UpdateItems(t.Context(), func(w store.ItemWriter) error {
		return w.Put(store.Namespace{"people", "ann"}, store.Item{Key: "k", Body: []byte("likes tea"), Vector: []float32{1}})
	}))
	must(t, db.PutCached(t.Context(), store.Entry{Key: "k", Body: []byte("cached reply")}))
	must(t, db.Compact(t.Context()))
	return readFile(t, path), threads
}

func withBolt(t *testing.T, data []byte, change func(tx *bbolt.Tx) error) []byte {
	path := tempPath(t)
	must(t, os.WriteFile(path, data, 0o600))
	db, err := bbolt.Open(path, 0o600, nil)
	must(t, err)
	must(t, errors.Join(db.Update(change), db.Close()))
	return readFile(t, path)
}

func TestAnUnusableFileIsRefusedByNameAndLeftAlone(t *testing.T) {
	good, _ := sample(t)
	newer := withBolt(t, good, func(tx *bbolt.Tx) error {
		format := tx.Bucket([]byte(formatBucket))
		return errors.Join(format.Delete([]byte("2")), format.Put([]byte("3"), nil))
	})
	headless := bytes.Clone(good)
	headless[40]++
	headless[pages.Size+40]++
	for _, test := range []struct {
		want string
		data []byte
	}{
		{"an empty file", nil},
		{"not a graphrun database", []byte("hello")},
		{"not a graphrun database", bytes.Repeat([]byte("SQLite format 3\x00"), 4096)},
		{"not a graphrun database", withBolt(t, nil, func(*bbolt.Tx) error { return nil })},
		{"truncated", good[:50]},
		{"truncated", good[:pages.Size+100]},
		{"truncated", good[:len(good)/2]},
		{"newer graphrun wrote it in format 3", newer},
		{"damaged", headless},
	} {
		for _, neighbours := range [][]string{{"test.db"}, {"test.db", "test.db.lock"}} {
			path := tempPath(t)
			for _, name := range neighbours {
				must(t, os.WriteFile(filepath.Join(filepath.Dir(path), name), test.data, 0o600))
			}
			for _, err := range useEveryWay(t, path) {
				storetest.Is(t, store.ErrUnusable, err)
				if !strings.Contains(err.Error(), path+": ") || !strings.Contains(err.Error(), test.want) {
					t.Errorf("got %q, want the path and %q", err, test.want)
				}
			}
			storetest.Equal(t, test.data, readFile(t, path))
			storetest.Equal(t, neighbours, names(t, filepath.Dir(path)))
		}
	}
}

// useEveryWay opens the file anew each time, so it would hang on a lock left behind.
func useEveryWay(t *testing.T, path string) []error {
	_, read := dump.Load(t.Context(), open(t, path), "a")
	_, check := open(t, path).Check(t.Context())
	return []error{
		read, check,
		storetest.Commit(t, open(t, path), store.Commit{}),
		open(t, path).Compact(t.Context()),
		open(t, path).Erase(t.Context(), "ann"),
		open(t, path).Backup(t.Context(), path+".copy"),
	}
}

func TestCheckNamesWhatIsDamaged(t *testing.T) {
	data, _ := sample(t)
	for _, text := range []string{"text 5/80.", "text 2/0.", "snapshot", "likes tea", "cached reply"} {
		data = bytes.ReplaceAll(data, []byte(text), []byte(strings.ToUpper(text)))
	}
	path := tempPath(t)
	must(t, os.WriteFile(path, data, 0o600))
	db := open(t, path)
	want := []string{
		`in the bucket "cache", a record fails its checksum`,
		`namespace "people/ann": a record fails its checksum`,
		`thread "thread-2": a record fails its checksum`,
		`thread "thread-5": a record fails its checksum`,
		`thread "thread-7": a record fails its checksum`,
	}
	check := func() (got []string) {
		found, err := db.Check(t.Context())
		must(t, err)
		for _, damage := range found {
			got = append(got, damage.String())
		}
		return got
	}
	storetest.Equal(t, want, check())

	w, err := db.Lock(t.Context(), "thread-7", nil)
	must(t, err)
	must(t, w.Delete(t.Context()))
	must(t, db.Compact(t.Context()))
	storetest.Equal(t, want[:4], check())
}

// Whatever happens to the file, a thread reads as it was written or not at all,
// and Check names exactly those that do not read.
func TestRandomDamageNeverPassesForData(t *testing.T) {
	good, threads := sample(t)
	path := tempPath(t)
	for seed := range uint64(scaled(120, 5000)) {
		rng, data := rand.New(rand.NewPCG(seed, 0)), bytes.Clone(good)
		page := data[(2+rng.IntN(len(data)/pages.Size-2))*pages.Size:][:pages.Size]
		switch seed % 8 {
		case 0:
			clear(page)
		case 1, 2, 3:
			page[rng.IntN(80)] ^= 1 << rng.IntN(8)
		default:
			page[rng.IntN(pages.Size)] ^= 1 << rng.IntN(8)
		}
		must(t, os.WriteFile(path, data, 0o600))
		db := Open(path)
		if err := compareWithCheck(t, db, threads); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		must(t, db.Close())
	}
}

func compareWithCheck(t *testing.T, db *DB, threads []store.Commit) error {
	found, refused := db.Check(t.Context())
	report, _ := dump.Selection{}.Export(t.Context(), db, io.Discard)
	whole := 0
	for _, want := range threads {
		got, err := dump.Load(t.Context(), db, want.Thread.ID)
		named := slices.ContainsFunc(found, func(d Damage) bool { return d.Thread == want.Thread.ID })
		switch {
		case err == nil && !reflect.DeepEqual(want, got):
			return fmt.Errorf("%s was misread", want.Thread.ID)
		case err != nil && !errors.Is(err, store.ErrUnusable):
			return err
		case refused == nil && named != (err != nil):
			return fmt.Errorf("%s read with the error %w, but Check found %v", want.Thread.ID, err, found)
		case err == nil:
			whole++
		}
	}
	if report.Threads != whole || len(report.LeftOut) > 0 && len(found) == 0 && refused == nil {
		return fmt.Errorf("%d threads are whole and Check found %v, but the export says %v", whole, found, report)
	}
	if _, err := storetest.Append(t.Context(), db, "thread-5", nil); err != nil && !errors.Is(err, store.ErrUnusable) {
		return err
	}
	return nil
}

func TestADamagedHeaderPageStopsWritesButNotRescue(t *testing.T) {
	data, threads := sample(t)
	data = withBolt(t, data, func(*bbolt.Tx) error { return nil }) // both headers now describe all threads
	data[40]++
	path := tempPath(t)
	must(t, os.WriteFile(path, data, 0o600))
	db := open(t, path)
	storetest.Is(t, store.ErrUnusable, storetest.Commit(t, db, store.Commit{}))
	report, err := dump.Selection{}.Export(t.Context(), db, io.Discard)
	must(t, err)
	storetest.Equal(t, []int{len(threads), 1}, []int{report.Threads, len(report.LeftOut)})
	storetest.Equal(t, data, readFile(t, path))
}

// A damaged branch can lead a scan in circles, or past a leaf.
func TestAScanOverADamagedBranchEndsAndSkipsNothing(t *testing.T) {
	path, want := tempPath(t), numbered(0, 0, 60, 300)
	db := open(t, path)
	must(t, storetest.Commit(t, db, store.Commit{Thread: store.Thread{ID: "a"}, Put: want}))
	var branch int
	must(t, db.viewBucket(t.Context(), threadsBucket, func(threads *tree) error {
		branch = int(threads.bucket.Bucket(tableName("a", 0)).Root()) * pages.Size
		return nil
	}))
	good := readFile(t, path)
	for bit := range 8 * 160 {
		data := bytes.Clone(good)
		data[branch+bit/8] ^= 1 << (bit % 8)
		must(t, db.withOwnHandle(t.Context(), filelock.Shared, openReadOnly, func(*file) error { return overwrite(path, data) }))
		for _, reverse := range []bool{false, true} {
			got, err := scanKeys(t, db, reverse)
			if !errors.Is(err, store.ErrUnusable) && (err != nil || len(slices.Compact(got)) != len(want) || !slices.IsSorted(got)) {
				t.Fatalf("bit %d, reverse %v: got %v, %v", bit, reverse, got, err)
			}
		}
	}
}

func overwrite(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// scanKeys returns the keys of thread a, in ascending order if the scan was in order.
func scanKeys(t *testing.T, db *DB, reverse bool) (keys []string, err error) {
	err = db.Read(t.Context(), "a", func(_ store.Thread, records store.Records) error {
		for record, err := range records.Scan(store.Range{Reverse: reverse}) {
			if err != nil {
				return err
			}
			keys = append(keys, record.Key)
		}
		return nil
	})
	if reverse {
		slices.Reverse(keys)
	}
	return keys, err
}
