package dump

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/vector"
)

// ErrDiffers reports a thread or item that the store already holds with other contents.
var ErrDiffers = errors.New("already exists with other contents")

// Import adds a dump to s. It reads r twice: first it checks everything, and
// writes nothing if that fails. What s already holds unchanged is skipped,
// so an import that was interrupted can be repeated.
func Import(ctx context.Context, s store.Store, r io.Reader) (Report, error) {
	check := &checker{ctx: ctx, store: s, present: map[string]bool{}}
	input, err := parseAndRewind(r, check)
	if err != nil {
		return Report{}, err
	}
	load := &loader{store: s, present: check.present}
	load.writers, load.ctx = errgroup.WithContext(ctx)
	load.writers.SetLimit(concurrentWriters)
	if err = parse(input, load); err == nil {
		load.flush()
	}
	if err = cmp.Or(load.writers.Wait(), err); err != nil {
		return Report{}, err
	}
	return check.Report, nil
}

// parseAndRewind keeps input that cannot be read twice, such as a pipe, in memory.
func parseAndRewind(r io.Reader, to sink) (again io.Reader, err error) {
	if seeker, ok := r.(io.Seeker); ok {
		if start, err := seeker.Seek(0, io.SeekCurrent); err == nil {
			if err = parse(r, to); err == nil {
				_, err = seeker.Seek(start, io.SeekStart)
			}
			return r, err
		}
	}
	kept := &chunkBuffer{}
	return &kept.Buffers, parse(io.TeeReader(r, kept), to)
}

// A chunkBuffer keeps what is written to it. Unlike a bytes.Buffer it never copies to grow.
type chunkBuffer struct{ net.Buffers }

func (p *chunkBuffer) Write(data []byte) (int, error) {
	p.Buffers = append(p.Buffers, bytes.Clone(data))
	return len(data), nil
}

// A checker compares a dump with the store.
type checker struct {
	Report
	ctx     context.Context
	store   store.Store
	present map[string]bool // thread ids
}

func (c *checker) thread(dumped store.Commit) error {
	id := dumped.Thread.ID
	stored, err := Load(c.ctx, c.store, id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		c.Threads++
		return nil
	case err != nil:
		return err
	case !sameThread(&stored.Thread, &dumped.Thread) || !slices.EqualFunc(stored.Put, dumped.Put, sameRecord):
		return fmt.Errorf("thread %q %w", id, ErrDiffers)
	}
	c.present[id] = true
	c.Present++
	return nil
}

func (c *checker) item(ns store.Namespace, dumped store.Item) error {
	return c.store.ReadItems(c.ctx, func(items store.Items) error {
		stored, err := items.Get(ns, dumped.Table, dumped.Key)
		switch {
		case errors.Is(err, store.ErrNotFound):
			c.addItem(dumped.Table, dumped.Key)
			return nil
		case err != nil:
			return err
		case !sameItem(&stored, &dumped):
			return fmt.Errorf("item %q of namespace %q %w", dumped.Key, strings.Join(ns, "/"), ErrDiffers)
		}
		c.Present++
		return nil
	})
}

func (c *checker) entry(store.Entry) error {
	c.Entries++
	return c.ctx.Err()
}

func sameThread(a, b *store.Thread) bool {
	return a.Flow == b.Flow && a.User == b.User && a.Status == b.Status && a.Head == b.Head && a.Revision == b.Revision &&
		a.CreatedAt.Equal(b.CreatedAt) && a.UpdatedAt.Equal(b.UpdatedAt) && bytes.Equal(a.Body, b.Body)
}

func sameRecord(a, b store.Record) bool {
	return a.Table == b.Table && a.Key == b.Key && bytes.Equal(a.Body, b.Body)
}

func sameItem(a, b *store.Item) bool {
	return a.Owner == b.Owner && a.Model == b.Model && bytes.Equal(a.Body, b.Body) &&
		bytes.Equal(vector.AppendBytes(nil, a.Vector), vector.AppendBytes(nil, b.Vector))
}

const (
	concurrentWriters = 64 // they share commits
	batchSize         = 256
	batchBytes        = 1 << 20 // files are items too
)

// A loader writes a dump that has been checked.
type loader struct {
	ctx     context.Context
	store   store.Store
	present map[string]bool
	writers *errgroup.Group
	items   []placedItem
	size    int // of their bodies
	entries []store.Entry
}

type placedItem struct {
	ns   store.Namespace
	item store.Item
}

func (l *loader) thread(c store.Commit) error {
	if l.present[c.Thread.ID] {
		return nil
	}
	l.writers.Go(func() error {
		w, err := l.store.Lock(l.ctx, c.Thread.ID, nil)
		if err == nil {
			defer w.Unlock()
			err = w.Commit(l.ctx, c)
		}
		if err != nil {
			return fmt.Errorf("import thread %q: %w", c.Thread.ID, err)
		}
		return nil
	})
	return l.ctx.Err()
}

func (l *loader) item(ns store.Namespace, item store.Item) error {
	// A batch ends between namespaces, so that each arrives whole.
	if n := len(l.items); (n >= batchSize || l.size >= batchBytes) && !slices.Equal(l.items[n-1].ns, ns) {
		l.flush()
	}
	l.items, l.size = append(l.items, placedItem{ns, item}), l.size+len(item.Body)
	return l.ctx.Err()
}

func (l *loader) entry(e store.Entry) error {
	if l.entries = append(l.entries, e); len(l.entries) == batchSize {
		l.flush()
	}
	return l.ctx.Err()
}

func (l *loader) flush() {
	items, entries := l.items, l.entries
	l.items, l.entries, l.size = nil, nil, 0
	if entries != nil {
		l.writers.Go(func() error { return l.store.PutCached(l.ctx, entries...) })
	}
	if items != nil {
		l.writers.Go(func() error {
			return l.store.UpdateItems(l.ctx, func(w store.ItemWriter) error { return putAll(w, items) })
		})
	}
}

func putAll(w store.ItemWriter, items []placedItem) error {
	for _, placed := range items {
		if err := w.Put(placed.ns, placed.item); err != nil {
			return err
		}
	}
	return nil
}
