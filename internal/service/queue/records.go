package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
)

// Records are items in these tables, which is stored format. Their numbers are
// clear of long-term memory's, which also refuses a namespace with an empty segment.
const (
	tableOpen store.Table = iota + 64
	tableEnded
)

const (
	format    = 1      // the first byte of a body; JSON follows
	separator = "\xff" // between a key's thread and run; no UTF-8 text holds it
)

// Threads are spread over namespaces, because PostgreSQL locks a namespace for
// each update, and the runs of all servers would commit one by one.
const shards = 16

func shard(n uint32) store.Namespace { return store.Namespace{"", "runs", strconv.Itoa(int(n))} }

func namespaceOf(thread string) store.Namespace {
	return shard(crc32.ChecksumIEEE([]byte(thread)) % shards)
}

func (r *Record) key() string { return r.Thread + separator + r.ID }

// A keyRange is some of the records in one shard.
type keyRange struct {
	namespace store.Namespace
	store.Range
}

func ofRun(table store.Table, r *Record) keyRange {
	return keyRange{namespaceOf(r.Thread), store.Only(table, r.key())}
}

func ofThread(table store.Table, thread string) keyRange {
	return keyRange{namespaceOf(thread), store.Range{Table: table, From: thread + separator, To: thread + separator + separator}}
}

func ofAll(table store.Table) []keyRange {
	ranges := make([]keyRange, shards)
	for n := range uint32(shards) {
		ranges[n] = keyRange{shard(n), store.Range{Table: table}}
	}
	return ranges
}

func put(items store.ItemWriter, table store.Table, r *Record) error {
	body, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return items.Put(namespaceOf(r.Thread), store.Item{Table: table, Key: r.key(), Owner: r.User, Body: append([]byte{format}, body...)})
}

func decode(item store.Item) (Record, error) {
	r := Record{User: item.Owner}
	r.Thread, r.ID, _ = strings.Cut(item.Key, separator)
	if len(item.Body) == 0 || item.Body[0] != format || json.Unmarshal(item.Body[1:], &r) != nil {
		return r, fmt.Errorf("%w: run %s of thread %q is damaged, or from a newer version", store.ErrUnusable, r.ID, r.Thread)
	}
	return r, nil
}

// scan returns at most limit records, or all for 0.
func scan(items store.Items, s keyRange, limit int) (records []Record, err error) {
	for item, err := range items.Scan(s.namespace, s.Range) {
		if err != nil {
			return nil, err
		}
		r, err := decode(item)
		if err != nil {
			return nil, err
		}
		if records = append(records, r); len(records) == limit {
			break
		}
	}
	return records, nil
}

// A recordStore reads and writes the records in a database.
type recordStore struct{ store store.Memories }

// read returns the records of each range in turn, as of one moment.
func (rs recordStore) read(ctx context.Context, limit int, ranges ...keyRange) (records []Record, err error) {
	err = rs.store.ReadItems(ctx, func(items store.Items) error {
		records = nil
		for _, s := range ranges {
			more, err := scan(items, s, limit)
			if err != nil {
				return err
			}
			records = append(records, more...)
		}
		return nil
	})
	return records, err
}

// accept stores a new run. By its strategy it is refused if its thread has
// others, on any server, or marks them cancelled.
func (rs recordStore) accept(ctx context.Context, r *Record) error {
	return rs.store.UpdateItems(ctx, func(items store.ItemWriter) error {
		others, err := scan(items, ofThread(tableOpen, r.Thread), 1)
		if r.Strategy == Interrupt && err == nil {
			others, err = scan(items, ofThread(tableOpen, r.Thread), 0)
		}
		if err != nil {
			return err
		}
		r.Request.Queued = r.Request.Queued || len(others) > 0
		for _, other := range others {
			switch {
			case r.Strategy == Reject:
				return busy(r.Thread)
			case r.interrupts(&other):
				other.Cancelled = true
				if err := put(items, tableOpen, &other); err != nil {
					return err
				}
			}
		}
		return put(items, tableOpen, r)
	})
}

// hasEarlier reports whether an open run of r's thread goes before it.
func (rs recordStore) hasEarlier(ctx context.Context, r *Record) (bool, error) {
	if !r.Request.Queued {
		return false, nil // there was none when it was accepted
	}
	before := ofThread(tableOpen, r.Thread)
	before.To = r.key()
	earlier, err := rs.read(ctx, 1, before)
	return len(earlier) > 0, err
}

// update changes an open request, and reports whether there was one.
func (rs recordStore) update(ctx context.Context, r *Record, change func(*Record)) (open bool, err error) {
	err = rs.store.UpdateItems(ctx, func(items store.ItemWriter) error {
		found, err := scan(items, ofRun(tableOpen, r), 1)
		if open = len(found) == 1; !open {
			return err
		}
		change(&found[0])
		return put(items, tableOpen, &found[0])
	})
	return open, err
}

// claim gives a server those of the runs that are still open and with the server they had.
func (rs recordStore) claim(ctx context.Context, orphans []Record, server string) (claimed []Record, err error) {
	err = rs.store.UpdateItems(ctx, func(items store.ItemWriter) error {
		claimed = nil
		for _, orphan := range orphans {
			found, err := scan(items, ofRun(tableOpen, &orphan), 1)
			if err == nil && len(found) == 1 && found[0].Server == orphan.Server {
				found[0].Server = server
				claimed, err = append(claimed, found[0]), put(items, tableOpen, &found[0])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return claimed, err
}

// end closes a request, and with keep stores it among the ended ones, unless it
// was deleted or erased meanwhile.
func (rs recordStore) end(ctx context.Context, r Record, keep bool) error {
	r.Request, r.Server, r.Cancelled = nil, "", false
	return rs.store.UpdateItems(ctx, func(items store.ItemWriter) error {
		ns := namespaceOf(r.Thread)
		_, err := items.Get(ns, tableOpen, r.key())
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err == nil {
			err = items.Drop(ns, store.Only(tableOpen, r.key()))
		}
		if err != nil || !keep {
			return err
		}
		return put(items, tableEnded, &r)
	})
}

func (rs recordStore) drop(ctx context.Context, ranges ...keyRange) error {
	return rs.store.UpdateItems(ctx, func(items store.ItemWriter) error {
		for _, s := range ranges {
			if err := items.Drop(s.namespace, s.Range); err != nil {
				return err
			}
		}
		return nil
	})
}
