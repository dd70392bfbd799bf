package classify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A topicModel gives texts on one topic the same vector. Any other two have the cosine floor.
type topicModel struct {
	name   string
	floor  float64
	extra  int // unused dimensions
	failAt int // the call that fails, from 1

	mu    sync.Mutex
	calls int
	texts []string
}

var topics = [][]string{{"hello", "thanks", "谢谢", "👍", "howdy"}, {"money", "退款", "reimburse"}, {"river"}, {"ceiling"}, {"eggs"}, {""}}

func (m *topicModel) Name() string { return "mock/" + m.name }

func (m *topicModel) Embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.calls++; m.calls == m.failAt {
		return nil, errors.New("the model is down")
	}
	m.texts = append(m.texts, texts...)
	for _, text := range texts {
		topic := slices.IndexFunc(topics, func(words []string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(text), word) })
		})
		v := make([]float32, 1+len(topics)+m.extra)
		v[0], v[1+topic] = float32(math.Sqrt(m.floor)), float32(math.Sqrt(1-m.floor))
		vectors = append(vectors, v)
	}
	return vectors, nil
}

func TestMeaningIsScoredAlikeByEveryModel(t *testing.T) {
	for _, floor := range []float64{0, 0.1, 0.75} {
		checkLabels(t, New(Config{Examples: shop, Embedder: &topicModel{floor: floor}}),
			map[string]string{"howdy": "small_talk", "reimburse me": "refund", "What does shipping cost?": "", " ": ""})
		checkLabels(t, New(Config{Examples: examplesOf("refund: I want my money back"), Embedder: &topicModel{floor: floor}}),
			map[string]string{"reimburse me": "refund", "What does shipping cost?": ""})
	}
}

func TestWordsDecideWhenMeaningCannot(t *testing.T) {
	c := New(Config{Examples: examplesOf("forget: Forget what I said", "other: Don't forget what I said"), Embedder: &topicModel{}})
	checkLabels(t, c, map[string]string{"please forget what I said": "forget", "do not forget what I said": "other"})
}

func manyExamples(n int) []Example {
	examples := slices.Clone(shop)
	for len(examples) < n {
		examples = append(examples, Example{fmt.Sprint("hello number ", len(examples)), "small_talk"})
	}
	return examples
}

// embedded returns how many examples a new classifier, as of another process, has the model embed.
func embedded(t *testing.T, dir string, model *topicModel, examples []Example) int {
	t.Helper()
	checkLabels(t, New(Config{Examples: examples, Embedder: model, IndexDir: dir}), map[string]string{"howdy": "small_talk", "reimburse me": "refund"})
	return len(model.texts) - 2
}

func TestExamplesAreEmbeddedOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "index")
	for _, step := range []struct {
		name           string
		model          *topicModel
		examples, want int
	}{
		{"at first", &topicModel{}, 70, 70},
		{"again", &topicModel{}, 70, 0},
		{"with one more", &topicModel{}, 71, 1},
		{"by another model", &topicModel{name: "other"}, 70, 70},
		{"by another model of the same name", &topicModel{extra: 1}, 70, 70},
		{"by the first again", &topicModel{}, 71, 0},
	} {
		if got := embedded(t, dir, step.model, manyExamples(step.examples)); got != step.want {
			t.Errorf("%s: %d were embedded, want %d", step.name, got, step.want)
		}
	}
}

func TestAHalfWrittenVectorIsEmbeddedAgain(t *testing.T) {
	dir := t.TempDir()
	embedded(t, dir, &topicModel{}, shop)
	path := newVectorFile(dir, &topicModel{}, 1+len(topics)).path
	info, err := os.Stat(path)
	must(t, err)
	must(t, os.Truncate(path, info.Size()-5))
	if first, second := embedded(t, dir, &topicModel{}, shop), embedded(t, dir, &topicModel{}, shop); first != 1 || second != 0 {
		t.Errorf("%d were embedded, and then %d", first, second)
	}
}

func TestAFailureKeepsWhatWasEmbedded(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		model := &topicModel{failAt: 3}
		config := Config{Examples: manyExamples(70), Embedder: model, IndexDir: dir}
		c := New(config)
		if _, err := c.Classify(t.Context(), "howdy"); err == nil {
			t.Fatal("the model's failure was lost")
		}
		if dir != "" {
			c = New(config)
		}
		if classified(t, c, "howdy"); len(model.texts) != 70+2 {
			t.Errorf("in %q, %d texts were embedded", dir, len(model.texts))
		}
	}
}

func TestConcurrentUsersEmbedOnce(t *testing.T) {
	model := &topicModel{}
	config := Config{Examples: manyExamples(200), Embedder: model, IndexDir: t.TempDir()}
	var group sync.WaitGroup
	for range 4 {
		c := New(config)
		for range 4 {
			group.Go(func() {
				if r, err := c.Classify(t.Context(), "reimburse me"); err != nil || r.Nearest[0].Label != "refund" {
					t.Error(r, err)
				}
			})
		}
	}
	if group.Wait(); len(model.texts) != 200+16 {
		t.Errorf("%d texts were embedded", len(model.texts))
	}
}

func TestAFolderThatCannotBeWrittenIsReportedOnce(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	var notices []string
	c := New(Config{Examples: shop, Embedder: &topicModel{}, IndexDir: file, Notify: func(text string) { notices = append(notices, text) }})
	checkLabels(t, c, map[string]string{"howdy": "small_talk", "reimburse me": "refund"})
	if len(notices) != 1 || !strings.Contains(notices[0], "cannot save") {
		t.Errorf("%q", notices)
	}
}
