package model

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

// marks spells a request's roles, with a capital for each message that is marked for the cache.
func marks(r modeltest.Request) string {
	letters := []byte(roles(r))
	for i, m := range r.Messages {
		if m.CacheMark {
			letters[i] -= 'a' - 'A'
		}
	}
	return string(letters)
}

func TestOnlyWhatIsSentAgainIsMarkedForTheCache(t *testing.T) {
	withContext := func(p *modelapi.Prompt, turn int) {
		p.Messages[len(p.Messages)-1] = value.Message{Role: "user", Content: fmt.Sprint("Passages ", turn)}
	}
	for name, test := range map[string]struct {
		api     api
		compose func(p *modelapi.Prompt, turn int)
		want    string
	}{
		"a conversation":       {messagesAPI, func(*modelapi.Prompt, int) {}, "SU SuaU SuauaU SuauauaU"},
		"with context":         {messagesAPI, withContext, "Su SuAu SuauAu SuauauAu"},
		"with context, OpenAI": {responsesAPI, withContext, "Su SUau SUaUau SuaUaUau"},
		"with context and tools": {messagesAPI, func(p *modelapi.Prompt, turn int) {
			withContext(p, turn)
			*p = withTools(*p, "f")
		}, "SU SuAU SuauAU SuauauAU"},
		"trimmed on every turn": {messagesAPI, func(p *modelapi.Prompt, _ int) {
			p.Messages = append(p.Messages[:1], p.Messages[max(1, len(p.Messages)-3):]...)
		}, "SU SuaU SuaU Suau"},
		"a changing system text": {messagesAPI, func(p *modelapi.Prompt, turn int) {
			p.Messages[0].Content = fmt.Sprint("Passages ", turn)
		}, "SU SuaU Suauau suauauau"},
		"no conversation": {messagesAPI, func(p *modelapi.Prompt, turn int) {
			p.Messages = append(p.Messages[:1], ask(fmt.Sprint("Ticket ", turn)).Messages...)
		}, "Su Su Su Su"},
	} {
		t.Run(name, func(t *testing.T) {
			server := modeltest.Start(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: "ok"} })
			c := connect(t, server.URL, Config{Model: "anthropic/m"})
			c.dialect.Store(&dialect{api: test.api, cacheMarks: true})
			history, got := []value.Message{{Role: "system", Content: "Be brief."}}, []string{}
			for turn := range 4 {
				history = append(history, value.Message{ID: "id", Role: "user", Content: fmt.Sprint("Question ", turn)})
				prompt := modelapi.Prompt{Messages: append([]value.Message{}, history...)}
				test.compose(&prompt, turn)
				history = append(history, generate(t, c, prompt).Message)
				got = append(got, marks(server.Requests()[turn]))
			}
			wantEqual(t, strings.Join(got, " "), test.want)
		})
	}
}

func TestCachedTokensAreCountedAndPriced(t *testing.T) {
	const chat = `{"choices":[{"message":{"content":"ok"}}],"usage":{"prompt_tokens":1000,"completion_tokens":10,`
	for name, test := range map[string]struct {
		wire   wire
		answer string
		cost   float64
	}{
		"chat":        {openAIWire, chat + `"prompt_tokens_details":{"cached_tokens":600}}}`, 400*2 + 600*0.5 + 10*10},
		"DeepSeek":    {openAIWire, chat + `"prompt_cache_hit_tokens":600}}`, 400*2 + 600*0.5 + 10*10},
		"odd numbers": {openAIWire, chat + `"prompt_tokens_details":{"cached_tokens":600.0},"total_tokens":"1010"}}`, 400*2 + 600*0.5 + 10*10},
		"responses": {responsesWire, `{"status":"completed","output":[` + outputText("ok") + `],"usage":{"input_tokens":1000,"output_tokens":10,
			"input_tokens_details":{"cached_tokens":600,"cache_write_tokens":100}}}`, 300*2 + 100*2.5 + 600*0.5 + 10*10},
		"messages": {anthropicWire, `{"content":[{"type":"text","text":"ok"}],"usage":{"input_tokens":300,"output_tokens":10,
			"cache_read_input_tokens":600,"cache_creation_input_tokens":100}}`, 300*2 + 100*2.5 + 600*0.5 + 10*10},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := test.wire.serve(t, whole(test.answer))
			response, err := builtInOf(c).GenerateContent(t.Context(), nil)
			if err != nil {
				t.Fatal(err)
			}
			u := (&Price{Input: 2, Cached: 0.5, Output: 10}).chatUsage(countTokens(ask("hi"), nil, response))
			wantEqual(t, []any{u.InputTokens, u.CachedTokens, u.OutputTokens, math.Round(u.Cost * 1e6)}, []any{1000, 600, 10, test.cost})
		})
	}
}

func TestAReplyWithoutUsageIsNotFree(t *testing.T) {
	c, _ := openAIWire.serve(t, whole(`{"choices":[{"message":{"content":"Paris is the capital."}}]}`))
	if reply := generate(t, c, ask("What is the capital of France?")); reply.InputTokens < 6 || reply.OutputTokens < 4 {
		t.Errorf("it counted %+v", reply)
	}
}

func TestAReplyThatBreaksOffWhileThinkingIsNotFree(t *testing.T) {
	for paid, answer := range map[bool]step{true: stream(delta(`{"reasoning_content":"Hm"}`)), false: stream(`{"error":{"message":"Busy"}}`)} {
		c, _ := openAIWire.serve(t, answer)
		response, err := builtInOf(c).GenerateContent(t.Context(), nil)
		wantEqual(t, []bool{response != nil, err != nil}, []bool{paid, true})
	}
}
