package classify

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lists"
)

func setting(t *testing.T, name string) string {
	t.Helper()
	if os.Getenv(name) == "" {
		t.Skip(name + " is not set")
	}
	return os.Getenv(name)
}

// labelled reads a file of a data set. A question's label is the passage that answers it.
func labelled(t *testing.T, set, file string) (examples []Example) {
	data, err := os.ReadFile(filepath.Join(setting(t, "GRAPHRUN_TEST_DATA"), "retrieval", set, file+".jsonl"))
	must(t, err)
	for line := range strings.Lines(string(data)) {
		var record struct {
			Example
			Relevant []string
		}
		must(t, json.Unmarshal([]byte(line), &record))
		examples = append(examples, Example{record.Text, record.Label + strings.Join(record.Relevant, " ")})
	}
	return examples
}

// figures are percentages.
type figures struct {
	right, shown          float64 // the label is the first, or among the nearest
	settled, settledRight float64 // with no call to a model
	kept, refused         float64 // by DefaultMinScore: of the queries, and of the texts out of scope
}

func measure(t *testing.T, name string, config Config, queries, outOfScope []Example) (f figures) {
	c := New(config)
	count := func(figure *float64, holds bool, of []Example) {
		if holds {
			*figure += 100 / float64(len(of))
		}
	}
	for _, q := range queries {
		r := classified(t, c, q.Text)
		isRight, isNear := r.Nearest[0].Label == q.Label, r.Score >= DefaultMinScore
		count(&f.right, isRight, queries)
		count(&f.shown, slices.ContainsFunc(r.Nearest, func(c Candidate) bool { return c.Label == q.Label }), queries)
		count(&f.kept, isNear, queries)
		count(&f.settled, isNear && r.Clear, queries)
		count(&f.settledRight, isNear && r.Clear && isRight, queries)
	}
	f.settledRight *= 100 / f.settled
	for _, q := range outOfScope {
		count(&f.refused, classified(t, c, q.Text).Score < DefaultMinScore, outOfScope)
	}
	t.Logf("%-20s right %.1f  among the nearest %.1f  settled %.1f, rightly %.1f  kept %.1f  refused %.1f",
		name, f.right, f.shown, f.settled, f.settledRight, f.kept, f.refused)
	return f
}

func checkTargets(t *testing.T, embedder modelapi.Embedder, targets map[string]float64) {
	for _, set := range []string{"banking77", "clinc150"} {
		config := Config{Examples: labelled(t, set, "examples"), Embedder: embedder}
		queries, outOfScope := labelled(t, set, "queries"), labelled(t, "covid-faq", "unanswerable")
		f := measure(t, set, config, queries, outOfScope)
		if f.right < targets[set] || f.settled < 50 || f.settledRight < 93 || f.kept < 75 || f.refused < 70 {
			t.Errorf("%s: want %v right, 50 settled and 93 of those rightly, 75 kept and 70 refused", set, targets[set])
		}
		config.Examples, queries = fewOf(config.Examples, queries)
		if f := measure(t, set+", 5 by 3", config, queries, outOfScope); f.refused < 90 {
			t.Errorf("%s: a few examples should refuse 90 in 100 texts that are out of scope", set)
		}
	}
}

// fewOf keeps as much as a flow's author might write: five labels with three examples each.
func fewOf(examples, queries []Example) (few, theirQueries []Example) {
	labels, counts := New(Config{Examples: examples}).Labels(), map[string]int{}
	for i := range 5 {
		counts[labels[i*len(labels)/5]] = 3
	}
	theirQueries = slices.DeleteFunc(slices.Clone(queries), func(q Example) bool { return counts[q.Label] == 0 })
	return slices.DeleteFunc(slices.Clone(examples), func(e Example) bool { counts[e.Label]--; return counts[e.Label] < 0 }), theirQueries
}

func TestQualityOfWords(t *testing.T) {
	checkTargets(t, nil, map[string]float64{"banking77": 74, "clinc150": 81})
}

// remembering asks its model about each text once, as the measurements share them.
type remembering struct {
	modelapi.Embedder
	vectors map[string][]float32
}

func (r remembering) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	unknown := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return r.vectors[text] != nil })
	vectors, err := r.Embedder.Embed(ctx, unknown)
	for i, v := range vectors {
		r.vectors[unknown[i]] = v
	}
	return lists.Map(texts, func(text string) []float32 { return r.vectors[text] }), err
}

func TestQualityWithVectors(t *testing.T) {
	client, err := model.New(model.Config{Model: "openai/local", BaseURL: setting(t, "GRAPHRUN_TEST_EMBED_URL")})
	must(t, err)
	checkTargets(t, remembering{client, map[string][]float32{}}, map[string]float64{"banking77": 82, "clinc150": 90})
}

// XQuAD has the same questions in each language. Every third is labelled by the others.
func TestQualityOfChinese(t *testing.T) {
	right := map[string]float64{}
	for _, set := range []string{"xquad-en", "xquad-zh"} {
		var examples, queries []Example
		all := labelled(t, set, "queries")
		for three := range slices.Chunk(all, 3) {
			queries, examples = append(queries, three[0]), append(examples, three[1:]...)
		}
		right[set] = measure(t, set, Config{Examples: examples}, queries, labelled(t, set, "unanswerable")).right
	}
	if right["xquad-zh"] < right["xquad-en"]-5 {
		t.Error("Chinese is labelled much worse than English")
	}
}
