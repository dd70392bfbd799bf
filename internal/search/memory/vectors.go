package memory

import (
	"context"
	"math"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/rank"
)

// Records are embedded when a search first needs them, in one request with its
// query. So a write never waits for a model, nor fails with it, and a changed
// model needs no special handling.

const (
	embedBatch  = 256  // texts between commits
	maxEmbedded = 2000 // characters of a record that the model reads
)

// Embed gives a vector now to each record of the namespaces that has none by the
// client's model. It tells progress how many are done.
func (c *Client) Embed(ctx context.Context, spaces []store.Namespace, progress func(done, total int)) error {
	var stale []*version
	for _, ns := range spaces {
		found, err := read(ctx, c.Store, func(items store.Items) (found []*version, err error) {
			err = c.each(items, ns, Filter{Exact: true}, func(v *version) {
				if v.model != c.Embedder.Name() {
					found = append(found, v.clone())
				}
			})
			return found, err
		})
		if err != nil {
			return err
		}
		stale = append(stale, found...)
	}
	for done := 0; done < len(stale); done += embedBatch {
		progress(done, len(stale))
		if _, err := c.embed(ctx, limited(stale[done:], embedBatch)); err != nil {
			return err
		}
	}
	return nil
}

// embed stores the vectors of versions, and returns those of queries.
func (c *Client) embed(ctx context.Context, versions []*version, queries ...string) (queryVectors [][]float32, err error) {
	if model, differs := modelapi.ForQueries(c.Embedder); differs && len(queries) > 0 {
		if queryVectors, err = rank.Embed(ctx, model, queries); err != nil {
			return nil, err
		}
		queries = nil
	}
	for len(versions)+len(queries) > 0 {
		batch := limited(versions, embedBatch)
		texts := slices.Clone(queries)
		for _, v := range batch {
			texts = append(texts, Clip(v.recordOrZero().Content(), maxEmbedded))
		}
		vectors, err := rank.Embed(ctx, c.Embedder, texts)
		if err != nil {
			return nil, err
		}
		if err := c.saveVectors(ctx, batch, vectors[len(queries):]); err != nil {
			return nil, err
		}
		queryVectors, versions, queries = append(queryVectors, vectors[:len(queries)]...), versions[len(batch):], nil
	}
	return queryVectors, nil
}

// saveVectors stores vectors, except for records that changed while the model was at work.
func (c *Client) saveVectors(ctx context.Context, versions []*version, vectors [][]float32) error {
	if len(versions) == 0 {
		return nil
	}
	return c.Store.UpdateItems(ctx, func(items store.ItemWriter) error {
		for i, embedded := range versions {
			v, _, err := current(items, embedded.ns, embedded.key)
			if err == nil && v != nil && v.serial == embedded.serial {
				v.model = c.Embedder.Name()
				err = putWithVector(items, v, vectors[i])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// cosines returns the similarity of each entry to text.
func (c *Client) cosines(ctx context.Context, coll *collection, text string) ([]float32, error) {
	queryVectors, err := c.embedMissing(ctx, coll, text)
	if err != nil {
		return nil, err
	}
	cosines, err := c.compare(ctx, coll, queryVectors[0])
	if err != nil || !slices.ContainsFunc(coll.all, func(e *entry) bool { return !e.embedded }) {
		return cosines, err
	}
	// The model kept its name and changed its dimensions.
	if _, err := c.embedMissing(ctx, coll); err != nil {
		return nil, err
	}
	return c.compare(ctx, coll, queryVectors[0])
}

// embedMissing embeds the entries that need it, and returns the vectors of queries.
func (c *Client) embedMissing(ctx context.Context, coll *collection, queries ...string) ([][]float32, error) {
	stale, err := read(ctx, c.Store, func(items store.Items) (stale []*version, err error) {
		for _, e := range coll.all {
			if e.embedded {
				continue
			}
			if v, err := coll.reread(items, e); err != nil {
				return nil, err
			} else if v != nil {
				stale = append(stale, v)
			}
		}
		return stale, nil
	})
	if err != nil {
		return nil, err
	}
	return c.embed(ctx, stale, queries...)
}

// compare also notes which entries have no vector to compare.
func (c *Client) compare(ctx context.Context, coll *collection, query []float32) ([]float32, error) {
	cosines := make([]float32, len(coll.all))
	return cosines, c.Store.ReadItems(ctx, func(items store.Items) (err error) {
		var byKey map[string]float32
		for i, e := range coll.all {
			if i == 0 || e.space != coll.all[i-1].space || e.turn != coll.all[i-1].turn {
				table := tableFacts
				if e.turn {
					table = tableTurns
				}
				if byKey, err = similarities(items, coll.spaces[e.space], table, coll.model, query); err != nil {
					return err
				}
			}
			cosines[i], e.embedded = byKey[e.key]
		}
		return nil
	})
}

func similarities(items store.Items, ns store.Namespace, table store.Table, model string, query []float32) (map[string]float32, error) {
	near, err := items.Nearest(ns, table, model, query, math.MaxInt32)
	byKey := make(map[string]float32, len(near))
	for _, n := range near {
		byKey[n.Key] = float32(n.Similarity)
	}
	return byKey, err
}
