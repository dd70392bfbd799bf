package memory

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

func thread(id string, at time.Time, texts ...string) []Change {
	changes := make([]Change, len(texts))
	for i, text := range texts {
		role := [...]string{"user", "assistant"}[i%2]
		changes[i] = Change{Kind: KindTurn, Text: text, Value: TurnValue(role), Thread: id, At: at}
	}
	return changes
}

func TestSearchByKeyword(t *testing.T) {
	c := newClient()
	write(t, c, "", Change{Kind: "location", Text: "Lives in York"}, Change{Text: "喜欢吃川菜"}, Change{Key: "height", Value: map[string]any{"cm": 180}})
	write(t, c, "", thread("a", start.AddDate(0, -2, 0), "I went hiking in the Alps", "Nice")...)
	write(t, c, "", thread("b", start.AddDate(0, -1, 0), "I went hiking in Wales", "Nice")...)
	write(t, c, "", thread("c", start.AddDate(0, -2, 1), "上海出差很累")...)
	write(t, c, "", thread("d", start, "北京出差很累")...)
	for query, want := range map[string]string{
		"Where am I living?":             "location-1=Lives in York",
		"location":                       "location-1=Lives in York",
		"我喜欢什么菜":                         "fact-1=喜欢吃川菜",
		"my height":                      "height=",
		"abode":                          "location-1=Lives in York",
		"Where did I hike in March?":     "turn-1=I went hiking in the Alps",
		"Where did I hike on 2026-04-08": "turn-3=I went hiking in Wales",
		"我3月去哪里出差":                       "turn-5=上海出差很累",
		"8 submarines":                   "",
		" ":                              "",
	} {
		t.Run(query, func(t *testing.T) {
			q := Query{Text: query, Filter: Filter{Limit: 1}, Expand: map[string][]string{"abode": {"live"}}}
			wantRecords(t, must(c.Search(t.Context(), ann, q)), want)
		})
	}
	wantRecords(t, must(c.Search(t.Context(), ann, Query{Text: "York minster opening hours", MinScore: 0.6})), "")
	wantRecords(t, must(c.Search(t.Context(), ann, Query{Text: "York", Filter: Filter{Kinds: []string{KindTurn}}})), "")
}

func TestATurnIsFoundByItsQuestionAndComesWithIt(t *testing.T) {
	c := newClient()
	write(t, c, "", thread("a", start, "Hello", "What is your dog called?", "Rex")...)
	write(t, c, "", thread("b", start, "Another thread")...)
	hits := must(c.Search(t.Context(), ann, Query{Text: "dog", Filter: Filter{Limit: 2}}))
	wantRecords(t, hits, "turn-2=What is your dog called?; turn-3=Rex")
	if got := hits[1].Memory().Text; got != "assistant: What is your dog called?\nuser: Rex" {
		t.Errorf("the context is %q", got)
	}
}

func TestADateAloneIsNoStrongMatch(t *testing.T) {
	c := newClient()
	write(t, c, "", thread("a", start, "The printer jammed")...)
	write(t, c, "", thread("b", start.AddDate(0, -2, 0), "I went hiking", "Did you go swimming too?", "No")...)
	wantRecords(t, must(c.Search(t.Context(), ann, Query{Text: "May I go hiking?", Filter: Filter{Limit: 1}})), "turn-2=I went hiking")
	if hits := must(c.Search(t.Context(), ann, Query{Text: "hiking boots and swimming lessons in May"})); len(hits) != 4 || hits[0].Score > 0.6 {
		t.Errorf("found %v", hits)
	}
}

// A topicModel gives texts about drink one direction, and all others another.
type topicModel struct {
	name       string
	dimensions int
	embedded   int
}

func (m *topicModel) Name() string { return m.name }

func (m *topicModel) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		v := make([]float32, m.dimensions)
		v[min(strings.Count(text, "tea")+strings.Count(text, "drink"), 1)] = 1
		vectors = append(vectors, v)
	}
	m.embedded += len(texts)
	return vectors, nil
}

func TestVectorsAreMadeOnceForEachModel(t *testing.T) {
	c := newClient()
	write(t, c, "", Change{Text: "Likes tea"}, Change{Text: "Lives in York"})
	for _, step := range []struct {
		why   string
		model topicModel
		want  int
	}{
		{"the first search", topicModel{name: "a", dimensions: 2}, 3},
		{"the second, after a repeat", topicModel{name: "a", dimensions: 2}, 1},
		{"another model", topicModel{name: "b", dimensions: 2}, 3},
		{"another model of the same name", topicModel{name: "b", dimensions: 3}, 3},
	} {
		c.Embedder = &step.model
		wantRecords(t, must(c.Search(t.Context(), ann, Query{Text: "drink"})), "fact-1=Likes tea")
		if step.model.embedded != step.want {
			t.Errorf("%s embedded %d texts, want %d", step.why, step.model.embedded, step.want)
		}
		write(t, c, "", Change{Text: "Likes tea"})
	}
	write(t, c, "", Change{Key: "fact-1", Text: "Likes jam"}, Change{Key: "fact-2", Text: "Brews tea"})
	wantRecords(t, must(c.Search(t.Context(), ann, Query{Text: "drink"})), "fact-2=Brews tea")
}

// A fixedModel gives each text a cosine with those that it does not list.
type fixedModel map[string]float64

func (fixedModel) Name() string { return "fixed" }

func (m fixedModel) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		cosine, listed := m[text]
		if !listed {
			cosine = 1
		}
		vectors = append(vectors, []float32{float32(cosine), float32(math.Sqrt(1 - cosine*cosine))})
	}
	return vectors, nil
}

func TestAThresholdHoldsWithAndWithoutVectors(t *testing.T) {
	closeness := map[string]float64{"Has a dog": 0.6, "Prefers phone calls": 0.25, "Likes tea": 0, "Lives in York": 0, "Plays the cello": 0, "Is a nurse": 0}
	for _, unrelated := range []float64{0, 0.75} {
		c, model := newClient(), fixedModel{}
		for text, near := range closeness {
			write(t, c, "", Change{Key: text[:3], Text: text})
			model[text] = unrelated + near*(1-unrelated)
		}
		search := func(text string) []Record { return must(c.Search(t.Context(), ann, Query{Text: text, MinScore: 0.4})) }
		byKeyword := search("tea")[0].Score
		wantRecords(t, search("What phone plan is cheapest?"), "")

		c.Embedder = model
		if got := search("tea")[0].Score; math.Abs(got-byKeyword) > 0.01 {
			t.Errorf("a hit by keyword alone scores %v, and %v without vectors", got, byKeyword)
		}
		wantRecords(t, search("What phone plan is cheapest?"), "Has=Has a dog")
	}
}

func TestASpeakersNameChoosesTurnsAndIsNotEmbedded(t *testing.T) {
	c := newClient()
	write(t, c, "", thread("a", start, "Ann: I like tea", "Bob: I like tea too, Ann")...)
	write(t, c, "", thread("b", start, "Ann: Hello", "Bob: Hello", "Note: none")...)
	for query, want := range map[string]string{"What tea does Ann like?": "turn-1=Ann: I like tea", "What tea does Bob like?": "turn-2=Bob: I like tea too, Ann"} {
		wantRecords(t, must(c.Search(t.Context(), ann, Query{Text: query, Filter: Filter{Limit: 1}})), want)
	}
	for query, want := range map[string]string{"What is Ann's drink?": "What is drink?", "Bob": "Bob", "my note on tea": "my note on tea"} {
		model := rememberingModel{&topicModel{name: "a", dimensions: 2}, map[string][][]float32{}}
		c.Embedder = model
		for range 2 { // the first also embeds the turns
			must(c.Search(t.Context(), ann, Query{Text: query}))
		}
		if model.queries[want] == nil {
			t.Errorf("for %q the model read %v", query, model.queries)
		}
	}
}

type byLength struct{}

func (byLength) Name() string { return "length" }

func (byLength) Rerank(_ context.Context, _ string, texts []string) (scores []float64, _ error) {
	for _, text := range texts {
		scores = append(scores, float64(len(text))/20)
	}
	return scores, nil
}

func TestARerankerHasTheLastWord(t *testing.T) {
	c := newClient()
	write(t, c, "", Change{Text: "tea"}, Change{Text: "green tea"}, Change{Text: "tea with lemon"})
	hits := must(c.Search(t.Context(), ann, Query{Text: "tea", MinScore: 0.4, Reranker: byLength{}}))
	wantRecords(t, hits, "fact-3=tea with lemon; fact-2=green tea")
}

// A reconnecting store calls each read twice, as the PostgreSQL store may when it loses its connection.
type reconnecting struct{ store.Memories }

func (s reconnecting) ReadItems(ctx context.Context, read func(store.Items) error) error {
	return errors.Join(s.Memories.ReadItems(ctx, read), s.Memories.ReadItems(ctx, read))
}

func TestARepeatedReadFindsEachRecordOnce(t *testing.T) {
	c := newClient()
	write(t, c, "", Change{Text: "likes tea"})
	c.Store = reconnecting{c.Store}
	wantStored(t, c, "fact-1=likes tea")
	wantRecords(t, must(c.Search(t.Context(), ann, Query{Text: "tea"})), "fact-1=likes tea")
	if spaces := must(c.Namespaces(t.Context(), nil)); len(spaces) != 1 {
		t.Errorf("the namespaces are %v", spaces)
	}
}

func TestSearchAsTyped(t *testing.T) {
	c := newClient()
	write(t, c, "", Change{Text: "Lives in York"}, Change{Key: "drink", Text: "Prefers green tea"}, Change{Text: "Yoga on Mondays"})
	for query, want := range map[string]string{
		"ＹＯＲ":          "fact-1=Lives in York",
		"green te":     "drink=Prefers green tea",
		"dri":          "drink=Prefers green tea",
		"where living": "fact-1=Lives in York",
		"submar":       "",
	} {
		wantRecords(t, must(c.SearchAsTyped(t.Context(), ann, Query{Text: query})), want)
	}
}
