package model

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"strings"

	"github.com/graphrun/graphrun/engine"
)

const (
	batchTexts = 64
	batchBytes = 256 << 10 // under OpenAI's 300,000 tokens a request, whatever the text
	// A text this short is not cut further: if the server still refuses it, length is not the cause.
	minCutLength = 64
)

// inBatches returns send's results for all the texts, in order.
func inBatches[T any](ctx context.Context, c *Client, texts []string, send func([]string) ([]T, error)) ([]T, error) {
	if err := c.Ready(); err != nil {
		return nil, err
	}
	results := make([]T, 0, len(texts))
	for len(results) < len(texts) {
		batch := nextBatch(texts[len(results):], cmp.Or(c.provider.batchSize, batchTexts))
		some, err := sendToFit(ctx, c, batch, send)
		if err != nil {
			return nil, c.publicError(err)
		}
		results = append(results, some...)
	}
	return results, nil
}

func nextBatch(texts []string, limit int) []string {
	var batch []string
	size := 0
	for _, text := range texts[:min(limit, len(texts))] {
		if size += len(text); size > batchBytes && len(batch) > 0 {
			break
		}
		batch = append(batch, cmp.Or(text, " ")) // servers reject an empty text
	}
	return batch
}

// sendToFit halves a batch that the server finds too large, and shortens a
// single text that overflows the model, as servers that truncate do themselves.
func sendToFit[T any](ctx context.Context, c *Client, batch []string, send func([]string) ([]T, error)) (results []T, err error) {
	err = c.retry(ctx, func() (err error) {
		results, err = send(batch)
		return err
	})
	if err == nil {
		return results, nil
	}
	f := asFailure(err)
	tooMany := f.status/100 == 4 && f.status != http.StatusTooManyRequests && mentions(f.quote, "batch", "too many")
	if len(batch) > 1 && (f.overflows() || tooMany) {
		if results, err = sendToFit(ctx, c, batch[:len(batch)/2], send); err != nil {
			return nil, err
		}
		rest, err := sendToFit(ctx, c, batch[len(batch)/2:], send)
		return append(results, rest...), err
	}
	if text := batch[0]; f.overflows() && len(text) > minCutLength {
		return sendToFit(ctx, c, []string{strings.ToValidUTF8(text[:len(text)*3/4], "")}, send)
	}
	return nil, err
}

// postBatch sends a request to embed or rerank some texts, decodes its response
// into v, and returns the response's headers.
func (c *Client) postBatch(ctx context.Context, path string, inputs members, texts []string, v any) (header http.Header, err error) {
	meter := engine.MeterOf(ctx)
	if err := meter.AdmitSearch(); err != nil {
		return nil, err
	}
	body := members{"model": c.model}
	body.overlay(c.extra)
	maps.Copy(body, inputs)
	err = c.post(ctx, path, body, func(_ context.Context, response *responseBody) error {
		header = response.header
		data, err := response.decode(v)
		if err == nil {
			meter.Add(c.price.searchUsage(data, texts))
		}
		return err
	})
	return header, err
}

// inOrder puts results where their indexes say. Gemini leaves out an index of
// 0, and some servers send no index at all.
func inOrder[R, T any](results []R, want int, split func(R) (index int, item T)) ([]T, error) {
	if len(results) != want {
		return nil, failf("the server sent %d results for %d texts", len(results), want)
	}
	indexed := false
	for _, result := range results {
		index, _ := split(result)
		indexed = indexed || index != 0
	}
	items, seen := make([]T, want), make([]bool, want)
	for position, result := range results {
		index, item := split(result)
		if !indexed {
			index = position
		}
		if index < 0 || index >= want || seen[index] {
			return nil, failf("the server sent a result with the wrong or repeated index %d", index)
		}
		items[index], seen[index] = item, true
	}
	return items, nil
}
