package model

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

func burst(tb testing.TB, c *Client, calls int) {
	tb.Helper()
	var group sync.WaitGroup
	for range calls {
		group.Go(func() {
			if _, err := c.Generate(tb.Context(), ask("hi"), func(string) {}); err != nil {
				tb.Error(err)
			}
		})
	}
	group.Wait()
}

func TestBurstsReuseTheirConnections(t *testing.T) {
	const calls, rounds = 100, 4
	var connections, arrived atomic.Int32
	server := httptest.NewUnstartedServer(sequence(func(_ http.ResponseWriter, r *http.Request) {
		round := (arrived.Add(1)-1)/calls + 1
		for arrived.Load() < round*calls && r.Context().Err() == nil { // until all are in flight
			time.Sleep(time.Millisecond)
		}
	}, openAIWire.streams("ok")))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	c := connect(t, server.URL, Config{})
	for range rounds {
		burst(t, c, calls)
	}
	if n := connections.Load(); n > 2*calls {
		t.Errorf("%d bursts of %d calls opened %d connections", rounds, calls, n)
	}
}

// The time includes a loopback server that answers at once.
func BenchmarkGenerate(b *testing.B) {
	var prompt modelapi.Prompt
	for i := range 21 {
		role := []string{value.RoleUser, value.RoleAssistant}[i%2]
		prompt.Messages = append(prompt.Messages, value.Message{Role: role, Content: strings.Repeat("word ", 40)})
	}
	for name, w := range wires {
		run := func(mode, body string, onText func(string)) {
			b.Run(name+"/"+mode, func(b *testing.B) {
				server := httptest.NewServer(sequence(func(_ http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body)
				}, whole(body)))
				defer server.Close()
				c := connect(b, server.URL, Config{Model: w.model, API: w.api})
				b.ReportAllocs()
				for b.Loop() {
					if _, err := c.Generate(b.Context(), prompt, onText); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("whole", w.whole(strings.Repeat("word ", 50), w.stop), nil)
		run("streamed", strings.Repeat("data: "+w.text("word ")+"\n\n", 50)+"data: "+w.end(w.stop)+"\n\n", func(string) {})
	}
}

func BenchmarkThousandAtOnce(b *testing.B) {
	server := modeltest.Start(b, func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: "ok", Delay: 200 * time.Millisecond}
	})
	c := connect(b, server.URL, Config{})
	b.ReportAllocs()
	for b.Loop() {
		burst(b, c, 1000)
	}
}

func BenchmarkNew(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := New(Config{Model: "openai/m", APIKey: "a-key"}); err != nil {
			b.Fatal(err)
		}
	}
}
