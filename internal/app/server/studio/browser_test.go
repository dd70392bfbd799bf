package studio_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/server"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

// TestInABrowser starts the servers that the tests under browser/ drive Chromium against.
func TestInABrowser(t *testing.T) {
	if os.Getenv("GRAPHRUN_TEST_CHROMIUM") == "" {
		t.Skip("set GRAPHRUN_TEST_CHROMIUM to Chromium's path, after npm ci in internal/app/server/studio")
	}
	const key = "key-钥匙"
	model, edited := startModel(t), t.TempDir()
	t.Setenv("STUDIO_MODEL", model)
	t.Setenv("STUDIO_URL", serve(t, server.Config{Trace: true}, model, "../../../../flows", "testdata"))
	t.Setenv("STUDIO_KEY", key)
	t.Setenv("STUDIO_KEYED_URL", serve(t, server.Config{APIKey: key}, "", "../../../../flows/faq.yaml", "../../../../flows/chat.yaml"))
	must(t, os.WriteFile(filepath.Join(edited, "edited.yaml"), []byte("version: 1\n"), 0o600))
	t.Setenv("STUDIO_WATCHED_FILE", filepath.Join(edited, "edited.yaml"))
	t.Setenv("STUDIO_WATCHING_URL", serve(t, server.Config{Watch: true}, "", edited))

	_, err := os.ReadDir("browser") // so that go test knows that its result depends on them
	must(t, err)
	output, err := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", "browser/all.js").CombinedOutput()
	t.Logf("%s", output)
	must(t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, config server.Config, model string, paths ...string) string {
	settings := service.Config{DB: filepath.Join(t.TempDir(), "test.db"), Notify: func(string) {}}
	settings.Getenv = func(name string) string { return map[string]string{"MODEL": model}[name] }
	if model != "" {
		settings.Model, settings.BaseURL = "openai/mock", model+"/v1"
	}
	config.Service, config.Log, config.Limits = service.Open(settings), slog.New(slog.DiscardHandler), server.DefaultLimits()
	config.Drain = 0
	flows, err := config.Service.Operator().LoadFlows(t.Context(), paths, config.Log)
	must(t, err)
	if flow, err := flows.Find("greeting"); err == nil {
		cutShort(t, flow)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(t.Context(), listener, config) }()
	t.Cleanup(func() {
		must(t, <-ended)
		must(t, config.Service.Close())
	})
	return "http://" + listener.Addr().String()
}

// cutShort leaves a thread as a process does that ends in the middle of a run.
func cutShort(t *testing.T, flow *catalog.Flow) {
	ctx, end := context.WithCancel(t.Context())
	defer end()
	input := engine.Input{Target: engine.Target{Thread: "cut-short"}, Message: "Ann"}
	_, err := flow.Runner.Start(ctx, input, engine.Options{Observe: func(engine.Event) { end() }})
	must(t, err)
}

// startModel returns a model that stops in the middle of its answer to
// "slowly", until /go-on is requested.
func startModel(t *testing.T) string {
	mock, err := url.Parse(strings.TrimSuffix(modeltest.Start(t, answer).URL, "/v1"))
	must(t, err)
	goOn := make(chan struct{})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		switch {
		case r.URL.Path == "/go-on":
			select {
			case goOn <- struct{}{}:
			case <-r.Context().Done():
			}
		case bytes.Contains(body, []byte(`"slowly"`)):
			const chunk = `data: {"choices": [{"delta": {"content": %q}, "finish_reason": %s}]}` + "\n\n"
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprintf(w, chunk, "First half", "null")
			_ = http.NewResponseController(w).Flush()
			select {
			case <-goOn:
				_, _ = fmt.Fprintf(w, chunk+"data: [DONE]\n\n", ", second half", `"stop"`)
			case <-r.Context().Done():
			}
		default:
			httputil.NewSingleHostReverseProxy(mock).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func answer(r modeltest.Request) modeltest.Response {
	if response, isShipped := modeltest.Shipped(r); isShipped {
		return response
	}
	switch text := r.Last().Content; {
	case bytes.Contains(r.Body, []byte("mumble")):
		return modeltest.Response{Text: "I cannot say"}
	case bytes.Contains(r.Schema, []byte("category")):
		return modeltest.Response{Text: `{"category": "refund", "urgent": false, "order": "1042"}`}
	case text == "fail":
		return modeltest.Response{Status: http.StatusBadRequest, Text: "out of order"}
	default:
		return modeltest.Response{Text: "You said:\n\n" + text}
	}
}
