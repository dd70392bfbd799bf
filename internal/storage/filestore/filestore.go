// Package filestore keeps the bytes of files apart from the checkpoints that name them.
//
// A file is stored once for its owner, and lasts while a thread of that owner
// holds it. All of it is items that the owner owns, so every store keeps,
// exports and erases files as it does any other item.
package filestore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/pace"
)

// The tables are the stored format. Their numbers are clear of those of memory, the queue and batches.
const (
	tableHolds   store.Table = iota + 80 // in the owner's namespace, by thread and file; the body is Hold.Staged
	tableHolders                         // there too, by file and thread
	tableBytes                           // in the file's namespace, in parts
	tableTexts                           // there too: what has been read from it
)

const (
	idSize    = 2 * sha256.Size
	separator = "\xff" // no UTF-8 text holds it
	// partSize keeps a file within what every store and a dump's line can take.
	partSize = 1 << 20
)

// root has an empty segment, which long-term memory refuses.
var root = store.Namespace{"", "files"}

// Owned is one user's files.
type Owned struct {
	store store.Memories
	owner string
	ns    store.Namespace
}

// Of returns the files of an owner. No id reaches another owner's.
func Of(s store.Memories, owner string) Owned {
	return Owned{s, owner, append(slices.Clip(root), shortDigest(owner))}
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func isID(text string) bool {
	return len(text) == idSize && strings.Trim(text, "0123456789abcdef") == ""
}

// Counts reports whether an item is one of this package's, and if so whether it
// is the one that counts as its file.
func Counts(table store.Table, key string) (isOurs, isFile bool) {
	return tableHolds <= table && table <= tableTexts, table == tableBytes && key == partKey(0)
}

func (o Owned) fileNamespace(id string) store.Namespace { return append(slices.Clip(o.ns), id) }

func partKey(n int) string { return fmt.Sprintf("%04d", n) }

func withPrefix(table store.Table, prefix string) store.Range {
	return store.Range{Table: table, From: prefix, To: prefix + separator}
}

// A Hold is a thread's claim on a file.
type Hold struct {
	Owner, Thread, File string
	// Staged is when the file came with a request that has not reached the thread yet, or else zero.
	Staged time.Time
}

// Keep makes a thread hold a file, and stores data unless the owner has it already.
// With no data it returns store.ErrNotFound for a file that the owner lacks.
func (o Owned) Keep(ctx context.Context, thread, id string, data []byte, staged time.Time) error {
	var body []byte
	if !staged.IsZero() {
		body = []byte(staged.UTC().Format(time.RFC3339))
	}
	return o.store.UpdateItems(ctx, func(items store.ItemWriter) error {
		// The owner's namespace comes first, as in Release, so that locks are taken in one order.
		if err := cmp.Or(
			items.Put(o.ns, store.Item{Table: tableHolds, Key: thread + separator + id, Owner: o.owner, Body: body}),
			items.Put(o.ns, store.Item{Table: tableHolders, Key: id + thread, Owner: o.owner}),
		); err != nil {
			return err
		}
		stored, err := o.isStored(items, id)
		switch {
		case stored || err != nil:
			return err
		case data == nil:
			return store.ErrNotFound
		}
		for n, part := range slices.Collect(slices.Chunk(data, partSize)) {
			err = cmp.Or(err, items.Put(o.fileNamespace(id), store.Item{Table: tableBytes, Key: partKey(n), Owner: o.owner, Body: part}))
		}
		return err
	})
}

func (o Owned) isStored(items store.Items, id string) (bool, error) {
	if !isID(id) {
		return false, nil
	}
	tables, err := items.Tables(o.fileNamespace(id))
	return slices.Contains(tables, tableBytes), err
}

func (o Owned) isHeld(items store.Items, id string) (bool, error) {
	for _, err := range items.Scan(o.ns, withPrefix(tableHolders, id)) {
		return err == nil, err
	}
	return false, nil
}

// Has reports whether the owner has a file.
func (o Owned) Has(ctx context.Context, id string) (has bool, err error) {
	err = o.store.ReadItems(ctx, func(items store.Items) (err error) {
		has, err = o.isStored(items, id)
		return err
	})
	return has, err
}

// Read returns a file's bytes and whether the thread holds it, or store.ErrNotFound.
func (o Owned) Read(ctx context.Context, thread, id string) (data []byte, held bool, err error) {
	if !isID(id) {
		return nil, false, store.ErrNotFound
	}
	err = o.store.ReadItems(ctx, func(items store.Items) error {
		data = nil
		for part, err := range items.Scan(o.fileNamespace(id), store.Range{Table: tableBytes}) {
			if err != nil {
				return err
			}
			data = append(data, part.Body...)
		}
		_, err := items.Get(o.ns, tableHolders, id+thread)
		held = err == nil
		return ignoreNotFound(err)
	})
	if err == nil && data == nil {
		err = store.ErrNotFound
	}
	return data, held, err
}

func ignoreNotFound(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// Text returns what KeepText kept under a key.
func (o Owned) Text(ctx context.Context, id, key string) (text string, found bool, err error) {
	err = o.store.ReadItems(ctx, func(items store.Items) error {
		item, err := items.Get(o.fileNamespace(id), tableTexts, shortDigest(key))
		text, found = string(item.Body), err == nil
		return ignoreNotFound(err)
	})
	return text, found, err
}

// KeepText keeps text that was read from a file for as long as the file.
func (o Owned) KeepText(ctx context.Context, id, key, text string) error {
	return o.store.UpdateItems(ctx, func(items store.ItemWriter) error {
		if stored, err := o.isStored(items, id); !stored {
			return err
		}
		return items.Put(o.fileNamespace(id), store.Item{Table: tableTexts, Key: shortDigest(key), Owner: o.owner, Body: []byte(text)})
	})
}

// Release ends a thread's hold, and removes the file if that was the last.
func (o Owned) Release(ctx context.Context, thread, id string) error {
	return o.store.UpdateItems(ctx, func(items store.ItemWriter) error {
		err := cmp.Or(items.Drop(o.ns, store.Only(tableHolds, thread+separator+id)), items.Drop(o.ns, store.Only(tableHolders, id+thread)))
		if err != nil {
			return err
		}
		if stillHeld, err := o.isHeld(items, id); stillHeld || err != nil {
			return err
		}
		ns := o.fileNamespace(id)
		return cmp.Or(items.Drop(ns, store.Range{Table: tableBytes}), items.Drop(ns, store.Range{Table: tableTexts}))
	})
}

// ReleaseAll ends every hold of a thread.
func (o Owned) ReleaseAll(ctx context.Context, thread string) error {
	holds, err := o.Holds(ctx, thread)
	for _, h := range holds {
		err = cmp.Or(err, o.Release(ctx, thread, h.File))
	}
	return err
}

// Holds returns those of a thread.
func (o Owned) Holds(ctx context.Context, thread string) (holds []Hold, err error) {
	err = o.store.ReadItems(ctx, func(items store.Items) (err error) {
		holds, err = appendHolds(nil, items, o.ns, withPrefix(tableHolds, thread+separator))
		return err
	})
	return holds, err
}

// AllHolds returns those of every owner.
func AllHolds(ctx context.Context, s store.Memories) (holds []Hold, err error) {
	spaces, err := pace.Namespaces(ctx, s, root)
	for _, ns := range spaces {
		if err == nil && len(ns) == len(root)+1 {
			before := holds
			err = s.ReadItems(ctx, func(items store.Items) (err error) {
				holds, err = appendHolds(before, items, ns, store.Range{Table: tableHolds})
				return err
			})
		}
	}
	return holds, err
}

func appendHolds(holds []Hold, items store.Items, ns store.Namespace, r store.Range) ([]Hold, error) {
	for item, err := range items.Scan(ns, r) {
		if err != nil {
			return nil, err
		}
		h := Hold{Owner: item.Owner}
		h.Thread, h.File, _ = strings.Cut(item.Key, separator)
		h.Staged, _ = time.Parse(time.RFC3339, string(item.Body)) // an empty body gives the zero time
		holds = append(holds, h)
	}
	return holds, nil
}
