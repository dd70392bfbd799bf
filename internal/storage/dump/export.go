package dump

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
)

// A Selection says what to export. The zero value is everything.
type Selection struct {
	User string // only what this user owns

	// Shared, if set, picks tables whose items have no owner but belong with the user's
	// items in the same namespace, such as the counters from which their keys are made.
	Shared func(store.Table) bool
}

// Export writes the selected part of s to w. Each thread and each namespace is read
// in one transaction, so runs may go on meanwhile. Damaged data is left out and
// reported, and is an error only if nothing at all can be read.
func (selection Selection) Export(ctx context.Context, s store.Store, w io.Writer) (Report, error) {
	buffer := bufio.NewWriterSize(w, 64<<10)
	e := &exporter{Selection: selection, store: s, out: json.NewEncoder(buffer)}
	if err := e.out.Encode(line{Version: version}); err != nil {
		return e.Report, err
	}
	for _, part := range []func(context.Context) error{e.threads, e.items, e.cache} {
		if err := part(ctx); err != nil {
			return e.Report, err
		}
	}
	if e.Counts == (Counts{}) && len(e.LeftOut) > 0 {
		return e.Report, e.LeftOut[0].Err
	}
	if err := e.out.Encode(line{End: &e.Counts}); err != nil {
		return e.Report, err
	}
	return e.Report, buffer.Flush()
}

// An exporter never writes inside a transaction, where a slow pipe would hold up every run.
type exporter struct {
	Report
	Selection
	store store.Store
	out   *json.Encoder
}

func (e *exporter) wants(owner string) bool { return e.User == "" || owner == e.User }

// leaveOut notes damage, and returns any other error.
func (e *exporter) leaveOut(fault Fault) error {
	if !errors.Is(fault.Err, store.ErrUnusable) {
		return fault.Err
	}
	e.LeftOut = append(e.LeftOut, fault)
	return nil
}

func (e *exporter) threads(ctx context.Context) error {
	for thread, err := range e.store.List(ctx, store.Filter{User: e.User}) {
		if err == nil {
			err = e.thread(ctx, thread.ID)
		}
		if err := e.leaveOut(Fault{Thread: thread.ID, Err: err}); err != nil {
			return err
		}
	}
	return nil
}

func (e *exporter) thread(ctx context.Context, id string) error {
	c, err := Load(ctx, e.store, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && !e.wants(c.Thread.User) {
		return nil // deleted since it was listed
	} else if err != nil {
		return err
	}
	if err := e.out.Encode(line{Thread: fromThread(&c)}); err != nil {
		return err
	}
	for _, r := range c.Put {
		if err := e.record(r); err != nil {
			return err
		}
	}
	e.Threads++
	return nil
}

// record spreads a long body over several lines, to stay within an import's limit for one line.
func (e *exporter) record(r store.Record) error {
	const bytesPerLine = 16 << 20
	for {
		n := min(len(r.Body), bytesPerLine)
		l := &recordLine{Table: r.Table, Key: text(r.Key), Body: r.Body[:n], More: n < len(r.Body)}
		if err := e.out.Encode(line{Record: l}); err != nil || !l.More {
			return err
		}
		r.Body = r.Body[n:]
	}
}

// Load returns all of a thread, as the commit that would restore it.
func Load(ctx context.Context, s store.Threads, id string) (store.Commit, error) {
	c := store.Commit{Restore: true}
	err := s.Read(ctx, id, func(thread store.Thread, records store.Records) error {
		c.Thread = thread
		tables, err := records.Tables()
		for _, table := range tables {
			for record, err := range records.Scan(store.Range{Table: table}) {
				if err != nil {
					return err
				}
				record.Body = bytes.Clone(record.Body)
				c.Put = append(c.Put, record)
			}
		}
		return err
	})
	return c, err
}

func (e *exporter) items(ctx context.Context) error {
	var namespaces []store.Namespace
	err := e.store.ReadItems(ctx, func(items store.Items) error {
		for ns, err := range items.Namespaces(nil) {
			if err == nil {
				namespaces = append(namespaces, slices.Clone(ns))
			} else if err := e.leaveOut(Fault{Err: err}); err != nil {
				return err
			}
		}
		return nil
	})
	if err := e.leaveOut(Fault{Err: err}); err != nil {
		return err
	}
	for _, ns := range namespaces {
		if err := e.leaveOut(Fault{Namespace: ns, Err: e.namespace(ctx, ns)}); err != nil {
			return err
		}
	}
	return nil
}

func (e *exporter) namespace(ctx context.Context, ns store.Namespace) error {
	var lines []*itemLine
	wanted := false
	err := e.store.ReadItems(ctx, func(items store.Items) error {
		tables, err := items.Tables(ns)
		for _, table := range tables {
			shared := e.Shared != nil && e.Shared(table)
			for item, err := range items.Scan(ns, store.Range{Table: table}) {
				if err == nil {
					if !e.wants(item.Owner) && (item.Owner != "" || !shared) {
						continue
					}
					wanted = wanted || e.wants(item.Owner)
					item, err = items.Get(ns, table, item.Key) // for its vector
				}
				if err == nil {
					lines = append(lines, fromItem(ns, &item))
				} else if err := e.leaveOut(Fault{Namespace: ns, Err: err}); err != nil {
					return err
				}
			}
		}
		return err
	})
	if err != nil || !wanted {
		return err
	}
	for _, item := range lines {
		if err := e.out.Encode(line{Item: item}); err != nil {
			return err
		}
		e.Items++
	}
	return nil
}

func (e *exporter) cache(ctx context.Context) error {
	for entry, err := range e.store.ListCached(ctx) {
		if err == nil && e.wants(entry.Owner) {
			err = e.out.Encode(line{Cache: &cacheLine{Key: text(entry.Key), Owner: text(entry.Owner), Body: entry.Body, ExpiresAt: entry.ExpiresAt}})
			e.Entries++
		}
		if err := e.leaveOut(Fault{Err: err}); err != nil {
			return err
		}
	}
	return nil
}
