package model

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tmc/langchaingo/embeddings"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

func TestEmbedAndRerankBatchInOrder(t *testing.T) {
	number := func(text string) float64 { n, _ := strconv.Atoi(strings.TrimSpace(text)); return float64(n) }
	server := modeltest.Start(t, nil).
		OnEmbed(func(text string) []float32 { return []float32{float32(number(text)), 1} }).
		OnRerank(func(_, text string) float64 { return number(text) / 1000 })
	texts := []string{""}
	for i := 1; i < 150; i++ {
		texts = append(texts, fmt.Sprint(i, "\n"))
	}
	before, c := slices.Clone(texts), connect(t, server.URL, Config{})
	vectors, embedErr := c.Embed(t.Context(), texts)
	scores, rerankErr := c.Rerank(t.Context(), "q", texts)
	if len(vectors) != len(texts) || len(scores) != len(texts) {
		t.Fatal(embedErr, rerankErr)
	}
	for i, v := range vectors {
		x, y := float64(v[0]), float64(v[1])
		if math.Round(x/y) != float64(i) || math.Abs(math.Hypot(x, y)-1) > 1e-6 || scores[i] != float64(i)/1000 {
			t.Errorf("text %d has vector %v and score %v", i, v, scores[i])
		}
	}
	wantEqual(t, texts, before)
	wantEqual(t, len(server.Requests()), 6)
	wantEqual(t, server.Requests()[0].Texts[:2], []string{" ", "1\n"})
}

func TestEmbedFollowsTheIndex(t *testing.T) {
	for _, data := range []string{
		`{"index":1,"embedding":[0,2]},{"index":0,"embedding":[3,4]}`,
		`{"index":1,"embedding":[0,2]},{"embedding":[3,4]}`,
		`{"embedding":[3,4]},{"embedding":[0,2]}`,
	} {
		c, _ := openAIWire.serve(t, rejection(503, "busy"), whole(`{"data":[`+data+`]}`))
		vectors, err := c.Embed(t.Context(), []string{"a", "b"})
		wantEqual(t, []any{vectors, err}, []any{[][]float32{{0.6, 0.8}, {0, 1}}, nil})
	}
}

func TestAClientIsALangchaingoEmbedder(t *testing.T) {
	c, s := openAIWire.serve(t, whole(`{"data":[{"embedding":[3,4]}]}`))
	var embedder embeddings.Embedder = c
	vector, err := embedder.EmbedQuery(t.Context(), "a")
	wantEqual(t, []any{vector, err}, []any{[]float32{3, 4}, nil})
	wantJSON(t, s.last().body.bytes(), `{"model":"m","input":["a"]}`)
}

func TestFaultyEmbeddingsAreRefused(t *testing.T) {
	for want, data := range map[string]string{
		"1 results for 2 texts":    `{"embedding":[1]}`,
		"repeated index 1":         `{"index":1,"embedding":[1]},{"index":1,"embedding":[1]}`,
		"index 2":                  `{"index":0,"embedding":[1]},{"index":2,"embedding":[1]}`,
		"of 1 and of 2 dimensions": `{"embedding":[1]},{"embedding":[1,2]}`,
		"empty vector":             `{},{}`,
	} {
		c, _ := openAIWire.serve(t, whole(`{"data":[`+data+`]}`))
		_, err := c.Embed(t.Context(), []string{"a", "b"})
		wantError(t, err, "model openai/m", want)
	}
}

func TestWhatOverflowsIsSplitThenShortened(t *testing.T) {
	tooLong, one := rejection(500, "input is too large to process"), whole(`{"data":[{"embedding":[1]}]}`)
	c, s := openAIWire.serve(t, tooLong, one, tooLong, one)
	vectors, err := c.Embed(t.Context(), []string{"short", strings.Repeat("长", 101)})
	wantEqual(t, []any{len(vectors), err}, []any{2, nil})
	wantJSON(t, s.last().body["input"], `["`+strings.Repeat("长", 75)+`"]`)
}

func TestRerankScoresKeepOneScale(t *testing.T) {
	scored := func(score string, header ...string) step {
		return respond(200, `{"results":[{"index":0,"relevance_score":`+score+`}]}`, header...)
	}
	const llama = "llama.cpp"
	for name, test := range map[string]struct {
		steps []step
		want  []float64
	}{
		"probabilities":            {[]step{scored("0.9"), scored("1.0000001")}, []float64{0.9, 1}},
		"logits, remembered":       {[]step{scored("-1000"), scored("0")}, []float64{0, 0.5}},
		"llama.cpp, logits":        {[]step{scored("0", "Server", llama), scored("-9"), scored("0")}, []float64{0.5, 0.5}},
		"llama.cpp, probabilities": {[]step{scored("0.9", "Server", llama), scored("0.01"), scored("0.2")}, []float64{0.9, 0.2}},
		"other shapes": {
			[]step{whole(`[{"index":0,"score":0.3}]`), whole(`{"data":[{"index":0,"relevance_score":0.4}]}`)}, []float64{0.3, 0.4},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := openAIWire.serve(t, test.steps...)
			for _, want := range test.want {
				scores, err := c.Rerank(t.Context(), "q", []string{"a"})
				wantEqual(t, []any{scores, err}, []any{[]float64{want}, nil})
			}
		})
	}
}
