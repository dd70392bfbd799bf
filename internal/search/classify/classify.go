// Package classify labels a text by the examples that it resembles.
//
// Texts are compared by their words and, given an embedding model, by their
// meaning. Nothing is trained ahead, so a cold start costs only the counting of
// words. For each text, a small ridge regression over the examples of the nearest
// labels picks among them.
//
// docs/measurements.md says how the constants were chosen.
package classify

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

const (
	// MaxExamples bounds a classifier, which compares each text with all its examples.
	MaxExamples = 20_000
	// DefaultMinScore is a little under the score of a text that shares half its words with an example.
	DefaultMinScore = 0.45
	// clearMargin is the lead over the second label at which about 19 in 20 results are right.
	clearMargin = 0.175
)

// An Example is a text and its label.
type Example struct{ Text, Label string }

// A Config describes a Classifier.
type Config struct {
	Examples []Example         // at least one, and no two with the same [Key]
	Embedder modelapi.Embedder // optional
	IndexDir string            // where the examples' vectors are saved; "" keeps them in memory
	Notify   func(string)      // optional; told if they cannot be saved
}

// A Classifier labels texts. It is indexed on first use, and is safe for concurrent use.
type Classifier struct {
	examples []Example
	labels   []string
	labelOf  []int   // by example
	members  [][]int // the examples of each label

	exact       func() map[string]string // labels by Key
	words       func() *wordIndex
	fingerprint func() string
	embeddings  *embeddings // nil without an embedder
}

// A Result says which labels a text is near.
type Result struct {
	Nearest []Candidate // the best first, and never empty
	// Score says how near the best label is, from 0 to 1.
	Score float64
	// Clear says that the best label is well ahead of the second.
	Clear bool
}

// A Candidate is a label, with the few of its examples that are nearest to a text.
type Candidate struct {
	Label    string
	Examples []string
}

// New returns a Classifier without touching any file or model.
func New(config Config) *Classifier {
	c := &Classifier{examples: config.Examples, labelOf: make([]int, len(config.Examples))}
	numbers := map[string]int{}
	for i, e := range c.examples {
		label, known := numbers[e.Label]
		if !known {
			label = len(c.labels)
			numbers[e.Label], c.labels, c.members = label, append(c.labels, e.Label), append(c.members, nil)
		}
		c.labelOf[i], c.members[label] = label, append(c.members[label], i)
	}
	c.words = sync.OnceValue(func() *wordIndex { return newWordIndex(c.examples) })
	c.exact, c.fingerprint = sync.OnceValue(c.labelsByKey), sync.OnceValue(c.hashExamples)
	if config.Embedder != nil {
		c.embeddings = newEmbeddings(config, c.members)
	}
	return c
}

func (c *Classifier) labelsByKey() map[string]string {
	labels := make(map[string]string, len(c.examples))
	for _, e := range c.examples {
		labels[Key(e.Text)] = e.Label
	}
	return labels
}

func (c *Classifier) hashExamples() string {
	hash := sha256.New()
	for _, e := range c.examples {
		fmt.Fprintf(hash, "%d %d %s%s", len(e.Text), len(e.Label), e.Text, e.Label)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Labels returns the labels in the order of their first examples.
func (c *Classifier) Labels() []string { return c.labels }

// Fingerprint changes whenever the examples do.
func (c *Classifier) Fingerprint() string { return c.fingerprint() }

// Embedder returns the model that Classify calls, or nil.
func (c *Classifier) Embedder() modelapi.Embedder {
	if c.embeddings == nil {
		return nil
	}
	return c.embeddings.model
}

// Lookup returns the label of a text that is itself an example.
func (c *Classifier) Lookup(text string) (label string, found bool) {
	label, found = c.exact()[Key(text)]
	return label, found
}

// Classify compares a text with the examples. Only the embedder can make it fail.
func (c *Classifier) Classify(ctx context.Context, text string) (Result, error) {
	q := &query{Classifier: c, index: c.words()}
	q.byWords = q.index.similarities(text)
	if c.embeddings != nil && strings.TrimSpace(text) != "" {
		var err error
		if q.space, q.byMeaning, err = c.embeddings.similarities(ctx, text); err != nil {
			return Result{}, err
		}
	}
	return q.result(), nil
}
