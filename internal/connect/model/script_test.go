package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

// A script is a server that plays its steps in turn, and repeats the last.
type script struct {
	*httptest.Server
	mu   sync.Mutex
	seen []seen
}

type seen struct {
	*http.Request
	body object
}

func (o object) bytes() []byte { return encode(o) }

type step = http.HandlerFunc

func play(t *testing.T, steps ...step) *script {
	t.Helper()
	s := &script{}
	s.Server = httptest.NewServer(step(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		request := seen{Request: r}
		if err := json.Unmarshal(data, &request.body); err != nil {
			t.Errorf("the request is not JSON: %s", data)
		}
		s.mu.Lock()
		next := steps[min(len(s.seen), len(steps)-1)]
		s.seen = append(s.seen, request)
		s.mu.Unlock()
		next(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *script) requests() []seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

func (s *script) last() seen {
	requests := s.requests()
	return requests[len(requests)-1]
}

// connect returns a client of the server at url, which sees no real variables.
func connect(tb testing.TB, url string, config Config) *Client {
	tb.Helper()
	config.BaseURL, config.Model = url, cmp.Or(config.Model, "openai/m")
	if config.Getenv == nil {
		config.Getenv = variables()
	}
	c, err := New(config)
	if err != nil {
		tb.Fatal(err)
	}
	c.backoff = time.Millisecond
	return c
}

func variables(pairs ...string) func(string) string {
	return func(name string) string {
		for pair := range slices.Chunk(pairs, 2) {
			if pair[0] == name {
				return pair[1]
			}
		}
		return ""
	}
}

func respond(status int, body string, header ...string) step {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func whole(body string) step { return respond(http.StatusOK, body) }

func rejection(status int, message string) step {
	return respond(status, fmt.Sprintf(`{"error":{"message":%s}}`, encode(message)))
}

func stream(events ...string) step {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, event := range events {
			_, _ = io.WriteString(w, "data: "+event+"\n\n")
			_ = http.NewResponseController(w).Flush()
		}
	}
}

func sequence(steps ...step) step {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, s := range steps {
			s(w, r)
		}
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// A wire writes answers in one API's format.
type wire struct {
	model string
	api   string
	whole func(text, reason string) string
	text  func(text string) string
	end   func(reason string) string

	stop, length, refusal string
}

var openAIWire = wire{
	model: "openai/m", stop: "stop", length: "length", refusal: "content_filter",
	whole: func(text, reason string) string {
		return fmt.Sprintf(`{"choices":[{"message":{"content":%s},"finish_reason":%q}],
			"usage":{"prompt_tokens":7,"completion_tokens":3}}`, encode(text), reason)
	},
	text: func(text string) string { return delta(`{"content":` + string(encode(text)) + `}`) },
	end: func(reason string) string {
		return fmt.Sprintf(`{"choices":[{"delta":{},"finish_reason":%q}]}`, reason) +
			"\n\ndata: " + `{"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":3}}` + "\n\ndata: [DONE]"
	},
}

var anthropicWire = wire{
	model: "anthropic/m", stop: "end_turn", length: "max_tokens", refusal: "refusal",
	whole: func(text, reason string) string {
		return fmt.Sprintf(`{"content":[{"type":"text","text":%s}],"stop_reason":%q,
			"usage":{"input_tokens":2,"cache_read_input_tokens":5,"output_tokens":3}}`, encode(text), reason)
	},
	text: func(text string) string {
		return blockDelta(0, `{"type":"text_delta","text":`+string(encode(text))+`}`)
	},
	end: func(reason string) string {
		return fmt.Sprintf(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"input_tokens":7,"output_tokens":3}}`, reason) +
			"\n\nevent: message_stop\ndata: " + `{"type":"message_stop"}`
	},
}

var responsesWire = wire{
	model: "openai/m", api: "responses", stop: "", length: "max_output_tokens", refusal: "content_filter",
	whole: func(text, reason string) string { return response(reason, outputText(text)) },
	text: func(text string) string {
		return `{"type":"response.output_text.delta","output_index":0,"delta":` + string(encode(text)) + `}`
	},
	end: func(reason string) string { return `{"type":"response.completed","response":` + response(reason) + `}` },
}

// response is a whole one of the Responses API, which is incomplete if there is a reason.
func response(reason string, output ...string) string {
	status := `"status":"completed"`
	if reason != "" {
		status = fmt.Sprintf(`"status":"incomplete","incomplete_details":{"reason":%q}`, reason)
	}
	return fmt.Sprintf(`{%s,"error":null,"output":[%s],"usage":{"input_tokens":7,"output_tokens":3}}`, status, strings.Join(output, ","))
}

func outputText(text string) string {
	return `{"type":"message","role":"assistant","content":[{"type":"output_text","text":` + string(encode(text)) + `}]}`
}

func delta(members string) string { return `{"choices":[{"delta":` + members + `}]}` }

func blockStart(index int, block string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, block)
}

func blockDelta(index int, members string) string {
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, index, members)
}

func (w wire) says(text string) step { return whole(w.whole(text, w.stop)) }

func (w wire) streams(pieces ...string) step {
	var events []string
	for _, piece := range pieces {
		events = append(events, w.text(piece))
	}
	return stream(append(events, w.end(w.stop))...)
}

func (w wire) serve(t *testing.T, steps ...step) (*Client, *script) {
	t.Helper()
	s := play(t, steps...)
	return connect(t, s.URL, Config{Model: w.model, API: w.api}), s
}

var wires = map[string]wire{"chat": openAIWire, "responses": responsesWire, "messages": anthropicWire}

func onEachWire(t *testing.T, test func(*testing.T, wire)) {
	t.Helper()
	for name, w := range wires {
		t.Run(name, func(t *testing.T) { test(t, w) })
	}
}

func ask(text string) modelapi.Prompt {
	return modelapi.Prompt{Messages: []value.Message{{Role: value.RoleUser, Content: text}}}
}

// generateStreamed streams a reply, and returns the pieces shown, joined by "|".
func generateStreamed(t *testing.T, m modelapi.Model, prompt modelapi.Prompt) (reply modelapi.Reply, shown string, err error) {
	t.Helper()
	var pieces []string
	reply, err = m.Generate(t.Context(), prompt, func(text string) { pieces = append(pieces, text) })
	return reply, strings.Join(pieces, "|"), err
}

func generate(t *testing.T, m modelapi.Model, prompt modelapi.Prompt) modelapi.Reply {
	t.Helper()
	reply, err := m.Generate(t.Context(), prompt, nil)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("error %q, want one with %q", fmt.Sprint(err), phrase)
		}
	}
}

func kindOf(err error) string {
	var kinded interface{ ErrorKind() string }
	if !errors.As(err, &kinded) {
		return ""
	}
	return kinded.ErrorKind()
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantJSON(t *testing.T, got []byte, want string) {
	t.Helper()
	gotValue, gotErr := value.ParseJSON(string(got))
	wantValue, wantErr := value.ParseJSON(want)
	if err := errors.Join(gotErr, wantErr); err != nil {
		t.Fatalf("%v in %s", err, got)
	}
	wantEqual(t, gotValue, wantValue)
}
