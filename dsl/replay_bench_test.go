package dsl_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/dump"
)

var keptDatabases = flag.String("keep", "", "a folder in which BenchmarkReplay leaves its databases, and finds them again")

// BenchmarkReplay replays 10,000 turns from a file, with a changed system prompt, so that every turn differs.
func BenchmarkReplay(b *testing.B) {
	const turns = 10_000
	for _, path := range []string{"../flows/support.yaml", "../flows/chat.yaml", "testdata/assistant.yaml"} {
		flow := strings.TrimSuffix(filepath.Base(path), ".yaml")
		for _, shape := range []struct {
			threads int
			trace   bool
		}{{turns, false}, {1000, false}, {1, false}, {100, true}} {
			threads := shape.threads
			b.Run(fmt.Sprintf("%s/trace=%v/threads=%d", flow, shape.trace, threads), func(b *testing.B) {
				folder := *keptDatabases
				if folder == "" {
					folder = b.TempDir()
				}
				db := bolt.Open(filepath.Join(folder, fmt.Sprintf("%s-%d.db", flow, threads)))
				defer db.Close()
				if _, err := engine.NewThreads(db).Get(b.Context(), "t0"); err != nil {
					copyStore(b, converse(b, path, threads, turns/threads, shape.trace), db)
				}
				change := changeOf(b, path, func(text string) string {
					return strings.Replace(text, "assistant. Reply", "assistant. Be kind. Reply", 1)
				})
				b.ReportAllocs()
				for b.Loop() {
					r, err := change.Replay(b.Context(), db)
					if err != nil || r.Turns != turns || len(r.Findings) != 1 {
						b.Fatalf("%+v, %v", r, err)
					}
				}
			})
		}
	}
}

// converse returns threads of a flow in which only the model is mocked.
func converse(b testing.TB, path string, threads, turns int, trace bool) store.Store {
	source, err := dsl.Load(path)
	if err != nil {
		b.Fatal(err)
	}
	flow, err := dsl.Compile(source, dsl.Options{Offline: true})
	if err != nil {
		b.Fatal(err)
	}
	defer flow.Close()
	options := engine.Options{Trace: trace, Around: func(next engine.Caller) engine.Caller {
		return func(ctx context.Context, call engine.Call) (engine.Response, error) {
			if call.Kind != engine.ModelCall {
				return next(ctx, call)
			}
			text := "Returns are free within 30 days of delivery. Print the label from your order's page, and hand the parcel to any post office. (" + call.Key[:6] + ")"
			if call.Node == "remember" {
				text = `{"add": [{"kind": "location", "text": "Lives in Leeds"}]}`
			}
			reply := value.Message{Role: value.RoleAssistant, Content: text}
			if body := call.Body.(map[string]any); body["tools"] != nil {
				if sent := body["messages"].([]value.Message); sent[len(sent)-1].Role == value.RoleUser {
					reply = value.Message{Role: value.RoleAssistant, ToolCalls: []value.ToolCall{{ID: call.Key[:8], Name: "today", Args: map[string]any{}}}}
				}
			}
			return engine.Response{Value: []value.Message{reply}, Usage: engine.Usage{Calls: 1, InputTokens: 600, OutputTokens: 40}}, nil
		}
	}}
	messages := []string{"How do I return order %d?", "I live in Leeds. How long does shipping take for order %d?", "Thanks, that helps with number %d.", "Can I pay for %d items by card?"}
	s := store.InMemory()
	runner := engine.NewRunner(flow.Graph, s)
	for i := range threads * turns {
		id := fmt.Sprint("t", i/turns)
		input := engine.Input{Target: engine.Target{Thread: id, User: id}, Message: fmt.Sprintf(messages[i%len(messages)], i)}
		if result, err := runner.Start(b.Context(), input, options); err != nil || result.Status != engine.Done {
			b.Fatal(result, err)
		}
	}
	return s
}

// copyStore spares the benchmark a sync of the file for every call.
func copyStore(b *testing.B, from, to store.Store) {
	r, w := io.Pipe()
	go func() {
		_, err := dump.Selection{}.Export(b.Context(), from, w)
		w.CloseWithError(err)
	}()
	if _, err := dump.Import(b.Context(), to, r); err != nil {
		b.Fatal(err)
	}
}

func TestALongThreadIsNotCopiedAtEachStepOfAReplay(t *testing.T) {
	const path = "testdata/assistant.yaml"
	change := changeOf(t, path, func(text string) string {
		return strings.Replace(text, "assistant. Reply", "assistant. Be kind. Reply", 1)
	})
	bytesPerTurn := func(turns int) int {
		db := converse(t, path, 1, turns, false)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r, err := change.Replay(t.Context(), db)
		if runtime.ReadMemStats(&after); err != nil || r.Turns != turns {
			t.Fatalf("%+v, %v", r, err)
		}
		return int(after.TotalAlloc-before.TotalAlloc) / turns
	}
	if short, long := bytesPerTurn(40), bytesPerTurn(400); long > 2*short {
		t.Errorf("a turn allocates %d bytes in a short thread, and %d in a long one", short, long)
	}
}
