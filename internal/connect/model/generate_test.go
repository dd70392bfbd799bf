package model

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

func TestAReplyHasItsTextAndUsage(t *testing.T) {
	long := strings.Repeat("长", 100_000)
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		for name, test := range map[string]struct {
			answer step
			shown  string
		}{
			"streamed":                {w.streams("Hel", "lo 世界"), "Hel|lo 世界"},
			"whole, though we stream": {w.says("Hello"), "Hello"},
			"a line over 64 KB":       {w.streams(long), long},
			"comments, CRLF and BOM": {
				whole("\ufeff: wait\r\n\r\ndata:" + w.text("Hi") + "\r\n\r\ndata: " + w.end(w.stop)), "Hi",
			},
			"left open after its end": {sequence(w.streams("Hi"), hang), "Hi"},
			"broken UTF-8":            {stream(strings.Replace(w.text("a#b"), "#", "\xff", 1), w.end(w.stop)), "a\ufffdb"},
		} {
			t.Run(name, func(t *testing.T) {
				c, _ := w.serve(t, test.answer)
				reply, shown, err := generateStreamed(t, c, ask("hi"))
				if err != nil || shown != test.shown {
					t.Fatalf("showed %.40q, error %v", shown, err)
				}
				wantEqual(t, reply, modelapi.Reply{
					Model: w.model, InputTokens: 7, OutputTokens: 3,
					Message: value.Message{Role: value.RoleAssistant, Content: strings.ReplaceAll(shown, "|", "")},
				})
			})
		}
	})
}

func TestOneEndMarkIsEnough(t *testing.T) {
	for _, end := range []string{"[DONE]", `{"choices":[{"delta":{},"finish_reason":"stop"}]}`} {
		c, _ := openAIWire.serve(t, sequence(stream(openAIWire.text("Hi"), end), drop))
		if reply, _, err := generateStreamed(t, c, ask("hi")); err != nil || reply.Message.Content != "Hi" {
			t.Errorf("ending with %s: %q, %v", end, reply.Message.Content, err)
		}
	}
}

func TestAFaultNeverPassesAsAnAnswer(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		start := stream(w.text("Half"))
		for name, test := range map[string]struct {
			answer step
			want   string
		}{
			"ends early":         {start, "cut off before its end"},
			"connection drops":   {sequence(start, drop), "cut off before its end"},
			"ends inside a line": {whole("data: " + w.text("Half") + "\n\ndata: " + w.text("more")[:20]), "cut off before its end"},
			"error event":        {stream(w.text("Half"), `{"type":"error","error":{"message":"Overloaded"}}`), "Overloaded"},
			"named error event": {
				stream(w.text("Half"), `{"message":"Lost"}`+"\nevent: error", w.end(w.stop)), "Lost",
			},
			"garbage event":     {stream(w.text("Half"), "<html>", w.end(w.stop)), "not in this API's format"},
			"length, streamed":  {stream(w.text("Half"), w.end(w.length)), "length limit"},
			"length, whole":     {whole(w.whole("Half", w.length)), "max_tokens"},
			"refused":           {whole(w.whole("", w.refusal)), "refused"},
			"empty":             {w.says(""), "empty"},
			"blank":             {w.streams(" ", "\n"), "empty"},
			"only reasoning":    {w.streams("<think>hm"), "empty"},
			"a web page":        {whole("<html>Sign in</html>"), "Sign in"},
			"other JSON":        {whole(`{"status":"ok"}`), "not in this API's format"},
			"an error with 200": {whole(`{"error":{"type":"invalid_request_error","message":"Bad tool"}}`), "Bad tool"},
		} {
			t.Run(name, func(t *testing.T) {
				c, s := w.serve(t, test.answer)
				reply, _, err := generateStreamed(t, c, ask("hi"))
				wantError(t, err, "model "+w.model+": ", test.want)
				wantEqual(t, reply, modelapi.Reply{})
				wantEqual(t, kindOf(err), "model")
				wantEqual(t, len(s.requests()), 1)
			})
		}
	})
}

func TestErrorChunksAreRecognised(t *testing.T) {
	c, _ := openAIWire.serve(t,
		stream(`{"error":"","choices":[{"delta":{"content":"Half"}}]}`, `{"object":"error","message":"Engine died"}`, "[DONE]"))
	_, shown, err := generateStreamed(t, c, ask("hi"))
	wantEqual(t, shown, "Half")
	wantError(t, err, "reported an error: Engine died")
}

func TestARefusalIsQuoted(t *testing.T) {
	for _, answer := range []step{
		whole(`{"choices":[{"message":{"content":null,"refusal":"I cannot help."},"finish_reason":"stop"}]}`),
		stream(delta(`{"refusal":"I cannot "}`), delta(`{"refusal":"help."}`), "[DONE]"),
	} {
		c, _ := openAIWire.serve(t, answer)
		_, _, err := generateStreamed(t, c, ask("hi"))
		wantError(t, err, "refused to answer: I cannot help.")
	}
}

func TestAnEndlessAnswerIsBounded(t *testing.T) {
	c, _ := openAIWire.serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for chunk := strings.Repeat("x", 1<<20); ; {
			if _, err := io.WriteString(w, chunk); err != nil {
				return
			}
		}
	})
	_, err := c.Generate(t.Context(), ask("hi"), nil)
	wantError(t, err, "larger than 64 MiB")
}

// The server sends nothing more until the first token has arrived.
func TestTheFirstTokenIsNotBuffered(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		received := make(chan string, 2)
		c, _ := w.serve(t, sequence(stream(w.text("A")), func(_ http.ResponseWriter, r *http.Request) {
			select {
			case <-received:
			case <-r.Context().Done():
			}
		}, w.streams("B")))
		c.timeout = 10 * time.Second
		reply, err := c.Generate(t.Context(), ask("hi"), func(text string) { received <- text })
		if err != nil || reply.Message.Content != "AB" {
			t.Errorf("got %q, %v", reply.Message.Content, err)
		}
	})
}

func TestSilenceTimesOut(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		for _, answer := range []step{hang, sequence(stream(w.text("Half")), hang)} {
			c, _ := w.serve(t, answer)
			c.timeout = 50 * time.Millisecond
			_, _, err := generateStreamed(t, c, ask("hi"))
			wantError(t, err, "timed out", "50ms")
			wantEqual(t, kindOf(err), "timeout")
		}
	})
}

func TestAnActiveStreamOutlastsTheTimeout(t *testing.T) {
	t.Parallel()
	c, _ := openAIWire.serve(t, sequence(func(w http.ResponseWriter, r *http.Request) {
		for range 30 {
			stream(delta(`{"reasoning_content":"hm"}`))(w, r)
			time.Sleep(50 * time.Millisecond)
		}
	}, openAIWire.streams("Done")))
	c.timeout = time.Second
	if _, shown, err := generateStreamed(t, c, ask("hi")); err != nil || shown != "Done" {
		t.Errorf("showed %q, error %v", shown, err)
	}
}

func TestEmptyEventsDoNotOutlastTheTimeout(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		c, _ := w.serve(t, sequence(func(out http.ResponseWriter, r *http.Request) {
			for i := 0; i < 2000 && r.Context().Err() == nil; i++ {
				stream(w.text(""), delta(`{"role":"assistant","tool_calls":[]}`), `{"type":"ping"}`)(out, r)
				time.Sleep(5 * time.Millisecond)
			}
		}))
		c.timeout, c.retries = 100*time.Millisecond, 0
		if _, _, err := generateStreamed(t, c, ask("hi")); kindOf(err) != "timeout" {
			t.Errorf("got %v, want a timeout", err)
		}
	})
}

func TestTheCallersContextEndsAStream(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		c, _ := w.serve(t, sequence(stream(w.text("Half")), hang))
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := c.Generate(ctx, ask("hi"), func(string) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %v", err)
		}
		ctx, cancel = context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := c.Generate(ctx, ask("hi"), func(string) {})
		if !errors.Is(err, context.DeadlineExceeded) || kindOf(err) != "timeout" {
			t.Errorf("past the deadline: %v", err)
		}
	})
}

func TestOnlyTheOptionsThatWereSetAreSent(t *testing.T) {
	const (
		chat      = `{"model":"m","messages":[{"role":"user","content":"hi"}]`
		responses = `{"model":"m","input":[{"type":"message","role":"user","content":"hi"}],"store":false,"include":["reasoning.encrypted_content"]`
		anthropic = `{"model":"m","messages":[{"role":"user","content":[{"type":"text","text":"hi"}]}]`
	)
	tuned, withTool := ask("hi"), ask("hi")
	tuned.Temperature, tuned.MaxTokens = new(0.0), 50
	withTool.Tools = []modelapi.ToolSpec{{Name: "f"}}
	extra := map[string]any{"top_p": 0.5, "reasoning_effort": "low", "temperature": 1, "tool_choice": "auto"}
	for name, test := range map[string]struct {
		wire   wire
		prompt modelapi.Prompt
		extra  map[string]any
		want   string
	}{
		"none":             {openAIWire, ask("hi"), nil, chat + `}`},
		"zero temperature": {openAIWire, tuned, nil, chat + `,"temperature":0,"max_tokens":50}`},
		"extra":            {openAIWire, ask("hi"), extra, chat + `,"top_p":0.5,"reasoning_effort":"low","temperature":1}`},
		"the node wins": {
			openAIWire, tuned, map[string]any{"temperature": 1, "max_completion_tokens": 9},
			chat + `,"temperature":0,"max_completion_tokens":50}`,
		},
		"responses, none":  {responsesWire, ask("hi"), nil, responses + `}`},
		"responses, tuned": {responsesWire, tuned, nil, responses + `,"temperature":0,"max_output_tokens":50}`},
		"responses, with extra for chat": {
			responsesWire, ask("hi"), map[string]any{"reasoning_effort": "low", "verbosity": "low", "max_completion_tokens": 99},
			responses + `,"reasoning":{"effort":"low"},"text":{"verbosity":"low"},"max_output_tokens":99}`,
		},
		"responses, a tool": {
			responsesWire, withTool, nil,
			responses + `,"tools":[{"type":"function","name":"f","strict":false,"parameters":{"type":"object","properties":{}}}]}`,
		},
		"anthropic, none":  {anthropicWire, ask("hi"), nil, anthropic + `,"max_tokens":32000}`},
		"anthropic, tuned": {anthropicWire, tuned, nil, anthropic + `,"temperature":0,"max_tokens":50}`},
		"anthropic, thinking": {
			anthropicWire, ask("hi"), map[string]any{"thinking": map[string]any{"budget_tokens": 10000}},
			anthropic + `,"thinking":{"budget_tokens":10000},"max_tokens":42000}`,
		},
		"anthropic, tool choice": {
			anthropicWire, withTool, map[string]any{"tool_choice": map[string]any{"type": "any"}, "cache_control": map[string]any{}},
			anthropic + `,"max_tokens":32000,"cache_control":{},"tool_choice":{"type":"any"},
				"tools":[{"name":"f","input_schema":{"type":"object","properties":{}}}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := play(t, test.wire.says("ok"))
			generate(t, connect(t, s.URL, Config{Model: test.wire.model, API: test.wire.api, Extra: test.extra}), test.prompt)
			wantJSON(t, s.last().body.bytes(), test.want)
		})
	}
}

func TestAReasoningModelKeepsItsSystemMessage(t *testing.T) {
	s := play(t, openAIWire.says("ok"))
	prompt := modelapi.Prompt{Messages: []value.Message{{Role: value.RoleSystem, Content: "Be brief."}}}
	generate(t, connect(t, s.URL, Config{Model: "openai/o3"}), prompt)
	wantJSON(t, s.last().body.bytes(), `{"model":"o3","messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Begin."}]}`)
}

func TestRejectedMembersAreReplacedForGood(t *testing.T) {
	c, s := openAIWire.serve(t,
		rejection(422, "Extra inputs are not permitted: stream_options"),
		rejection(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
		openAIWire.streams("ok"))
	prompt := ask("hi")
	prompt.MaxTokens = 5
	for range 2 {
		if _, _, err := generateStreamed(t, c, prompt); err != nil {
			t.Fatal(err)
		}
		wantJSON(t, s.last().body.bytes(),
			`{"model":"m","messages":[{"role":"user","content":"hi"}],"stream":true,"max_completion_tokens":5}`)
	}
	wantEqual(t, len(s.requests()), 4)
	wantJSON(t, s.requests()[0].body["stream_options"], `{"include_usage":true}`)
}
