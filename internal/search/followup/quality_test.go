package followup

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/search/knowledge"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var folders = map[string]string{"shop": "../../../flows/knowledge/faq", "centre": "testdata/centre"}

func open(t testing.TB, collection string, embedder modelapi.Embedder) searchapi.Retriever {
	return openFolder(t, folders[collection], ".", embedder)
}

func openFolder(t testing.TB, dir, files string, embedder modelapi.Embedder) searchapi.Retriever {
	base := knowledge.New(knowledge.Config{Name: "help", Dir: dir, Files: []document.Pattern{{Path: files}}, Embedder: embedder})
	t.Cleanup(func() { must(t, base.Close()) })
	return base
}

// A conversation is one line of a file in testdata.
type conversation struct {
	collection, language, kind string
	messages, titles           []string
}

func conversations(t *testing.T, set string) (list []conversation) {
	data, err := os.ReadFile("testdata/" + set + ".txt")
	must(t, err)
	var c conversation
	for line := range strings.Lines(string(data)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			c.collection, c.language, _ = strings.Cut(strings.Trim(line, "[]"), " ")
		default:
			fields := strings.Split(line, " | ")
			c.kind, c.messages, c.titles = fields[0], strings.Split(fields[1], " > "), nil
			if len(fields) > 2 {
				c.titles = strings.Split(fields[2], "/")
			}
			list = append(list, c)
		}
	}
	return list
}

// isRight wants a hit with one of the titles. With a multilingual model, the
// same page in the other language may come first, so those are passed over.
func (c conversation) isRight(hits []value.Document) bool {
	if c.titles == nil {
		return len(hits) == 0
	}
	at := slices.IndexFunc(hits, func(d value.Document) bool { return strings.HasPrefix(d.Source, c.language) })
	return at >= 0 && slices.ContainsFunc(c.titles, func(title string) bool { return strings.Contains(hits[at].Title, title) })
}

// play returns the hits for the last message. Each reply quotes and cites, as in the flow faq.
func play(t *testing.T, retriever searchapi.Retriever, like searchapi.Query, messages ...string) (hits []value.Document) {
	var turns []Turn
	for _, text := range messages {
		var err error
		like.Text = text
		hits, err = Search(t.Context(), retriever, like, turns)
		must(t, err)
		turn := Turn{Message: text}
		if len(hits) > 0 {
			turn.Reply, turn.Sources = hits[0].Text, []string{hits[0].Source}
		}
		turns = append(turns, turn)
	}
	return hits
}

var usual = searchapi.Query{TopK: 3, MinScore: 0.4}

// measure logs how many conversations of each kind end rightly, with the last message searched alone
// and with its conversation. It fails if the second share is below that given for the kind.
func measure(t *testing.T, embedder modelapi.Embedder, least map[string]float64) {
	retrievers := map[string]searchapi.Retriever{"shop": open(t, "shop", embedder), "centre": open(t, "centre", embedder)}
	for _, set := range []string{"development", "held-out"} {
		for _, language := range []string{"en", "zh"} {
			all, alone, followed := map[string]int{}, map[string]int{}, map[string]int{}
			for _, c := range conversations(t, set) {
				if c.language != language {
					continue
				}
				all[c.kind]++
				query := usual
				query.Text = c.messages[len(c.messages)-1]
				hits, err := retrievers[c.collection].Retrieve(t.Context(), query)
				if must(t, err); c.isRight(hits) {
					alone[c.kind]++
				}
				if hits := play(t, retrievers[c.collection], usual, c.messages...); c.isRight(hits) {
					followed[c.kind]++
				} else if set == "development" {
					t.Logf("wrong: %q finds %q", c.messages, titles(hits))
				}
			}
			row := fmt.Sprintf("%-11s %s", set, language)
			for _, kind := range []string{"follow", "change", "off"} {
				row += fmt.Sprintf("   %s %d -> %d of %d", kind, alone[kind], followed[kind], all[kind])
				if float64(followed[kind]) < least[kind]*float64(all[kind]) || all[kind] == 0 {
					t.Errorf("%s, %s, %s: only %d of %d are right", set, language, kind, followed[kind], all[kind])
				}
			}
			t.Log(row)
		}
	}
}

func titles(hits []value.Document) (list []string) {
	for _, d := range hits {
		list = append(list, d.Title)
	}
	return list
}

func TestQualityByWords(t *testing.T) {
	measure(t, nil, map[string]float64{"follow": 0.8, "change": 0.85, "off": 0.85})
}

// remembering asks its model about each query once.
type remembering struct {
	modelapi.Embedder
	vectors map[string][][]float32
}

func (r remembering) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	key := strings.Join(texts, "\x00")
	if r.vectors[key] == nil {
		r.vectors[key], err = r.Embedder.Embed(ctx, texts)
	}
	return r.vectors[key], err
}

func TestQualityWithVectors(t *testing.T) {
	url := os.Getenv("GRAPHRUN_TEST_MULTILINGUAL_URL")
	if url == "" {
		t.Skip("GRAPHRUN_TEST_MULTILINGUAL_URL is not set")
	}
	client, err := model.New(model.Config{Model: "openai/local", BaseURL: url})
	must(t, err)
	measure(t, remembering{client, map[string][][]float32{}}, map[string]float64{"follow": 0.8, "change": 0.85, "off": 0.7})
}

// Each question of a public set is asked after the one before it, which is often on a nearby
// subject, and after one from far away. Few of them lean on another, so little may be lost.
func TestQualityOfWholeQuestions(t *testing.T) {
	data := os.Getenv("GRAPHRUN_TEST_DATA")
	if data == "" {
		t.Skip("GRAPHRUN_TEST_DATA is not set")
	}
	for _, set := range []string{"covid-faq", "xquad-en", "xquad-zh"} {
		dir := filepath.Join(data, "retrieval", set)
		base, questions := openFolder(t, dir, "corpus.jsonl", nil), readCases(t, dir, "queries")
		for _, file := range []string{"queries", "unanswerable"} {
			cases := readCases(t, dir, file)
			var alone, afterNear, afterFar int
			for i, c := range cases {
				count := func(right *int, messages ...string) {
					hits := play(t, base, usual, messages...)
					if len(hits) == 0 && len(c.Relevant) == 0 || len(hits) > 0 && slices.Contains(c.Relevant, hits[0].ID) {
						*right++
					}
				}
				n := len(questions)
				count(&alone, c.Text)
				count(&afterNear, questions[(i+n-1)%n].Text, c.Text)
				count(&afterFar, questions[(i+n/2)%n].Text, c.Text)
			}
			t.Logf("%-9s %-12s right alone %d, after the one before %d, after a far one %d, of %d", set, file, alone, afterNear, afterFar, len(cases))
			if afterNear < alone-len(cases)/20 || afterFar < alone-len(cases)/50 {
				t.Errorf("%s, %s: the question before costs more than 5 points, or a far one more than 2", set, file)
			}
		}
	}
}

func readCases(t *testing.T, dir, name string) []knowledge.Case {
	data, err := os.ReadFile(filepath.Join(dir, name+".jsonl"))
	must(t, err)
	cases, err := knowledge.ReadCases(name, bytes.NewReader(data))
	must(t, err)
	return cases
}
