package memory

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
)

// Records are embedded when a search first needs them, in one request with its
// query. So a write never waits for a model, nor fails with it, and a changed
// model is no special case.

const (
	embedBatch  = 256  // texts between commits
	maxEmbedded = 2000 // characters of a record that the model reads
)

// Embed gives a vector now to each record of the namespaces that has none by the
// client's model. It tells progress how many are done.
func (c *Client) Embed(ctx context.Context, spaces []store.Namespace, progress func(done, total int)) error {
	var stale []*version
	for _, ns := range spaces {
		all, err := c.load(ctx, ns, Filter{Exact: true})
		if err != nil {
			return err
		}
		stale = append(stale, c.stale(all)...)
	}
	for done := 0; done < len(stale); done += embedBatch {
		progress(done, len(stale))
		if _, err := c.embed(ctx, limited(stale[done:], embedBatch)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) stale(all []*version) []*version {
	model := c.Embedder.Name()
	return slices.DeleteFunc(slices.Clone(all), func(v *version) bool { return v.model == model })
}

// embed stores the vectors of versions, and returns those of queries.
func (c *Client) embed(ctx context.Context, versions []*version, queries ...string) (asked [][]float32, err error) {
	for len(versions)+len(queries) > 0 {
		batch := limited(versions, embedBatch)
		texts := slices.Clone(queries)
		for _, v := range batch {
			texts = append(texts, Clip(v.shown().Content(), maxEmbedded))
		}
		vectors, err := c.Embedder.Embed(ctx, texts)
		if err != nil {
			return nil, err
		}
		if len(vectors) != len(texts) {
			return nil, fmt.Errorf("%s gave %d vectors for %d texts", c.Embedder.Name(), len(vectors), len(texts))
		}
		if err := c.attach(ctx, batch, vectors[len(queries):]); err != nil {
			return nil, err
		}
		asked, versions, queries = append(asked, vectors[:len(queries)]...), versions[len(batch):], nil
	}
	return asked, nil
}

// attach stores vectors, except for records that changed while the model was at work.
func (c *Client) attach(ctx context.Context, versions []*version, vectors [][]float32) error {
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

// cosines returns the similarity of each record to text.
func (c *Client) cosines(ctx context.Context, all []*version, text string) ([]float64, error) {
	asked, err := c.embed(ctx, c.stale(all), Clip(text, maxEmbedded))
	if err != nil {
		return nil, err
	}
	cosines, missed, err := c.compare(ctx, all, asked[0])
	if err != nil || len(missed) == 0 {
		return cosines, err
	}
	// The model kept its name and changed its dimensions.
	if _, err := c.embed(ctx, missed); err != nil {
		return nil, err
	}
	cosines, _, err = c.compare(ctx, all, asked[0])
	return cosines, err
}

// compare also returns the records that have no vector to compare.
func (c *Client) compare(ctx context.Context, all []*version, query []float32) (cosines []float64, missed []*version, err error) {
	cosines = make([]float64, len(all))
	err = c.Store.ReadItems(ctx, func(items store.Items) error {
		var byKey map[string]float64
		for i, v := range all {
			if i == 0 || tableOf(v.kind) != tableOf(all[i-1].kind) || !slices.Equal(v.ns, all[i-1].ns) {
				near, err := items.Nearest(v.ns, tableOf(v.kind), c.Embedder.Name(), query, math.MaxInt32)
				if err != nil {
					return err
				}
				byKey = make(map[string]float64, len(near))
				for _, n := range near {
					byKey[n.Key] = n.Similarity
				}
			}
			var found bool
			if cosines[i], found = byKey[v.key]; !found {
				missed = append(missed, v)
			}
		}
		return nil
	})
	return cosines, missed, err
}
