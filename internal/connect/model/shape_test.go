package model

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

// A rule returns a provider's complaint about a request, or "".
type rule func(modeltest.Request) string

// strictProviders have these rules on top of those of their API, which the stand-in holds.
var strictProviders = []struct {
	config Config
	rules  []rule
	learns int // the refusals that a client needs to learn the rules from
}{
	{config: Config{Model: "openai/chat"}, rules: []rule{idsMatch(`^.{1,40}$`, "the id is too long")}},
	{config: Config{Model: "openai/responses", API: "responses"}},
	{config: Config{Model: "azure/m"}},
	{config: Config{Model: "anthropic/m"}},
	{config: Config{Model: "anthropic/claude"}},
	{config: Config{Model: "gemini/m"}, rules: []rule{endsWithTheUser, callsFollowTheUser}},
	{config: Config{Model: "qwen/m"}, rules: []rule{oneSystemMessage, hasAUser, onlyStreams}},
	{config: Config{Model: "deepseek/m"}, rules: []rule{hasAllReasoning}},
	{
		config: Config{Model: "openai/mistral"}, learns: 2,
		rules: []rule{endsWithTheUser, alternatesStrictly, idsMatch(`^[a-zA-Z0-9]{9}$`, "a tool call id must be a-z, A-Z, 0-9, with a length of 9")},
	},
}

func complainIf(broken bool, complaint string) string {
	if broken {
		return complaint
	}
	return ""
}

// roles spells a history with a letter for each message: s, u, a, t, and c for an assistant's calls.
func roles(r modeltest.Request) (letters string) {
	for _, m := range r.Messages {
		if len(m.ToolCalls) > 0 {
			m.Role = "calls"
		}
		letters += m.Role[:1]
	}
	return letters
}

func endsWithTheUser(r modeltest.Request) string {
	return complainIf(r.Last().Role != "user" && r.Last().Role != "tool", "ends with the model")
}

func callsFollowTheUser(r modeltest.Request) string {
	return complainIf(regexp.MustCompile(`(^|[^ut])c`).MatchString(roles(r)), "a function call turn must come right after a user turn or a response")
}

func oneSystemMessage(r modeltest.Request) string {
	return complainIf(strings.LastIndex(roles(r), "s") > 0, "the system message must be at the beginning")
}

func hasAUser(r modeltest.Request) string {
	return complainIf(!strings.Contains(roles(r), "u"), "no user query found")
}

func onlyStreams(r modeltest.Request) string {
	return complainIf(!r.Stream, "enable_thinking must be false for non-streaming calls")
}

func hasAllReasoning(r modeltest.Request) string {
	replies, reasoned := strings.Count(string(r.Body), `"role":"assistant"`), strings.Count(string(r.Body), `"reasoning_content":`)
	return complainIf(len(r.Tools) > 0 && reasoned < replies, "reasoning_content must be passed back")
}

func alternatesStrictly(r modeltest.Request) string {
	return complainIf(!regexp.MustCompile(`^s?u(ct+|au)*$`).MatchString(roles(r)), "roles must alternate")
}

func idsMatch(pattern, complaint string) rule {
	valid := regexp.MustCompile(pattern)
	return func(r modeltest.Request) string {
		return complainIf(slices.ContainsFunc(r.Messages, func(m modeltest.Message) bool { return m.Role == "tool" && !valid.MatchString(m.ToolCallID) }), complaint)
	}
}

// A randomFlow does to a conversation all that flows do, in any order.
type randomFlow struct {
	*rand.Rand
	prompt modelapi.Prompt
	texts  int
}

func (f *randomFlow) text() string {
	if f.texts++; f.IntN(8) == 0 {
		return []string{"", " \n"}[f.IntN(2)]
	}
	return fmt.Sprintf("<text %d>", f.texts)
}

func (f *randomFlow) callID() string {
	return []string{"", "a", "call_1", "functions.f:0", "工具", strings.Repeat("long", 20), fmt.Sprint("id", f.Int())}[f.IntN(7)]
}

func (f *randomFlow) edit() {
	messages := slices.Clone(f.prompt.Messages)
	at := f.IntN(len(messages) + 1)
	role := []string{value.RoleUser, value.RoleAssistant, value.RoleSystem}[f.IntN(3)]
	switch f.IntN(13) {
	case 0:
		messages = messages[at:]
	case 1:
		messages = slices.Delete(messages, at, min(at+1, len(messages)))
	case 2:
		messages = slices.Insert(messages, at, value.Message{Role: role, Content: f.text()})
	case 3:
		messages = slices.Insert(messages, at, value.Message{Role: value.RoleTool, ToolCallID: f.callID(), Content: f.text()})
	case 4:
		calls := []value.ToolCall{{ID: f.callID(), Name: "f"}, {ID: f.callID(), Name: "g"}}
		messages = slices.Insert(messages, at, value.Message{Role: value.RoleAssistant, Content: f.text(), ToolCalls: calls[:1+f.IntN(2)]})
	case 5:
		if at < len(messages) {
			messages[at].Content = f.text()
		}
	case 6:
		messages = append(messages, messages[at:]...)
	case 7:
		f.prompt.Tools = []modelapi.ToolSpec{{Name: "f"}, {Name: "g"}}[:f.IntN(3)]
	case 8:
		messages = append(messages, value.Message{Role: role, Content: f.text()})
	case 9:
		if at < len(messages) {
			name := []string{"photo.png", "bill.pdf", "scanned.pdf", "notes.txt"}[f.IntN(4)]
			messages[at].Files = slices.Concat(messages[at].Files, newFolder().files(name))
		}
	default: // as in a plain conversation
		if len(messages) > 0 {
			for _, call := range messages[len(messages)-1].ToolCalls {
				messages = append(messages, value.Message{Role: value.RoleTool, ToolCallID: call.ID, Content: f.text()})
			}
		}
		messages = append(messages, value.Message{ID: f.callID(), Role: value.RoleUser, Content: f.text()})
	}
	f.prompt.Messages = messages
}

// thinker answers with reasoning, and often with calls, unless a rule is broken.
func thinker(rules []rule) func(modeltest.Request) modeltest.Response {
	return func(r modeltest.Request) modeltest.Response {
		for _, rule := range rules {
			if complaint := rule(r); complaint != "" {
				return modeltest.Response{Status: http.StatusBadRequest, Text: complaint}
			}
		}
		n := len(r.Body)
		calls := []modeltest.ToolCall{{ID: "a", Name: "f", Args: `{"z":1,"a":"<é>"}`}, {ID: fmt.Sprint("call_", n), Name: "f", Args: `{}`}}
		response := modeltest.Response{Reasoning: fmt.Sprint("thought ", n), Text: fmt.Sprintf("<reply %d>", n), ToolCalls: calls[:min(len(r.Tools), n%3)]}
		if len(response.ToolCalls) > 0 && n%2 == 0 {
			response.Text = ""
		}
		return response
	}
}

func TestEveryProviderAcceptsAnyHistory(t *testing.T) {
	t.Parallel()
	servers, clients := make([]*modeltest.Server, len(strictProviders)), make([]*Client, len(strictProviders))
	calls := make([]int, len(strictProviders))
	for i, p := range strictProviders {
		servers[i] = modeltest.Start(t, thinker(p.rules))
		clients[i] = connect(t, servers[i].URL, p.config)
	}
	for seed := range uint64(250) {
		flow := randomFlow{Rand: rand.New(rand.NewPCG(seed, 0)), prompt: modelapi.Prompt{Tools: []modelapi.ToolSpec{{Name: "f"}}, Files: newFolder()}}
		at := flow.IntN(len(clients))
		for range 10 {
			for range flow.IntN(4) {
				flow.edit()
			}
			if flow.IntN(5) == 0 {
				at = flow.IntN(len(clients))
			}
			before := value.JSON(flow.prompt.Messages)
			reply, err := clients[at].Generate(t.Context(), flow.prompt, []func(string){nil, func(string) {}}[flow.IntN(2)])
			calls[at]++
			requests := servers[at].Requests()
			if refusals := servers[at].Refusals(); err != nil || len(refusals) > 0 || len(requests) > calls[at]+strictProviders[at].learns {
				t.Fatalf("seed %d: %s refused %s\n%v %v", seed, clients[at].name, before, err, refusals)
			}
			if lost := lostText(flow.prompt.Messages, requests[len(requests)-1]); lost != "" || value.JSON(flow.prompt.Messages) != before {
				t.Fatalf("seed %d: the request to %s lost %q of %s, or changed it", seed, clients[at].name, lost, before)
			}
			flow.prompt.Messages = append(flow.prompt.Messages, reply.Message)
		}
	}
	// A client that sent no reasoning back would pass too.
	for i, server := range servers {
		if !slices.ContainsFunc(server.Requests(), func(r modeltest.Request) bool {
			return slices.ContainsFunc(r.Messages, func(m modeltest.Message) bool { return m.Reasoning != "" })
		}) {
			t.Errorf("%s never got its reasoning back", clients[i].name)
		}
	}
}

// lostText ignores tools' results, since one without a call cannot be sent.
func lostText(history []value.Message, sent modeltest.Request) string {
	for _, m := range history {
		texts := []string{m.Content}
		for _, file := range m.Files {
			texts = append(texts, file.Name)
		}
		for _, text := range texts {
			if m.Role != value.RoleTool && !isBlank(text) &&
				!slices.ContainsFunc(sent.Messages, func(s modeltest.Message) bool { return strings.Contains(s.Content, text) }) {
				return text
			}
		}
	}
	return ""
}

func TestAValidHistoryIsSentAsItIs(t *testing.T) {
	history := []value.Message{
		{Role: "system", Content: "Be brief."},
		{ID: "1", Role: "user", Content: "Weather?"},
		{Role: "assistant", ToolCalls: []value.ToolCall{{ID: "abcdefgh9", Name: "f"}}},
		{Role: "tool", ToolCallID: "abcdefgh9", Content: "sun"},
		{Role: "assistant", Content: "Sunny."},
		{ID: "2", Role: "user", Content: "Thanks."},
	}
	for _, rules := range []historyRules{{}, {turns: alternating, ids: plainIDs}, {turns: strictlyAlternating, ids: shortIDs}} {
		wantEqual(t, rules.shape(history, nil).messages, history)
	}
}

func TestThinkingGoesBackOnlyAfterWhatItFollowed(t *testing.T) {
	server := modeltest.Start(t, thinker(nil))
	c := connect(t, server.URL, Config{Model: "anthropic/m"})
	prompt := modelapi.Prompt{Messages: []value.Message{{Role: "system", Content: "One."}}}
	var thoughts []int
	for _, system := range []string{"One.", "One.", "One.", "Two.", "Two."} {
		prompt.Messages[0].Content = system
		prompt.Messages = append(prompt.Messages, value.Message{ID: "u", Role: "user", Content: "And?"})
		prompt.Messages = append(prompt.Messages, generate(t, c, prompt).Message)
		requests := server.Requests()
		thoughts = append(thoughts, strings.Count(string(requests[len(requests)-1].Body), `"signature"`))
	}
	wantEqual(t, thoughts, []int{0, 1, 2, 0, 1})
	wantEqual(t, server.Refusals(), nil)
}
