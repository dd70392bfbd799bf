package knowledge

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/storage/postgres"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

// machine is a process with its own copy of the documents and its own connections.
func machine(t *testing.T, database string, files map[string]string, model *wordModel) *Shared {
	config := library(t, files)
	if model != nil {
		config.Embedder = model
	}
	db := postgres.Open(database)
	t.Cleanup(func() { must(t, db.Close()) })
	return NewShared(config, db)
}

// notes are enough documents to fill many blocks and several batches.
func notes() map[string]string {
	files := map[string]string{"pets.md": "# Pets\n\nA cat sleeps all day.", "退货.md": "# 退货\n\n七天内可以退货。", "nul.txt": "A parcel \x00 with a hole."}
	for i := range 100 {
		files[fmt.Sprintf("note%d.txt", i)] = strings.Repeat(fmt.Sprintf("topic%d has word%d and filler%d. ", i, i*7, i%5), 20)
	}
	return files
}

func best(t *testing.T, s *Shared, text string) string {
	t.Helper()
	s.nextListing = time.Time{}
	hits, err := s.Retrieve(t.Context(), searchapi.Query{Text: text, MinScore: 0.3})
	must(t, err)
	if len(hits) == 0 {
		return ""
	}
	return hits[0].Source
}

func TestSharedScoresLikeFiles(t *testing.T) {
	for name, model := range map[string]*wordModel{"keywords": nil, "vectors": newWordModel()} {
		t.Run(name, func(t *testing.T) {
			shared := machine(t, pgtest.URL(t), notes(), model)
			local := open(t, shared.config)
			for _, text := range []string{"where does the cat sleep", "怎么退货", "猫", "topic12 filler2", "nothing of the kind"} {
				got, err := shared.Retrieve(t.Context(), searchapi.Query{Text: text})
				must(t, err)
				want := search(t, local, searchapi.Query{Text: text})
				for i := range min(len(got), len(want)) {
					if difference := got[i].Score - want[i].Score; difference*difference < 1e-10 {
						got[i].Score = want[i].Score
					}
				}
				if !reflect.DeepEqual(got, want) {
					t.Errorf("%s:\n got %v\nwant %v", text, got, want)
				}
			}
		})
	}
}

func TestSharedIsEmbeddedOnceForAll(t *testing.T) {
	database, model := pgtest.URL(t), newWordModel()
	var all sync.WaitGroup
	machines := make([]*Shared, 3)
	for i := range machines {
		machines[i] = machine(t, database, notes(), model)
		all.Go(func() {
			if _, err := machines[i].Retrieve(t.Context(), searchapi.Query{Text: "cat"}); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); t.Failed() {
		return
	}
	chunks := machines[0].current.Load().Keywords.Slots
	if model.texts != chunks+len(machines) {
		t.Errorf("embedded %d texts for %d chunks and %d queries", model.texts, chunks, len(machines))
	}
	if left, _ := os.ReadDir(machines[0].config.IndexDir); len(left) > 0 {
		t.Errorf("files were written: %v", left)
	}

	// One machine gets new documents. The others keep their own version.
	write(t, machines[0].config, "pets.md", "# Pets\n\nA parrot talks all day.")
	must(t, os.Remove(filepath.Join(machines[0].config.Dir, "note3.txt")))
	report, err := machines[0].Index(t.Context(), nil)
	must(t, err)
	if report.Added != 0 || report.Changed != 1 || report.Removed != 1 || report.Embedded != 1 {
		t.Errorf("after an edit: %+v", report)
	}
	if a, b := best(t, machines[0], "parrot"), best(t, machines[1], "cat sleeps"); a != "pets.md" || b != "pets.md" {
		t.Errorf("the new version finds %q and the old %q", a, b)
	}
}

func TestSharedGoesOnAfterAFailedEmbedding(t *testing.T) {
	model := newWordModel()
	model.failAfter = 40
	shared := machine(t, pgtest.URL(t), notes(), model)
	first, err := shared.Index(t.Context(), nil)
	if !errors.Is(err, errOffline) {
		t.Fatalf("got %v", err)
	}
	model.failAfter = 0
	second, err := shared.Index(t.Context(), nil)
	must(t, err)
	if first.Embedded == 0 || first.Embedded+second.Embedded != second.Chunks {
		t.Errorf("embedded %d and %d of %d chunks", first.Embedded, second.Embedded, second.Chunks)
	}
	model.dimensions = 128 // another model under the same name
	if got := best(t, shared, "A 猫 sleeps all day."); got != "pets.md" {
		t.Errorf("with a changed model: %q", got)
	}
}

func TestSharedIsRebuiltWhenDamagedOrGone(t *testing.T) {
	database := pgtest.URL(t)
	address, err := url.Parse(database)
	must(t, err)
	schema := address.Query().Get("schema")
	for _, harm := range []string{
		"update %s.index_blocks set body = overlay(body placing 'xxxxxxxx' from 9) where number = 0",
		"delete from %s.indexes",
	} {
		_, err := machine(t, database, notes(), nil).Index(t.Context(), nil)
		must(t, err)
		later := machine(t, database, notes(), nil)
		must(t, later.keepFresh(t.Context()))
		if pgtest.Exec(t, fmt.Sprintf(harm, schema)) == 0 {
			t.Fatalf("%s did nothing", harm)
		}
		if got := best(t, later, "topic0"); got != "note0.txt" {
			t.Errorf("after %s: %q", harm, got)
		}
	}
}

func TestSharedDropsTheTextOfADocumentThatLeft(t *testing.T) {
	database := pgtest.URL(t)
	index := func(owner string, files map[string]string) *Shared {
		first := machine(t, database, files, nil)
		first.config.Owner, first.config.Files = owner, paths(slices.Sorted(maps.Keys(files))...)
		s := NewShared(first.config, first.library)
		_, err := s.Index(t.Context(), nil)
		must(t, err)
		return s
	}
	before := index("faq/docs", map[string]string{"hours.md": "We open at nine.", "secret.md": "The code word."})
	other := index("shop/docs", map[string]string{"hours.md": "We open at nine.", "prices.md": "Tea costs two."})
	index("faq/docs", map[string]string{"hours.md": "We open at nine."})
	if _, _, _, err := before.library.FindIndex(t.Context(), before.family, ""); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the abandoned index is still there: %v", err)
	}
	_, _, _, err := other.library.FindIndex(t.Context(), other.family, "")
	must(t, err)
}
