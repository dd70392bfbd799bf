package memory

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/testkit/leaveout"
)

type question struct {
	User, Text string
	Relevant   []string
}

// A rememberingModel asks about each query once.
type rememberingModel struct {
	modelapi.Embedder
	queries map[string][][]float32
}

func (m rememberingModel) Embed(ctx context.Context, texts []string) (_ [][]float32, err error) {
	if len(texts) > 1 {
		return m.Embedder.Embed(ctx, texts)
	}
	if m.queries[texts[0]] == nil {
		m.queries[texts[0]], err = m.Embedder.Embed(ctx, texts)
	}
	return m.queries[texts[0]], err
}

// BenchmarkLeavingOutAConversation is how memory's constants are chosen. The
// merit of a conversation of LoCoMo is its recall@10 by words plus that with a model.
func BenchmarkLeavingOutAConversation(b *testing.B) {
	data, url := os.Getenv("GRAPHRUN_TEST_DATA"), os.Getenv("GRAPHRUN_TEST_EMBED_URL")
	if data == "" || url == "" {
		b.Skip("GRAPHRUN_TEST_DATA or GRAPHRUN_TEST_EMBED_URL is not set")
	}
	file := func(name string) []byte { return must(os.ReadFile(filepath.Join(data, "retrieval", "locomo", name))) }
	c, questions := newClient(), map[string][]question{}
	write(b, c, "", must(ReadLines(bytes.NewReader(file("turns.jsonl")), ann, ""))...)
	for line := range bytes.Lines(file("queries.jsonl")) {
		var q question
		must(0, json.Unmarshal(line, &q))
		questions[q.User] = append(questions[q.User], q)
	}
	embedder := rememberingModel{must(model.New(model.Config{Model: "openai/local", BaseURL: url})), map[string][][]float32{}}
	recall := func(user string, embedder modelapi.Embedder) (sum float64) {
		c.Embedder = embedder
		for _, q := range questions[user] {
			for _, hit := range must(c.Search(b.Context(), UserNamespace(user), Query{Text: q.Text, Filter: Filter{Limit: 10}})) {
				if slices.Contains(q.Relevant, hit.Key) {
					sum += 100 / float64(len(q.Relevant))
				}
			}
		}
		return sum / float64(len(questions[user]))
	}
	t := &rank.Tuned
	leaveout.Run(os.Stdout, []leaveout.Constant{
		leaveout.Try("MemoryWeight", &t.MemoryWeight, 0.2, 0.5),
		leaveout.Try("NeighbourShare", &t.NeighbourShare, 0, 0.4, 0.7),
		leaveout.Try("ThreadShare", &t.ThreadShare, 0, 0.25, 1),
		leaveout.Try("DateGain", &t.DateGain, 0, 3, 10),
		leaveout.Try("LengthPower", &t.LengthPower, 0, 0.16),
		leaveout.Try("QuestionPenalty", &t.QuestionPenalty, 0, 0.3),
		leaveout.Try("SpeakerPenalty", &t.SpeakerPenalty, 0, 0.2, 0.5),
	}, slices.Sorted(maps.Keys(questions)), func(user string) (float64, string) {
		words, both := recall(user, nil), recall(user, embedder)
		return words + both, fmt.Sprintf("%d questions, recall@10 by words %.1f, with the model %.1f", len(questions[user]), words, both)
	})
}
