package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/report"
)

// A line has an item in each of these tables, which is stored format. The
// numbers are clear of long-term memory's and the server's.
const (
	// tableBegun holds a digest of the flags. It is nobody's, so that erasing a
	// user cannot make their lines run again.
	tableBegun store.Table = iota + 66
	tableRecords
)

const format = 1 // the first byte of a record's body; JSON follows

// A record is what is kept of a line until its batch is finished.
type record struct {
	Settings string         `json:"settings"` // a digest of the flags
	Input    string         `json:"input"`    // tells apart the inputs that share a path, as pipes do
	Number   int            `json:"number"`   // of its line, at that time
	Thread   string         `json:"thread"`
	Key      string         `json:"key"` // of its request
	BegunAt  time.Time      `json:"begun"`
	Result   *report.Result `json:"result,omitzero"` // without the state

	line, user string

	status  engine.Status // of its run, when this process began
	started bool          // its thread has seen the key
	tried   bool          // by this process
}

func (r *record) erased() bool { return r.Key == "" }

func (r *record) ended() bool { return r.Result != nil && !isOpen(r.Result.Status) }

func (r *record) waited() bool { return r.Result != nil && isWaiting(r.Result.Status) }

func isWaiting(s engine.Status) bool { return s == engine.Waiting || s == engine.Paused }

// isOpen reports whether a run can still go on. "" is the status of one that is gone.
func isOpen(s engine.Status) bool { return s != engine.Done && s != engine.Cancelled && s != "" }

// records are those of one batch in a database.
type records struct {
	store store.Memories
	id    string
}

// Lines are spread over namespaces by their first digit, because PostgreSQL
// locks a namespace for each update.
const shards = "0123456789abcdef"

func (s records) namespace(line string) store.Namespace {
	return store.Namespace{"", "batches", s.id, line[:1]}
}

func (s records) load(ctx context.Context) (map[string]*record, error) {
	saved := map[string]*record{}
	return saved, s.store.ReadItems(ctx, func(items store.Items) error {
		for _, shard := range shards {
			if err := readShard(items, s.namespace(string(shard)), saved); err != nil {
				return err
			}
		}
		return nil
	})
}

func readShard(items store.Items, ns store.Namespace, saved map[string]*record) error {
	for item, err := range items.Scan(ns, store.Range{Table: tableBegun}) {
		if err != nil {
			return err
		}
		saved[item.Key] = &record{line: item.Key, Settings: string(item.Body)}
	}
	for item, err := range items.Scan(ns, store.Range{Table: tableRecords}) {
		if err != nil {
			return err
		}
		r := &record{line: item.Key, user: item.Owner}
		if len(item.Body) == 0 || item.Body[0] != format || json.Unmarshal(item.Body[1:], r) != nil {
			return fmt.Errorf("%w: the record of a batch's line is damaged, or from a newer version", store.ErrUnusable)
		}
		saved[item.Key] = r
	}
	return nil
}

// save does not bring back a record that was erased while its line ran.
func (s records) save(ctx context.Context, r *record) error {
	body, err := json.Marshal(r)
	if err != nil {
		return err
	}
	ns := s.namespace(r.line)
	return s.store.UpdateItems(ctx, func(items store.ItemWriter) (err error) {
		if r.Result == nil {
			err = items.Put(ns, store.Item{Table: tableBegun, Key: r.line, Body: []byte(r.Settings)})
		} else if _, err = items.Get(ns, tableRecords, r.line); errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		return items.Put(ns, store.Item{Table: tableRecords, Key: r.line, Owner: r.user, Body: append([]byte{format}, body...)})
	})
}

func (s records) drop(ctx context.Context, lines ...string) error {
	return s.store.UpdateItems(ctx, func(items store.ItemWriter) error {
		for _, line := range lines {
			if err := dropRange(items, s.namespace(line), store.Only(0, line)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s records) dropAll(ctx context.Context) error {
	return s.store.UpdateItems(ctx, func(items store.ItemWriter) error {
		for _, shard := range shards {
			if err := dropRange(items, s.namespace(string(shard)), store.Range{}); err != nil {
				return err
			}
		}
		return nil
	})
}

func dropRange(items store.ItemWriter, ns store.Namespace, r store.Range) error {
	for _, r.Table = range []store.Table{tableBegun, tableRecords} {
		if err := items.Drop(ns, r); err != nil {
			return err
		}
	}
	return nil
}
