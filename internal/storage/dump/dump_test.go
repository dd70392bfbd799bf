package dump_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/internal/storage/dump"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

var must = storetest.Must

func openBolt(t *testing.T, path string) store.Store {
	db := bolt.Open(path)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

var (
	now       = time.UnixMicro(1_800_000_000_000_001).UTC()
	namespace = store.Namespace{"\xff", "发票"}
	item      = store.Item{Table: 255, Key: "\x00", Owner: "ann", Body: []byte("likes tea"), Model: "m", Vector: []float32{0.1, math.SmallestNonzeroFloat32}}
	entry     = store.Entry{Key: "\xfe", Owner: "ann", Body: []byte{0}, ExpiresAt: now}
)

func thread(id string) store.Commit {
	return store.Commit{
		Restore: true,
		Thread:  store.Thread{ID: id, Flow: "f", User: "ann", Status: "done", Head: "\x80", Revision: 9, CreatedAt: now, UpdatedAt: now, Body: []byte{1}},
		Put:     []store.Record{{Key: "", Body: []byte("said in " + id)}, {Table: 255, Key: "\xff\x00"}},
	}
}

func filled(t *testing.T, s store.Store) store.Store {
	must(t, storetest.Commit(t, s, thread("a")))
	must(t, storetest.Commit(t, s, thread("b")))
	must(t, s.UpdateItems(t.Context(), func(w store.ItemWriter) error { return w.Put(namespace, item) }))
	must(t, s.PutCached(t.Context(), entry))
	return s
}

func export(t *testing.T, s store.Store) string {
	var out strings.Builder
	report, err := dump.Selection{}.Export(t.Context(), s, &out)
	must(t, err)
	storetest.Equal(t, nil, report.LeftOut)
	return out.String()
}

func TestEverythingMovesExactly(t *testing.T) {
	text := export(t, filled(t, store.InMemory()))
	for name, input := range map[string]io.Reader{
		"as written":       strings.NewReader(text),
		"through a pipe":   iotest.HalfReader(strings.NewReader(text)),
		"saved on Windows": strings.NewReader("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n\r\n")),
		"no last newline":  strings.NewReader(strings.TrimSpace(text)),
	} {
		t.Run(name, func(t *testing.T) {
			s := openBolt(t, filepath.Join(t.TempDir(), "db"))
			report, err := dump.Import(t.Context(), s, input)
			must(t, err)
			storetest.Equal(t, dump.Report{Counts: dump.Counts{Threads: 2, Items: 1, Entries: 1}}, report)
			got, err := dump.Load(t.Context(), s, "a")
			must(t, err)
			storetest.Equal(t, thread("a"), got)
			storetest.Equal(t, []store.Entry{entry}, storetest.Collect(t, s.ListCached(t.Context())))
			must(t, s.ReadItems(t.Context(), func(items store.Items) error {
				got, err := items.Get(namespace, item.Table, item.Key)
				storetest.Equal(t, item, got)
				return err
			}))
			storetest.Equal(t, text, export(t, s))
		})
	}
}

func TestAUsersExportHasTheirDataAndTheSharedItemsBesideIt(t *testing.T) {
	const facts, counters store.Table = 1, 2
	s, copied := filled(t, store.InMemory()), store.InMemory()
	must(t, s.UpdateItems(t.Context(), func(w store.ItemWriter) error {
		return errors.Join(
			w.Put(store.Namespace{"team"}, store.Item{Table: facts, Key: "bob's", Owner: "bob"}),
			w.Put(store.Namespace{"team"}, store.Item{Table: facts, Key: "ann's", Owner: "ann"}),
			w.Put(store.Namespace{"team"}, store.Item{Table: facts, Key: "nobody's"}),
			w.Put(store.Namespace{"team"}, store.Item{Table: counters, Key: "next"}),
			w.Put(store.Namespace{"other team"}, store.Item{Table: counters, Key: "next"}))
	}))
	var out bytes.Buffer
	_, err := dump.Selection{User: "bob", Shared: func(table store.Table) bool { return table == counters }}.Export(t.Context(), s, &out)
	must(t, err)
	storetest.Equal(t, true, strings.Contains(out.String(), `"bob's"`) && strings.Contains(out.String(), `["team"],"table":2`))
	report, err := dump.Import(t.Context(), copied, &out)
	must(t, err)
	storetest.Equal(t, dump.Counts{Items: 2}, report.Counts)
}

func TestBadInputImportsNothing(t *testing.T) {
	text, empty := export(t, filled(t, store.InMemory())), export(t, store.InMemory())
	lines := strings.SplitAfter(text, "\n")
	swap := func(old, replacement string) string { return strings.Replace(text, old, replacement, 1) }
	for want, input := range map[string]string{
		"it is empty":                        "",
		"line 1: expected":                   "name: flow\n",
		"line 1: a newer graphrun":           swap(`dump":2`, `dump":3`),
		"cut off after line 9":               strings.Join(lines[:9], ""),
		"line 10: it is cut off":             text[:len(text)-5],
		"line 4: thread \"b\" has only 1":    swap(lines[2], ""),
		"line 4: the record is repeated":     swap(lines[3], lines[2]),
		"line 5: thread \"b\" appears twice": swap(`"id":"a"`, `"id":"b"`),
		"line 9: it should hold":             swap(lines[7], ""),
		"line 5: the thread has no id":       swap(`"id":"a",`, ""),
		"line 2: \"today\" is not a time":    swap(now.Format(time.RFC3339Nano), "today"),
		"line 11: it follows the end":        text + text,
		"line 2: unknown field \"flo\"":      swap(`"flow"`, `"flo"`),
		"line 4: record.table cannot be":     swap(`"table":255`, `"table":256`),
		"line 2: a user name of 1025 bytes":  swap("ann", strings.Repeat("x", 1025)),
		"line 8: the text is not UTF-8":      swap("发票", "\xb7\xa2"),
		"line 3: it holds more than one":     swap(lines[2], strings.TrimSpace(lines[2])+"{}\n"),
	} {
		s := store.InMemory()
		_, err := dump.Import(t.Context(), s, strings.NewReader(input))
		storetest.Is(t, dump.ErrMalformed, err)
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, want %q", err, want)
		}
		storetest.Equal(t, empty, export(t, s))
	}
}

func TestImportNeverOverwrites(t *testing.T) {
	source := filled(t, store.InMemory())
	text := export(t, source)
	report, err := dump.Import(t.Context(), source, strings.NewReader(text))
	must(t, err)
	storetest.Equal(t, dump.Report{Counts: dump.Counts{Entries: 1}, Present: 3}, report)

	otherThread, otherItem := store.InMemory(), store.InMemory()
	changed := thread("a")
	changed.Put[0].Body = nil
	must(t, storetest.Commit(t, otherThread, changed))
	must(t, otherItem.UpdateItems(t.Context(), func(w store.ItemWriter) error {
		return w.Put(namespace, store.Item{Table: item.Table, Key: item.Key})
	}))
	for _, s := range []store.Store{otherThread, otherItem} {
		before := export(t, s)
		_, err = dump.Import(t.Context(), s, strings.NewReader(text))
		storetest.Is(t, dump.ErrDiffers, err)
		storetest.Equal(t, before, export(t, s))
	}
}

func TestExportSavesWhatIsWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	must(t, filled(t, bolt.Open(path)).Close())
	data, err := os.ReadFile(path)
	must(t, err)
	data = bytes.ReplaceAll(data, []byte("said in b"), []byte("said in c"))
	must(t, os.WriteFile(path, bytes.ReplaceAll(data, []byte("likes tea"), []byte("hates tea")), 0o600))

	var out bytes.Buffer
	report, err := dump.Selection{}.Export(t.Context(), openBolt(t, path), &out)
	must(t, err)
	if len(report.LeftOut) != 2 || report.LeftOut[0].Thread != "b" || len(report.LeftOut[1].Namespace) != 2 {
		t.Fatalf("left out %v", report.LeftOut)
	}
	report, err = dump.Import(t.Context(), store.InMemory(), &out)
	must(t, err)
	storetest.Equal(t, dump.Counts{Threads: 1, Entries: 1}, report.Counts)
}

func TestExportRefusesAForeignFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes")
	must(t, os.WriteFile(path, []byte("notes"), 0o600))
	var out strings.Builder
	_, err := dump.Selection{}.Export(t.Context(), openBolt(t, path), &out)
	storetest.Is(t, store.ErrUnusable, err)
	storetest.Equal(t, "", out.String())
}

func TestAnEndlessLineIsRefused(t *testing.T) {
	const header = `{"graphrun_dump":2}` + "\n"
	for start, want := range map[string]string{"": "line 1: it is too long", header: "line 2: it is too long"} {
		_, err := dump.Import(t.Context(), store.InMemory(), io.MultiReader(strings.NewReader(start), endless{}))
		if !errors.Is(err, dump.ErrMalformed) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("A"), len(p))), nil }

func TestALongRecordIsSpreadOverLines(t *testing.T) {
	from, to, body := store.InMemory(), store.InMemory(), bytes.Repeat([]byte("long"), 5<<20)
	w, err := from.Lock(t.Context(), "t", nil)
	must(t, err)
	must(t, w.Commit(t.Context(), store.Commit{Thread: store.Thread{ID: "t"}, Put: []store.Record{{Key: "k", Body: body}}}))
	w.Unlock()
	var out bytes.Buffer
	_, err = dump.Selection{}.Export(t.Context(), from, &out)
	must(t, err)
	lines := bytes.Count(out.Bytes(), []byte(`{"record"`))
	_, err = dump.Import(t.Context(), to, &out)
	must(t, err)
	if back, err := dump.Load(t.Context(), to, "t"); err != nil || lines != 2 || !bytes.Equal(back.Put[0].Body, body) {
		t.Errorf("it took %d lines, and came back changed or with %v", lines, err)
	}
}

// A reconnecting store calls each read twice, as the PostgreSQL store does when it loses its connection.
type reconnecting struct{ store.Store }

func (s reconnecting) Read(ctx context.Context, id string, read func(store.Thread, store.Records) error) error {
	return errors.Join(s.Store.Read(ctx, id, read), s.Store.Read(ctx, id, read))
}

func (s reconnecting) ReadItems(ctx context.Context, read func(store.Items) error) error {
	_ = s.Store.ReadItems(ctx, func(items store.Items) error { return read(disconnected{items}) })
	return s.Store.ReadItems(ctx, read)
}

// disconnected loses its connection after the last namespace.
type disconnected struct{ store.Items }

func (d disconnected) Namespaces(prefix, after store.Namespace) iter.Seq2[store.Namespace, error] {
	return func(yield func(store.Namespace, error) bool) {
		d.Items.Namespaces(prefix, after)(yield)
		yield(nil, store.ErrUnusable)
	}
}

func TestALostConnectionDoesNotChangeTheExport(t *testing.T) {
	s := filled(t, store.InMemory())
	storetest.Equal(t, export(t, s), export(t, reconnecting{s}))
}
