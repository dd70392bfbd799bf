package nodes_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// A shortener is a flow of one node that works on a conversation, and the model behind it.
type shortener struct {
	*testing.T
	runner  *engine.Runner
	replies []string // "" is an empty reply, and after the last the model fails
	prompts []string
}

func shortenerSource(node string) dsl.Source {
	const flow = "version: 1\nstate: {messages: messages, summary: string}\nnodes:\n  it: {%s}\nedges:\n  - {from: START, to: it}\n"
	return dsl.Source{Path: "it.yaml", Data: fmt.Appendf(nil, flow, node)}
}

var shortenerOptions = dsl.Options{Model: "openai/mock", Getenv: func(string) string { return "" }}

func newShortener(t *testing.T, node string, replies ...string) *shortener {
	flow, err := dsl.Compile(shortenerSource(node), shortenerOptions)
	if err != nil {
		t.Fatal(err)
	}
	return &shortener{T: t, runner: engine.NewRunner(flow.Graph, store.InMemory()), replies: replies}
}

func (s *shortener) model(_ context.Context, call engine.Call) (engine.Response, error) {
	s.prompts = append(s.prompts, value.Text(call.Body.(map[string]any)["messages"]))
	if len(s.replies) == 0 {
		return engine.Response{}, errors.New("the model is down")
	}
	reply := value.Message{Role: value.RoleAssistant, Content: s.replies[0]}
	s.replies = s.replies[1:]
	return engine.Response{Value: []value.Message{reply}}, nil
}

// add runs the flow with more messages, by the user and the assistant in turn.
// It returns the status, the summary and the messages that are left.
func (s *shortener) add(texts ...string) string {
	var messages []value.Message
	for i, text := range texts {
		messages = append(messages, value.Message{Role: []string{value.RoleUser, value.RoleAssistant}[i%2], Content: text})
	}
	input := engine.Input{Target: engine.Target{Thread: "t"}, Edits: engine.Edits{Writes: map[string]any{"messages": messages}}}
	result, err := s.runner.Start(s.Context(), input, engine.Options{Around: func(engine.Caller) engine.Caller { return s.model }})
	if err != nil {
		s.Fatal(err)
	}
	var left []string
	for _, m := range result.State["messages"].([]value.Message) {
		left = append(left, m.Content)
	}
	return fmt.Sprintf("%s %q %v", result.Status, result.State["summary"], left)
}

func (s *shortener) expect(got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("got %s, want %s", got, want)
	}
}

func (s *shortener) expectPrompt(i int, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(s.prompts[i], part) {
			s.Errorf("prompt %d lacks %q:\n%s", i, part, s.prompts[i])
		}
	}
}

func TestTheSummaryRolls(t *testing.T) {
	s := newShortener(t, "type: summarize, keep: 2, instructions: Mind the orders.", " first\n", "second")
	s.expect(s.add("u1", "a1"), `done "" [u1 a1]`)
	s.expect(s.add("u2", "a2"), `done "first" [u2 a2]`)
	s.expect(s.add("u3", "a3"), `done "second" [u3 a3]`)
	s.expectPrompt(0, "Mind the orders.", "<messages>\nuser: u1\nassistant: a1\n</messages>")
	s.expectPrompt(1, "<summary_so_far>\nfirst\n", "<messages>\nuser: u2\nassistant: a2\n</messages>")
}

func TestEachPartOfABacklogSeesTheSummaryOfThoseBefore(t *testing.T) {
	long := strings.Repeat("one more word ", 25)
	s := newShortener(t, "type: summarize, keep: 0, part_tokens: 100", "first", "second")
	s.expect(s.add(long, long), `done "second" []`)
	s.expectPrompt(1, "<summary_so_far>\nfirst\n", "<messages>\nassistant: one")
}

func TestNothingIsRemovedWithoutASummary(t *testing.T) {
	long := strings.Repeat("one more word ", 25)
	for _, replies := range [][]string{nil, {" \n"}, {"first"}, {"first", ""}} {
		s := newShortener(t, "type: summarize, keep: 0, part_tokens: 100", replies...)
		s.expect(s.add(long, long), fmt.Sprintf(`failed "" [%s %[1]s]`, long))
	}
}

func TestTrimChangesTheState(t *testing.T) {
	for options, want := range map[string]string{
		"max_messages: 2":  "[a1 你好]",
		"max_chars: 3":     "[你好]",
		"max_tokens: 1000": "[u1 a1 你好]",
		`max_messages: "${1 + 1}", start_on: human`:            "[你好]",
		"max_messages: 3, strategy: first, end_on: [ai, tool]": "[u1 a1]",
		"max_messages: 1, prefer: cited":                       "[你好]",
	} {
		s := newShortener(t, "type: trim, "+options)
		s.expect(s.add("u1", "a1", "你好"), `done "" `+want)
	}
}

func TestTrimInAnLLMShortensOnlyWhatIsSent(t *testing.T) {
	s := newShortener(t, "type: llm, system: Be brief., trim: {max_messages: 2, start_on: user}", "a2")
	s.expect(s.add("u1", "a1", "u2"), `done "" [u1 a1 u2 a2]`)
	s.expect(s.prompts[0], "system: Be brief.\nuser: u2")
}

func TestMistakesInTrimsOptionsAreFound(t *testing.T) {
	for node, code := range map[string]string{
		"type: trim":                                                "missing-option",
		"type: llm, trim: {strategy: last}":                         "missing-option",
		"type: trim, max_chars: 1, max_tokens: 1":                   "conflicting-options",
		"type: trim, max_chars: 1, strategy: first, start_on: user": "conflicting-options",
		"type: trim, max_chars: -1":                                 "invalid-value",
		"type: trim, max_chars: 1, end_on: bot":                     "enum-value",
	} {
		findings := dsl.Check(shortenerSource(node), shortenerOptions)
		if !slices.ContainsFunc(findings, func(d dsl.Diagnostic) bool { return d.Code == code }) {
			t.Errorf("%s: got %v, want %s", node, findings, code)
		}
	}
}
