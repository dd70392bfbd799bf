package knowledge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

func TestATenantGetsWhatAnIndexOfItsOwnWouldGive(t *testing.T) {
	var all, own strings.Builder
	for i := range 400 { // the tenants' texts overlap, and some are equal
		line := fmt.Sprintf(`{"id": "%d", "tenant": %d, "title": "topic%d", "text": "refund item%d %s"}`+"\n", i, i%7, i%9, i%40, strings.Repeat("parcel ", i%5))
		if all.WriteString(line); i%7 == 3 {
			own.WriteString(line)
		}
	}
	onBothStores(t, func(t *testing.T, start func(Config) *searcher) {
		for _, model := range []modelapi.Embedder{nil, newWordModel()} {
			mixed, alone := library(t, map[string]string{"a.jsonl": all.String()}), library(t, map[string]string{"a.jsonl": own.String()})
			mixed.Embedder, alone.Embedder = model, model
			filtered, reference := start(mixed), open(t, alone)
			for _, text := range []string{"refund", "topic4", "item3 parcel", "item11 topic2 bicycle"} {
				got, err := filtered.Retrieve(t.Context(), searchapi.Query{Text: text, TopK: 10, Where: map[string][]string{"tenant": {"3"}}})
				must(t, err)
				want := search(t, reference, searchapi.Query{Text: text, TopK: 10})
				if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-5)); diff != "" || len(got) == 0 {
					t.Errorf("%s: %d hits; %s", text, len(got), diff)
				}
			}
		}
	})
}

func TestAKeyThatNoPassageHasGetsOneNotice(t *testing.T) {
	config := library(t, map[string]string{"a.md": "---\nproduct: tea\n---\nRefunds"})
	var notices []string
	config.Notify = func(notice string) { notices = append(notices, notice) }
	base := open(t, config)
	for _, key := range []string{"product", "folder", "prodcut", "prodcut"} {
		if hits := search(t, base, searchapi.Query{Text: "refunds", Where: map[string][]string{key: {"coffee"}}}); len(hits) > 0 {
			t.Errorf("%s: %v", key, hits)
		}
	}
	if len(notices) != 2 || !strings.Contains(notices[0], `lies in "coffee"`) || !strings.Contains(notices[1], `"prodcut"`) {
		t.Errorf("notices: %q", notices)
	}
}

type cannedRetriever []value.Document

func (c cannedRetriever) Retrieve(context.Context, searchapi.Query) ([]value.Document, error) {
	return slices.Clone(c), nil
}

func TestOtherRetrieversCannotIgnoreWhere(t *testing.T) {
	query := searchapi.Query{Text: "x", Where: map[string][]string{"tenant": {"acme"}}}
	own, other := value.Document{Meta: map[string]any{"tenant": []string{"acme"}}}, value.Document{Text: "secret"}
	if hits, err := Guarded("kb", cannedRetriever{own}).Retrieve(t.Context(), query); err != nil || len(hits) != 1 {
		t.Errorf("one that filters: %v, %v", hits, err)
	}
	for _, careless := range []searchapi.Retriever{Guarded("kb", cannedRetriever{own, other}), FromVectorStore(cannedStore{})} {
		if hits, err := careless.Retrieve(t.Context(), query); hits != nil || err == nil || !strings.Contains(err.Error(), "`where`") {
			t.Errorf("%T: %v, %v", careless, hits, err)
		}
	}
}
