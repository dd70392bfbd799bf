package bolt

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

func numbered(table store.Table, first, count, size int) (list []store.Record) {
	for i := range count {
		list = append(list, store.Record{Table: table, Key: fmt.Sprintf("%011d", first+i), Body: make([]byte, size)})
	}
	return list
}

// converse stores turns of about 1,300 bytes, and as much again in snapshots that double.
func converse(t testing.TB, db *DB, turns int) {
	w, err := db.Lock(t.Context(), "chat", nil)
	must(t, err)
	defer w.Unlock()
	for turn := range turns {
		c := store.Commit{Thread: store.Thread{ID: "chat", User: "ann", Revision: turn, UpdatedAt: time.Now()}, Drop: []store.Range{{Table: 3}}}
		c.Put = append(numbered(0, 4*turn, 4, 300), numbered(1, turn, 1, 100)...)
		if turn&(turn-1) == 0 {
			c.Put = append(c.Put, numbered(2, turn, 1, 1300*turn)...)
		}
		if turn%2 == 0 {
			c.Put = append(c.Put, numbered(3, turn, 3, 500)...)
		}
		must(t, w.Commit(t.Context(), c))
	}
}

func Benchmark1000Turns(b *testing.B) {
	for b.Loop() {
		path := tempPath(b)
		converse(b, open(b, path), 1000)
		b.ReportMetric(float64(stat(b, path).Size())/(1<<20), "MiB")
	}
}

func BenchmarkColdTurn(b *testing.B) {
	path := tempPath(b)
	converse(b, open(b, path), 1000)
	for b.Loop() {
		db := Open(path)
		_, err := storetest.Append(b.Context(), db, "chat", make([]byte, 200))
		must(b, errors.Join(err, db.Close()))
	}
}

func BenchmarkColdTurnOfBareBbolt(b *testing.B) {
	path := tempPath(b)
	for b.Loop() {
		db, err := bbolt.Open(path, 0o600, nil)
		must(b, err)
		must(b, errors.Join(db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("b"))
			return errors.Join(err, bucket.Put([]byte("k"), make([]byte, 200)))
		}), db.Close()))
	}
}

func eachStore(b *testing.B, run func(*testing.B, store.Store)) {
	b.Run("bolt", func(b *testing.B) { run(b, open(b, tempPath(b))) })
	b.Run("memory", func(b *testing.B) { run(b, store.InMemory()) })
}

func BenchmarkAppend1000Records(b *testing.B) {
	eachStore(b, func(b *testing.B, s store.Store) {
		for revision := 0; b.Loop(); revision++ {
			b.StopTimer()
			c := store.Commit{Thread: store.Thread{Revision: revision}, Put: numbered(0, 1000*revision, 1000, 60)}
			b.StartTimer()
			must(b, storetest.Commit(b, s, c))
		}
	})
}

func BenchmarkPutAndDrop100000RandomKeys(b *testing.B) {
	list := numbered(0, 0, 100_000, 60)
	rand.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	eachStore(b, func(b *testing.B, s store.Store) {
		for revision := 0; b.Loop(); revision += 2 {
			must(b, storetest.Commit(b, s, store.Commit{Thread: store.Thread{Revision: revision}, Put: list}))
			must(b, storetest.Commit(b, s, store.Commit{Thread: store.Thread{Revision: revision + 1}, Drop: []store.Range{{From: "0", To: "1"}}}))
		}
	})
}

// crowd commits a turn to each of count new threads, 1,000 at a time.
func crowd(b *testing.B, db *DB, count int) {
	var writers sync.WaitGroup
	for range 1000 {
		writers.Go(func() {
			for range count / 1000 {
				thread := store.Thread{ID: strconv.Itoa(rand.Int()), User: strconv.Itoa(rand.N(5000)), UpdatedAt: time.Now()}
				if err := storetest.Commit(b, db, store.Commit{Thread: thread, Put: numbered(0, 0, 4, 100)}); err != nil {
					b.Error(err)
				}
			}
		})
	}
	writers.Wait()
}

func Benchmark1000WritersAtOnce(b *testing.B) {
	for b.Loop() {
		crowd(b, open(b, tempPath(b)), 1000)
	}
}

func BenchmarkListOf100000Threads(b *testing.B) {
	db := open(b, tempPath(b))
	crowd(b, db, 100_000)
	for _, limit := range []int{50, 100_000} {
		b.Run(strconv.Itoa(limit), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				listed := 0
				for _, err := range db.List(b.Context(), store.Filter{}) {
					must(b, err)
					if listed++; listed == limit {
						break
					}
				}
			}
		})
	}
}

func BenchmarkNearestOf10000By384(b *testing.B) {
	eachStore(b, func(b *testing.B, s store.Store) {
		ns, query := store.Namespace{"n"}, make([]float32, 384)
		must(b, s.UpdateItems(b.Context(), func(w store.ItemWriter) (err error) {
			for i := range 10_000 {
				query[i%len(query)] = rand.Float32()
				err = errors.Join(err, w.Put(ns, store.Item{Key: strconv.Itoa(rand.Int()), Model: "m", Vector: query}))
			}
			return err
		}))
		for b.Loop() {
			must(b, s.ReadItems(b.Context(), func(items store.Items) error {
				_, err := items.Nearest(ns, 0, "m", query, 10)
				return err
			}))
		}
	})
}
