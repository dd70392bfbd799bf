package model

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/engine/value"
)

const ollamaEnd = `{"message":{"content":""},"done":true,"done_reason":"stop","prompt_eval_count":7,"eval_count":3}` + "\n"

var ollamaSaysOK = whole(`{"message":{"content":"ok"}}` + "\n" + ollamaEnd)

func contextSizes(s *script) (sizes []int64) {
	for _, request := range s.requests() {
		sizes = append(sizes, gjson.GetBytes(request.body["options"], "num_ctx").Int())
	}
	return sizes
}

func TestOllamaRunsARoundOfTools(t *testing.T) {
	s := play(t, whole(`{"message":{"thinking":"Hm, "}}`+"\n"+`{"message":{"thinking":"so","content":"Looking."}}`+"\n"+
		`{"message":{"tool_calls":[{"id":"a","function":{"name":"f","arguments":{"city":"北京"}}}]}}`+"\n"+ollamaEnd), ollamaSaysOK)
	c := connect(t, s.URL, Config{Model: "ollama/m", Extra: map[string]any{"top_p": 0.5, "reasoning_effort": "none", "stop": "END"}})
	prompt := withTools(ask("hi"), "f")
	prompt.Temperature, prompt.MaxTokens = new(0.0), 50
	reply, shown, err := generateStreamed(t, c, prompt)
	wantEqual(t, []any{shown, reply.InputTokens, reply.OutputTokens, err}, []any{"Looking.", 7, 3, nil})

	prompt.Messages = append(prompt.Messages, reply.Message, value.Message{Role: "tool", ToolCallID: "a", Content: "sun"})
	generate(t, c, prompt)
	wantEqual(t, s.last().URL.Path, "/api/chat")
	wantJSON(t, s.last().body.bytes(), `{"model":"m","stream":true,"truncate":false,"shift":false,"think":false,
		"options":{"temperature":0,"num_predict":50,"top_p":0.5,"stop":["END"]},
		"tools":[{"type":"function","function":{"name":"f","parameters":{"type":"object","properties":{}}}}],
		"messages":[{"role":"user","content":"hi"},
			{"role":"assistant","content":"Looking.","thinking":"Hm, so","tool_calls":[{"id":"a","function":{"name":"f","arguments":{"city":"北京"}}}]},
			{"role":"tool","content":"sun","tool_name":"f","tool_call_id":"a"}]}`)
}

func TestOllamasContextGrowsWithTheConversationAndNeverShrinks(t *testing.T) {
	s := play(t, ollamaSaysOK)
	c := connect(t, s.URL, Config{Model: "ollama/m"})
	for _, words := range []int{100, 3000, 100, 9000} {
		generate(t, c, ask(strings.Repeat("word ", words)))
	}
	wantEqual(t, contextSizes(s), []int64{0, 8192, 8192, 16384})
}

func TestWhatDoesNotFitOllamasContextIsAnError(t *testing.T) {
	tooLong := respond(400, `{"error":"the input length exceeds the context length"}`)
	s := play(t, tooLong, ollamaSaysOK)
	generate(t, connect(t, s.URL, Config{Model: "ollama/m"}), ask("hi"))
	wantEqual(t, contextSizes(s), []int64{0, 8192})

	for _, test := range []struct {
		extra map[string]any
		want  []int64
	}{{nil, []int64{0, 8192, 16384}}, {map[string]any{"options": map[string]any{"num_ctx": 512}}, []int64{512}}} {
		s = play(t, tooLong)
		_, err := connect(t, s.URL, Config{Model: "ollama/m", Extra: test.extra}).Generate(t.Context(), ask("hi"), nil)
		wantError(t, err, "shorten it with trim")
		wantEqual(t, contextSizes(s), test.want)
	}
}

func TestOllamasFaultsAreNamed(t *testing.T) {
	const half = `{"message":{"content":"Half"}}` + "\n"
	for want, answer := range map[string]step{
		"cut off before its end":   whole(half),
		"out of memory":            whole(half + `{"error":"out of memory"}`),
		"length limit":             whole(half + strings.Replace(ollamaEnd, "stop", "length", 1)),
		"not in this API's format": whole(`{"status":"ok"}`),
		"ollama list":              respond(404, `{"error":"model 'm' not found"}`),
	} {
		_, _, err := generateStreamed(t, connect(t, play(t, answer).URL, Config{Model: "ollama/m"}), ask("hi"))
		wantError(t, err, want)
	}
}

func TestOllamaIsKnownAtAnyAddress(t *testing.T) {
	viaOpenAI := whole(`{"system_fingerprint":"fp_ollama","choices":[{"message":{"content":"ok"}}]}`)
	long := ask(strings.Repeat("word ", 5000))

	s := play(t, viaOpenAI, viaOpenAI, ollamaSaysOK)
	c := connect(t, s.URL+"/v1", Config{})
	generate(t, c, ask("hi"))
	generate(t, c, long)
	generate(t, c, long)
	wantEqual(t, paths(s), []string{"/v1/chat/completions", "/v1/chat/completions", "/api/chat", "/api/chat"})

	s = play(t, viaOpenAI, rejection(404, "Not found"), viaOpenAI)
	generate(t, connect(t, s.URL+"/v1", Config{}), long)
	wantEqual(t, paths(s), []string{"/v1/chat/completions", "/api/chat", "/v1/chat/completions"})
}
