package knowledge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/index"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

// shortlistOf ranks the chunks that match the query's Where. cosines is nil without a model.
func (s *searcher) shortlistOf(ctx context.Context, chunks *index.Keywords, query searchapi.Query,
	cosines func(slots []int) ([]float32, error),
) (hits []value.Document, err error) {
	var scope index.Scope
	if scope.Places, err = chunks.Select(query.Where); err != nil {
		return nil, err
	}
	if len(query.Where) > 0 && len(scope.Places) == 0 {
		return []value.Document{}, s.reportUnknownKeys(chunks, query.Where)
	}
	if cosines != nil {
		if scope, err = chunks.Compare(scope.Places, cosines); err != nil {
			return nil, err
		}
	}
	hits, err = chunks.Shortlist(ctx, query, scope)
	// The index knows meta only by its hashes.
	return slices.DeleteFunc(hits, func(hit value.Document) bool { return !query.Admits(hit) }), err
}

// reportUnknownKeys gives a notice of a key that no passage has, which is likely misspelt. So it
// does of a folder of which not even the first name is known; further on it may be a new customer's.
func (s *searcher) reportUnknownKeys(chunks *index.Keywords, where map[string][]string) error {
	for _, key := range slices.Sorted(maps.Keys(where)) {
		known, err := chunks.HasKey(key)
		notice := fmt.Sprintf("no passage has %q at the top of its meta, so `where` matches none", key)
		if key == searchapi.FolderKey && len(where[key]) > 0 {
			var places []int
			first, _, _ := strings.Cut(where[key][0], "/")
			places, err = chunks.Select(map[string][]string{key: {cmp.Or(first, "/")}})
			known, notice = len(places) > 0, fmt.Sprintf("no passage lies in %q; `folder` counts from the start of a path as `files` writes it, and is no glob", where[key][0])
		}
		if err != nil {
			return err
		}
		if !known {
			if last := s.unknownKey.Swap(&key); last == nil || *last != key {
				s.config.notice(notice)
			}
			break
		}
	}
	return nil
}

// Guarded returns a retriever of someone else's that fails, rather than give a passage that Where rules out.
func Guarded(name string, retriever searchapi.Retriever) searchapi.Retriever {
	return guarded{name, retriever}
}

type guarded struct {
	name      string
	retriever searchapi.Retriever
}

func (g guarded) Retrieve(ctx context.Context, query searchapi.Query) ([]value.Document, error) {
	hits, err := g.retriever.Retrieve(ctx, query)
	if err == nil && slices.ContainsFunc(hits, func(hit value.Document) bool { return !query.Admits(hit) }) {
		return nil, fmt.Errorf("knowledge %q gave a passage that does not match `where`; its retriever must apply Query.Where, and fill in Meta", g.name)
	}
	return hits, err
}
