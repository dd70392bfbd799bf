package flowtest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/app/scorecard"
	"github.com/graphrun/graphrun/internal/service/kept"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

const answerFlow = `{version: 1, state: {messages: messages}, nodes: {answer: {type: llm}}, edges: [{from: START, to: answer}]}`

// loadEval writes a.yaml and its evaluation, which has that many cases.
func loadEval(t *testing.T, flow string, cases int) *Evaluation {
	t.Helper()
	dir, rows := t.TempDir(), "message\n"
	for i := range cases {
		rows += fmt.Sprintf("question %d\n", i)
	}
	for name, text := range map[string]string{"a.yaml": flow, "a.csv": rows, "a.eval.yaml": `{cases: a.csv, scores: {right: reply == "right"}}`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	e, findings, err := LoadEval(filepath.Join(dir, "a.eval.yaml"))
	if e == nil {
		t.Fatal(findings, err)
	}
	return e
}

func runEval(t *testing.T, e *Evaluation, server *modeltest.Server, answers *kept.Answers) *scorecard.Evaluation {
	t.Helper()
	card, err := e.Run(t.Context(), EvalOptions{
		Compile: dsl.Options{Model: "openai/mock", BaseURL: server.URL, Notify: func(string) {}, Getenv: func(string) string { return server.URL }},
		Answers: answers, Repeat: 1, Concurrency: 8, Progress: func() {},
	})
	if err != nil {
		t.Fatal(err)
	}
	return card
}

// Each answer is right by chance alone, which is the noisiest that a flow can be.
func TestBaselineOverSeededTrials(t *testing.T) {
	trials, _ := strconv.Atoi(os.Getenv("GRAPHRUN_TEST_TRIALS"))
	if trials == 0 {
		t.Skip("GRAPHRUN_TEST_TRIALS is not set")
	}
	e, cache := loadEval(t, answerFlow, 200), store.InMemory()
	run := func(seed int, accuracy float64) []*scorecard.Evaluation {
		server := modeltest.New(func(r modeltest.Request) modeltest.Response {
			isRight := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed, r.Last().Content)))).Float64() < accuracy
			return modeltest.Response{Text: map[bool]string{true: "right", false: "wrong"}[isRight]}
		})
		defer server.Close()
		return []*scorecard.Evaluation{runEval(t, e, server, kept.New(cache, engine.Budget{}, true))}
	}
	fails := func(now, baseline []*scorecard.Evaluation) int {
		scorecard.Compare(now, baseline)
		return len(now[0].Faults())
	}
	alarms, caught := 0, 0
	for trial := range trials {
		baseline := run(3*trial, 0.8)
		alarms, caught = alarms+fails(run(3*trial+1, 0.8), baseline), caught+fails(run(3*trial+2, 0.65), baseline)
	}
	t.Logf("of %d trials, %d failed unchanged, and %d caught a loss of 15 points", trials, alarms, caught)
	if alarms*100 > 5*trials || caught*100 < 80*trials {
		t.Error("at most 5% may fail unchanged, and at least 80% must catch the loss")
	}
}

func TestBudgetHoldsAcrossCasesAndRetries(t *testing.T) {
	var requests atomic.Int32
	server := modeltest.Start(t, func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: "right", Status: map[bool]int{true: 500}[requests.Add(1)%3 == 0]}
	})
	flow := strings.Replace(answerFlow, "type: llm", "type: llm, on_error: continue", 1)
	card := runEval(t, loadEval(t, flow, 50), server, kept.New(store.InMemory(), engine.Budget{Calls: 20}, false))
	right := int(card.Scores["right"].Mean*50 + 0.5)
	if requests.Load() != 20 || right != 14 || card.Failed != 50-right {
		t.Errorf("%d requests gave %d right answers, and %d cases failed; want 20, 14 and the rest", requests.Load(), right, card.Failed)
	}
}

func TestRateLimitFailsNoCase(t *testing.T) {
	server := modeltest.Start(t, modeltest.Limited(20, func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: "right"} }))
	if card := runEval(t, loadEval(t, answerFlow, 30), server, kept.New(store.InMemory(), engine.Budget{}, false)); card.Scores["right"].Mean != 1 {
		t.Errorf("%d cases failed", card.Failed)
	}
}

func TestSearchesAndSharedRequestsAreKept(t *testing.T) {
	var answers atomic.Int32
	server := modeltest.Start(t, func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: cmp.Or(map[int32]string{1: "right"}[answers.Add(1)], "wrong")}
	}).OnEmbed(func(text string) []float32 { return []float32{1, float32(len(text))} })
	e, cache := loadEval(t, `version: 1
models: {embed: {model: openai/embed, base_url: "${env.URL}"}}
state: {kind: string, said: string}
nodes:
  sort: {type: classify, embedding: embed, examples: {a: [one], b: [three]}, into: kind}
  answer: {type: llm, prompt: The same for all., into: said}
  tell: {type: reply, text: "${state.said}"}
edges: [{from: START, to: sort}, {from: sort, to: answer}, {from: answer, to: tell}]`, 10), store.InMemory()
	first := runEval(t, e, server, kept.New(cache, engine.Budget{}, false))
	asked := len(server.Requests())
	second := runEval(t, e, server, kept.New(cache, engine.Budget{}, false))
	if first.Scores["right"].Mean != 1 || second.Scores["right"].Mean != 1 || asked < 11 || len(server.Requests()) != asked {
		t.Errorf("the means are %v and %v, after %d and %d requests", first.Scores["right"].Mean, second.Scores["right"].Mean, asked, len(server.Requests()))
	}
}
