package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

// A line has an item in each of these tables, which is stored format. The
// numbers are clear of long-term memory's and the server's.
const (
	// tableBegun holds the line's id and a digest of the flags. It has no owner, so that erasing a
	// user cannot make their lines run again.
	tableBegun store.Table = iota + 66
	tableRecords
)

const format = 1 // the first byte of a record's body; JSON follows

// A record is what is kept of a line until its batch is finished.
type record struct {
	Line     string         `json:"line"`            // its id
	Settings string         `json:"settings"`        // a digest of the flags
	Input    string         `json:"input,omitzero"`  // tells apart the inputs that share a path, as pipes do
	Number   int            `json:"number,omitzero"` // of its line, at that time
	Thread   string         `json:"thread,omitzero"`
	Key      string         `json:"key,omitzero"` // of its request
	BegunAt  time.Time      `json:"begun,omitzero"`
	Result   *engine.Result `json:"result,omitzero"` // without the state and vars

	// Items are keyed in the order of writing, so that one commit touches few pages.
	itemKey, user string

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

// records are those of one batch in a database. Writes are made in the order in
// which they were asked for, and those that come during a commit share the next.
type records struct {
	store  store.Memories
	ns     store.Namespace
	failed func(error)

	mu      sync.Mutex
	next    *commit
	writing bool
}

type commit struct {
	writes []func(store.ItemWriter) error
	done   chan struct{}
	err    error
}

func (c *commit) wait() error {
	<-c.done
	return c.err
}

func (s *records) enqueue(write func(store.ItemWriter) error) *commit {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = &commit{done: make(chan struct{})}
	}
	s.next.writes = append(s.next.writes, write)
	if !s.writing {
		s.writing = true
		go s.writeAll()
	}
	return s.next
}

func (s *records) take() (c *commit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, s.next, s.writing = s.next, nil, s.next != nil
	return c
}

// writeAll outlasts an interruption, which must not lose what has been done.
func (s *records) writeAll() {
	for c := s.take(); c != nil; c = s.take() {
		c.err = s.store.UpdateItems(context.Background(), func(items store.ItemWriter) error {
			for _, write := range c.writes {
				if err := write(items); err != nil {
					return err
				}
			}
			return nil
		})
		if c.err != nil {
			s.failed(c.err)
		}
		close(c.done)
	}
}

// load returns the records by line.
func (s *records) load(ctx context.Context) (map[string]*record, error) {
	saved := map[string]*record{}
	return saved, s.store.ReadItems(ctx, func(items store.Items) error {
		for _, table := range []store.Table{tableBegun, tableRecords} {
			for item, err := range items.Scan(s.ns, store.Range{Table: table}) {
				if err != nil {
					return err
				}
				r := &record{itemKey: item.Key, user: item.Owner}
				if len(item.Body) == 0 || item.Body[0] != format || json.Unmarshal(item.Body[1:], r) != nil {
					return fmt.Errorf("%w: the record of a batch's line is damaged, or from a newer version", store.ErrUnusable)
				}
				saved[r.Line] = r
			}
		}
		return nil
	})
}

func (r *record) item(table store.Table) store.Item {
	body, _ := json.Marshal(r) //nolint:errchkjson // A result holds only JSON values.
	return store.Item{Table: table, Key: r.itemKey, Owner: r.user, Body: append([]byte{format}, body...)}
}

func (s *records) add(r *record) *commit {
	bare := record{itemKey: r.itemKey, Line: r.Line, Settings: r.Settings}
	begun, whole := bare.item(tableBegun), r.item(tableRecords)
	return s.enqueue(func(items store.ItemWriter) error { return cmp.Or(items.Put(s.ns, begun), items.Put(s.ns, whole)) })
}

// update does not bring back a record that was erased while its line ran.
func (s *records) update(r *record) {
	whole := r.item(tableRecords)
	s.enqueue(func(items store.ItemWriter) error {
		_, err := items.Get(s.ns, tableRecords, whole.Key)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		return cmp.Or(err, items.Put(s.ns, whole))
	})
}

// drop removes the records whose keys begin with any of the prefixes.
func (s *records) drop(prefixes ...string) *commit {
	return s.enqueue(func(items store.ItemWriter) error {
		for _, prefix := range prefixes {
			for _, table := range []store.Table{tableBegun, tableRecords} {
				if err := items.Drop(s.ns, store.Range{Table: table, From: prefix, To: prefix + "\xff"}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (s *records) dropAll() error {
	return s.enqueue(func(items store.ItemWriter) error {
		return cmp.Or(items.Drop(s.ns, store.Range{Table: tableBegun}), items.Drop(s.ns, store.Range{Table: tableRecords}))
	}).wait()
}

// flush waits for the writes so far.
func (s *records) flush() error { return s.drop().wait() }
