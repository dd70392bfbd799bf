package nodes_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

// A labeller is a flow of one classify node, and the server of its models.
type labeller struct {
	*testing.T
	runner *engine.Runner
	server *modeltest.Server
}

const labellerFlow = `version: 1
models:
  chat: {model: openai/chat, base_url: %q, retries: 0}
  embed: {model: openai/embed, base_url: %[1]q}
state:
  intent: {type: string, description: What the customer wants.}
  intents: {type: list<string>, enum: [hello, lost, late, other], reducer: append}
nodes:
  it:
    type: classify
    examples: {hello: [Good morning], lost: [My card is lost], late: [My card is late]}
    %s
edges: [{from: START, to: it}]
`

// newLabeller takes options set apart by "; ". The model gives the replies in turn, and "" is a failure.
func newLabeller(t *testing.T, options string, compile dsl.Options, replies ...string) labeller {
	server := modeltest.Start(t, func(modeltest.Request) modeltest.Response {
		reply := ""
		if len(replies) > 0 {
			reply, replies = replies[0], replies[1:]
		}
		if reply == "" {
			return modeltest.Response{Status: http.StatusInternalServerError}
		}
		return modeltest.Response{Text: fmt.Sprintf(`{"intent": %q}`, reply)}
	}).OnEmbed(func(text string) []float32 {
		switch {
		case strings.Contains(text, "morning"), text == "Howdy":
			return []float32{1, 0, 0}
		case strings.Contains(text, "card"):
			return []float32{0, 1, 0}
		}
		return []float32{0, 0, 1}
	})
	compile.Getenv = func(string) string { return "" }
	flow, err := dsl.Compile(dsl.Source{Path: "it.yaml", Data: fmt.Appendf(nil, labellerFlow, server.URL, strings.ReplaceAll(options, "; ", "\n    "))}, compile)
	if err != nil {
		t.Fatal(err)
	}
	return labeller{t, engine.NewRunner(flow.Graph, store.InMemory()), server}
}

func (l labeller) send(message string) *engine.Result {
	l.Helper()
	result, err := l.runner.Start(l.Context(), engine.Input{Target: engine.Target{Thread: "t"}, Message: message}, engine.Options{})
	if err != nil {
		l.Fatal(err)
	}
	return result
}

// expect checks a message's label, and how many requests there have been in all.
func (l labeller) expect(message, label string, requests int) {
	l.Helper()
	result := l.send(message)
	if got := len(l.server.Requests()); result.Status != engine.Done || result.State["intent"] != label || got != requests {
		l.Errorf("%q: %s with %v after %d requests, want %s after %d", message, result.Status, result.State["intent"], got, label, requests)
	}
}

func TestClassifyByExamplesAlone(t *testing.T) {
	l := newLabeller(t, "into: intent; else: other", dsl.Options{})
	l.expect("I lost my card", "lost", 0)
	l.expect("Is the shop open late on Sundays?", "other", 0)
	l.expect(" ", "other", 0)
	newLabeller(t, "into: intent", dsl.Options{}).expect("Is the shop open late on Sundays?", "late", 0)
	newLabeller(t, "into: intent; text: good ${input}", dsl.Options{}).expect("day", "hello", 0)

	strict := newLabeller(t, "into: intent; else: other; min_score: 1", dsl.Options{})
	strict.expect("I lost my card", "other", 0)
	strict.expect("my card is LOST!", "lost", 0)
}

func TestClassifyEachItem(t *testing.T) {
	l := newLabeller(t, `into: intents; else: other; for_each: split(input, ","); text: ${item}`, dsl.Options{})
	if got := fmt.Sprint(l.send("lost my card,what now,good morning all").State["intents"]); got != "[lost other hello]" {
		t.Error(got)
	}
}

func TestClassifyAsksTheModelOnlyInDoubt(t *testing.T) {
	l := newLabeller(t, "into: intent; else: other; model: chat", dsl.Options{}, "late", "unheard of", "other")
	l.expect("Good morning!", "hello", 0)
	l.expect("I lost my card", "lost", 0)
	l.expect("my card", "late", 1)
	l.expect("Is the shop open late on Sundays?", "other", 3)

	request := l.server.Requests()[1]
	for _, want := range []string{"What the customer wants.", "examples:\n" + `- late: ["My card is late"]` + "\n- lost:", "none of these fits, the label is other"} {
		if system := request.Messages[0].Content; !strings.Contains(system, want) || strings.Contains(system, "Sundays") {
			t.Errorf("want %q, and not the message, in:\n%s", want, system)
		}
	}
	if !strings.Contains(request.Last().Content, "Sundays") || !strings.Contains(string(request.Schema), `["late","lost","hello","other"]`) {
		t.Errorf("%s", request.Body)
	}
}

func TestClassifyByMeaning(t *testing.T) {
	const options = "into: intent; else: other; embedding: embed; cache: 1h"
	l := newLabeller(t, options, dsl.Options{})
	l.expect("good morning", "hello", 0)
	l.expect("Howdy", "hello", 2) // the message, and the examples
	l.expect("What now?", "other", 3)
	l.expect("Howdy", "hello", 3)
	newLabeller(t, options, dsl.Options{Offline: true}).expect("Howdy", "other", 0)
}

func TestResumingClassifyDoesNotEmbedAgain(t *testing.T) {
	l := newLabeller(t, "into: intent; embedding: embed; model: chat", dsl.Options{}, "", "lost")
	if result := l.send("my card"); result.Status != engine.Failed {
		t.Fatal(result.Status)
	}
	result, err := l.runner.Resume(t.Context(), engine.Target{Thread: "t"}, nil, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	requests := l.server.Requests()
	if result.State["intent"] != "lost" || len(requests) != 4 || string(requests[2].Body) != string(requests[3].Body) {
		t.Errorf("%v after %d requests", result.State, len(requests))
	}
}
