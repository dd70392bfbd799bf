package dump

import (
	"bufio"
	"bytes"
	"cmp"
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
	e.write(line{Version: version})
	for _, part := range []func(context.Context){e.threads, e.items, e.cache} {
		if part(ctx); e.err != nil {
			return e.Report, e.err
		}
	}
	if e.Counts == (Counts{}) && len(e.LeftOut) > 0 {
		return e.Report, e.LeftOut[0].Err
	}
	e.write(line{End: &e.Counts})
	return e.Report, cmp.Or(e.err, buffer.Flush())
}

// An exporter never writes inside a transaction, where a slow pipe would hold up every run.
type exporter struct {
	Report
	Selection
	store store.Store
	out   *json.Encoder
	err   error // the first that is not damage; it ends the export
}

func (e *exporter) wants(owner string) bool { return e.User == "" || owner == e.User }

func (e *exporter) write(l line) {
	if e.err == nil {
		e.err = e.out.Encode(l)
	}
}

// note records a fault's error, if any, and reports whether the export goes on.
func (e *exporter) note(fault Fault) bool {
	if errors.Is(fault.Err, store.ErrUnusable) {
		e.LeftOut = append(e.LeftOut, fault)
	} else if e.err == nil {
		e.err = fault.Err
	}
	return e.err == nil
}

func (e *exporter) threads(ctx context.Context) {
	for thread, err := range e.store.List(ctx, store.Filter{User: e.User}) {
		if err == nil {
			err = e.thread(ctx, thread.ID)
		}
		if !e.note(Fault{Thread: thread.ID, Err: err}) {
			return
		}
	}
}

func (e *exporter) thread(ctx context.Context, id string) error {
	c, err := Load(ctx, e.store, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && !e.wants(c.Thread.User) {
		return nil // deleted since it was listed
	} else if err != nil {
		return err
	}
	e.write(line{Thread: fromThread(&c)})
	for _, r := range c.Put {
		// A long body takes several lines, to stay within an import's limit for one.
		const bytesPerLine = 16 << 20
		for ; len(r.Body) > bytesPerLine; r.Body = r.Body[bytesPerLine:] {
			e.write(line{Record: &recordLine{Table: r.Table, Key: text(r.Key), Body: r.Body[:bytesPerLine], More: true}})
		}
		e.write(line{Record: &recordLine{Table: r.Table, Key: text(r.Key), Body: r.Body}})
	}
	e.Threads++
	return nil
}

// Load returns all of a thread, as the commit that would restore it.
func Load(ctx context.Context, s store.Threads, id string) (store.Commit, error) {
	var c store.Commit
	err := s.Read(ctx, id, func(thread store.Thread, records store.Records) error {
		c = store.Commit{Thread: thread, Restore: true}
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

// readItems runs read in a transaction, and reports whether that succeeded. It
// forgets the damage that a try has noted when the store tries again.
func (e *exporter) readItems(ctx context.Context, ns store.Namespace, read func(store.Items) error) bool {
	before := e.LeftOut
	err := e.store.ReadItems(ctx, func(items store.Items) error {
		e.LeftOut = before
		return read(items)
	})
	return e.note(Fault{Namespace: ns, Err: err}) && err == nil
}

func (e *exporter) items(ctx context.Context) {
	var namespaces []store.Namespace
	e.readItems(ctx, nil, func(items store.Items) error {
		namespaces = nil
		for ns, err := range items.Namespaces(nil, nil) {
			if e.note(Fault{Err: err}); err == nil {
				namespaces = append(namespaces, slices.Clone(ns))
			}
		}
		return nil
	})
	for _, ns := range namespaces {
		if e.err == nil {
			e.namespace(ctx, ns)
		}
	}
}

func (e *exporter) namespace(ctx context.Context, ns store.Namespace) {
	var lines []*itemLine
	var wanted bool
	read := e.readItems(ctx, ns, func(items store.Items) error {
		lines, wanted = nil, false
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
				if e.note(Fault{Namespace: ns, Err: err}); err == nil {
					lines = append(lines, fromItem(ns, &item))
				}
			}
		}
		return err
	})
	if read && wanted {
		for _, item := range lines {
			e.write(line{Item: item})
			e.addItem(item.Table, string(item.Key))
		}
	}
}

func (e *exporter) cache(ctx context.Context) {
	for entry, err := range e.store.ListCached(ctx) {
		if err == nil && e.wants(entry.Owner) {
			e.write(line{Cache: &cacheLine{Key: text(entry.Key), Owner: text(entry.Owner), Body: entry.Body, ExpiresAt: entry.ExpiresAt}})
			e.Entries++
		}
		if !e.note(Fault{Err: err}) {
			return
		}
	}
}
