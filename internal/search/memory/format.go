package memory

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"time"
	"unsafe"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/storage/codec"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// The tables of a namespace. Their numbers, keys and bodies are the stored format.
const (
	tableFacts    store.Table = iota + 1 // key: a version
	tableTurns                           // key: a version
	tableHistory                         // digest of the key, serial: the key and a version
	tableCounters                        // digest of a kind: its last number; of "": the last serial
	tableReceipts                        // digests of a thread, a run and a write: its time and keys
)

// IsCounter reports whether a table holds only the numbers from which keys are made.
func IsCounter(table store.Table) bool { return table == tableCounters }

// format is the first byte of every body.
const format = 1

// A version is a Record as it is stored. Its value is decoded only on the way out.
type version struct {
	ns         store.Namespace
	key, owner string
	model      string // that made its vector

	serial                    int // orders the writes to a namespace
	deleted                   bool
	kind, text, value         string
	thread, run               string
	created, updated, expires time.Time
	terms                     termSet // empty in the history, and if another analyser made it
}

func tableOf(kind string) store.Table {
	if kind == KindTurn {
		return tableTurns
	}
	return tableFacts
}

func (v *version) isTurn() bool { return v.kind == KindTurn }

func (v *version) expired(now time.Time) bool { return !v.expires.IsZero() && !v.expires.After(now) }

// digest gives keys of a fixed length.
func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return string(sum[:16])
}

// prefixRange selects the keys made of prefix and at most two digests.
func prefixRange(table store.Table, prefix string) store.Range {
	end := []byte(prefix)
	for range 2*len(digest("")) + 1 {
		end = append(end, 0xff)
	}
	return store.Range{Table: table, From: prefix, To: string(end)}
}

func (v *version) historyKey() string {
	return string(binary.BigEndian.AppendUint64([]byte(digest(v.key)), uint64(v.serial))) //nolint:gosec // serials count from 1
}

// item returns v as the record of its key.
func (v *version) item() store.Item {
	w := wire.Writer{format}
	v.write(&w)
	w.Int(terms.Version)
	w.Text(string(v.terms))
	return store.Item{Table: tableOf(v.kind), Key: v.key, Owner: v.owner, Body: w}
}

func (v *version) historyItem() store.Item {
	w := wire.Writer{format}
	v.write(&w)
	w.Text(v.key)
	return store.Item{Table: tableHistory, Key: v.historyKey(), Owner: v.owner, Body: w}
}

func (v *version) write(w *wire.Writer) {
	w.Int(v.serial)
	w.Bool(v.deleted)
	for _, text := range [...]string{v.kind, v.text, v.value, v.thread, v.run} {
		w.Text(text)
	}
	for _, t := range [...]time.Time{v.created, v.updated, v.expires} {
		w.Time(t)
	}
}

// read leaves v sharing the item's body, so v is valid only inside the transaction.
func (v *version) read(ns store.Namespace, item *store.Item) error {
	r := openBody(item)
	*v = version{
		ns: ns, key: item.Key, owner: item.Owner, model: item.Model,
		serial: r.Int(), deleted: r.Bool(),
		kind: r.Text(), text: r.Text(), value: r.Text(), thread: r.Text(), run: r.Text(),
		created: r.Time(), updated: r.Time(), expires: r.Time(),
	}
	if item.Table == tableHistory {
		v.key = r.Text()
	} else if analyser, set := r.Int(), r.Text(); analyser == terms.Version {
		v.terms = termSet(set)
	}
	return damaged(ns, r.Close())
}

// clone returns a copy of v that outlasts its transaction.
func (v *version) clone() *version {
	kept := *v
	for _, text := range [...]*string{&kept.key, &kept.kind, &kept.text, &kept.value, &kept.thread, &kept.run, (*string)(&kept.terms)} {
		*text = strings.Clone(*text)
	}
	return &kept
}

// openBody does not copy the body, which would double the cost of a search.
func openBody(item *store.Item) *wire.Reader {
	r := wire.NewReader(unsafe.String(unsafe.SliceData(item.Body), len(item.Body))) //nolint:gosec // see clone
	if r.Byte() != format {
		r.Fail()
	}
	return r
}

func damaged(ns store.Namespace, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: the memory of %s is damaged, or of a newer graphrun: %w", store.ErrUnusable, FormatNamespace(ns), err)
}

func (v *version) record() (Record, error) {
	decoded, err := codec.Decode(v.value)
	owner := v.owner
	if userOf(v.ns) != "" {
		owner = ""
	}
	return Record{
		Owner: owner, Namespace: v.ns, Key: v.key, Kind: v.kind, Text: v.text, Value: decoded, Thread: v.thread,
		CreatedAt: v.created, UpdatedAt: v.updated, ExpiresAt: v.expires, Deleted: v.deleted,
	}, damaged(v.ns, err)
}

func records(versions []*version) ([]Record, error) {
	list := make([]Record, len(versions))
	for i, v := range versions {
		var err error
		if list[i], err = v.record(); err != nil {
			return nil, err
		}
	}
	return list, nil
}
