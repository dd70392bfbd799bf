package model

import (
	"context"
	"encoding/json"
	"math"

	"github.com/tmc/langchaingo/embeddings"
)

var _ embeddings.Embedder = (*Client)(nil)

type embedding struct {
	Index     int
	Embedding []float32
}

// Embed returns a unit vector for each text, in order.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := c.embedOrRecall(ctx, texts)
	if err != nil {
		return nil, err
	}
	for _, vector := range vectors {
		if len(vector) == 0 {
			return nil, c.publicError(failf("the server sent an empty vector"))
		} else if len(vector) != len(vectors[0]) {
			return nil, c.publicError(failf("the server sent vectors of %d and of %d dimensions", len(vectors[0]), len(vector)))
		}
		normalize(vector)
	}
	return vectors, nil
}

// EmbedDocuments returns a vector for each text, in order, as the server sent it.
func (c *Client) EmbedDocuments(ctx context.Context, texts []string) ([][]float32, error) {
	if c.provider.name == providerAnthropic {
		return nil, c.publicError(failf("anthropic has no embedding models"))
	}
	return inBatches(ctx, c, texts, func(batch []string) ([][]float32, error) { return c.embed(ctx, batch) })
}

// EmbedQuery is EmbedDocuments for one text.
func (c *Client) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	vectors, err := c.EmbedDocuments(ctx, []string{text})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (c *Client) embed(ctx context.Context, texts []string) ([][]float32, error) {
	var response struct {
		Error json.RawMessage
		Data  []embedding
	}
	if _, err := c.postBatch(ctx, "embeddings", members{"input": texts}, texts, &response); err != nil {
		return nil, err
	} else if present(response.Error) {
		return nil, reportedFailure(response.Error)
	}
	return inOrder(response.Data, len(texts), func(e embedding) (int, []float32) { return e.Index, e.Embedding })
}

// normalize leaves a zero vector as it is: it is then similar to nothing.
func normalize(vector []float32) {
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	if length := math.Sqrt(squares); length > 0 {
		for i, x := range vector {
			vector[i] = float32(float64(x) / length)
		}
	}
}
