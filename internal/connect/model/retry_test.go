package model

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTransientFaultsShareOneBudget(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		faults := []step{rejection(408, "too slow"), drop, stream(w.text("<think>unseen")), rejection(529, "busy")}
		c, _ := w.serve(t, append(faults[1:], w.streams("ok"))...)
		if _, shown, err := generateStreamed(t, c, ask("hi")); err != nil || shown != "ok" {
			t.Errorf("after three faults: showed %q, error %v", shown, err)
		}
		c, s := w.serve(t, append(faults, w.streams("ok"))...)
		_, _, err := generateStreamed(t, c, ask("hi"))
		wantError(t, err, "529 (tried 4 times): busy")
		wantEqual(t, len(s.requests()), 4)
	})
}

func TestPermanentFaultsAreNamedAtOnce(t *testing.T) {
	const trim = "shorten it with trim"
	for name, test := range map[string]struct {
		answer step
		want   string
	}{
		"bad request":         {rejection(400, "Unknown parameter"), "400 Bad Request: Unknown parameter"},
		"bad key":             {rejection(401, "No key."), "No key; set api_key"},
		"unknown model":       {respond(404, `{"error":"model not found"}`), "model not found; check the model's name"},
		"no credit":           {respond(429, `{"error":{"message":"Pay up","code":"insufficient_quota"}}`), "Pay up"},
		"a day's quota":       {respond(429, `[{"error":{"message":"Quota","details":[{"quotaId":"RequestsPerDayPerProject"}]}}]`), "Quota"},
		"over a minute's":     {rejection(429, "Request too large for m on tokens per min (TPM)"), trim},
		"a long wait":         {respond(429, "later", "Retry-After", "3600"), "wait of 1h0m0s"},
		"in a list":           {respond(400, `[{"error":{"code":400,"message":"Bad field"}}]`), "Request: Bad field"},
		"a detail":            {respond(422, `{"detail":"No such\n\u001b thing"}`), "Entity: No such thing"},
		"a long page":         {respond(403, strings.Repeat("页", 5000)), "页…"},
		"overflow, by code":   {respond(400, `{"error":{"message":"Too long","code":"context_length_exceeded"}}`), trim},
		"overflow, Anthropic": {rejection(400, "prompt is too long: 210000 tokens > 200000 maximum"), trim},
		"overflow, as a 500":  {rejection(500, "the request exceeds the available context size"), trim},
	} {
		t.Run(name, func(t *testing.T) {
			onEachWire(t, func(t *testing.T, w wire) {
				t.Helper()
				c, s := w.serve(t, test.answer)
				_, err := c.Generate(t.Context(), ask("hi"), nil)
				wantError(t, err, w.model, test.want)
				wantEqual(t, len(s.requests()), 1)
			})
		})
	}
}

func TestAClosedServerIsNamed(t *testing.T) {
	c, s := openAIWire.serve(t, drop)
	s.Close()
	_, err := c.Generate(t.Context(), ask("hi"), nil)
	wantError(t, err, "model openai/m: cannot reach "+s.Listener.Addr().String()+": ")
}

func TestAServerOfTheWrongProtocolIsNotRetried(t *testing.T) {
	tlsServer := func(config *tls.Config) string {
		s := httptest.NewUnstartedServer(openAIWire.says("ok"))
		s.TLS, s.Config.ErrorLog = config, log.New(io.Discard, "", 0)
		s.StartTLS()
		t.Cleanup(s.Close)
		return s.URL
	}
	notHTTP := play(t, func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, "nonsense\r\n\r\n")
			_ = conn.Close()
		}
	})
	for want, url := range map[string]string{
		"certificate":      tlsServer(nil),
		"protocol version": tlsServer(&tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS10}),
		"HTTPS client":     strings.Replace(play(t, openAIWire.says("ok")).URL, "http:", "https:", 1),
		"malformed HTTP":   notHTTP.URL,
	} {
		_, err := connect(t, url, Config{}).Generate(t.Context(), ask("hi"), nil)
		wantError(t, err, " failed: ", want) // a retry would put "(tried 4 times)" before the colon
	}
}

func TestRetriesCanBeTurnedOff(t *testing.T) {
	s := play(t, rejection(503, "busy"))
	_, err := connect(t, s.URL, Config{Retries: new(0)}).Generate(t.Context(), ask("hi"), nil)
	wantError(t, err, "503")
	wantEqual(t, len(s.requests()), 1)
}

// The clock is simulated.
func TestWaitsGrowAndObeyRetryAfter(t *testing.T) {
	const second = time.Second
	for name, test := range map[string]struct {
		header      http.Header
		body        string
		least, most time.Duration
	}{
		"backoff":      {nil, "", 1750 * time.Millisecond, 7 * second},
		"seconds":      {http.Header{"Retry-After": {"10"}}, "", 30 * second, 32 * second},
		"milliseconds": {http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"20"}}, "", 60 * time.Millisecond, second / 8},
		"a date":       {http.Header{"Retry-After": {"Sat, 01 Jan 2000 00:00:20 GMT"}}, "", 20 * second, 21 * second},
		"Gemini's":     {nil, `[{"error":{"details":[{"@type":"Help"},{"retryDelay":"17s"}]}}]`, 51 * second, 53 * second},
		"nonsense":     {http.Header{"Retry-After": {"NaN"}}, "", second, 7 * second},
	} {
		for _, status := range []int{http.StatusTooManyRequests, http.StatusConflict} {
			t.Run(fmt.Sprint(name, "/", status), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					start := time.Now()
					err := offline(t, Config{}).retry(t.Context(), func() error {
						return statusFailure(&http.Response{StatusCode: status, Header: test.header}, []byte(test.body))
					})
					if waited := time.Since(start); err == nil || waited < test.least || waited > test.most {
						t.Errorf("waited %s, error %v", waited, err)
					}
				})
			})
		}
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := offline(t, Config{})
	c.backoff = time.Hour
	if err := c.retry(ctx, func() error { cancel(); return cutOff() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFallback(t *testing.T) {
	down := rejection(400, "down")
	for name, test := range map[string]struct {
		first, second    step
		shown, by, error string
	}{
		"is not asked in vain":     {first: openAIWire.streams("one"), shown: "one", by: "openai/m"},
		"answers":                  {first: down, second: anthropicWire.streams("two"), shown: "two", by: "anthropic/m"},
		"does not follow a token":  {first: stream(openAIWire.text("half")), shown: "half", error: "cut off"},
		"fails, and both are told": {first: down, second: rejection(400, "too"), error: "down; then its fallback, model anthropic/m"},
	} {
		t.Run(name, func(t *testing.T) {
			first, _ := openAIWire.serve(t, test.first)
			second, s := anthropicWire.serve(t, test.second)
			reply, shown, err := generateStreamed(t, WithFallback(first, second), ask("hi"))
			if test.error != "" {
				wantError(t, err, test.error)
			}
			wantEqual(t, []string{shown, reply.Model}, []string{test.shown, test.by})
			wantEqual(t, len(s.requests()) == 0, test.second == nil)
		})
	}
}

func TestFallbackDoesNotFollowCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	first, _ := openAIWire.serve(t, sequence(func(http.ResponseWriter, *http.Request) { cancel() }, hang))
	second, _ := anthropicWire.serve(t, anthropicWire.says("two"))
	_, err := WithFallback(first, second).Generate(ctx, ask("hi"), nil)
	if !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "fallback") {
		t.Errorf("got %v", err)
	}
}
