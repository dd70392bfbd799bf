package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

// runMemory runs a memory command on dir's database, in a process of its own.
func runMemory(tb testing.TB, dir, program string, args ...string) ([]byte, *os.ProcessState) {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), program, slices.Concat([]string{"memory"}, args, []string{"--json"})...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("memory %q: %v\n%s", args, err, &stderr)
	}
	return out, cmd.ProcessState
}

func TestTheReplyIsShownBeforeExtractionAndSummaryFinish(t *testing.T) {
	shown, release := context.WithCancel(t.Context())
	model := modeltest.Start(t, func(request modeltest.Request) modeltest.Response {
		if strings.Contains(request.Messages[0].Content, "You are the shop's assistant.") {
			return modeltest.Response{Text: "Gladly."}
		}
		if <-shown.Done(); bytes.Contains(request.Body, []byte("response_format")) {
			return modeltest.Response{Text: `{"add": [{"kind": "location", "text": "Lives in Leeds"}]}`}
		}
		return modeltest.Response{Text: "Said hello."}
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // only a held reply takes this long
	defer cancel()
	cmd := exec.CommandContext(ctx, "graphrun", "run", "../../flows/support.yaml", "--db", filepath.Join(t.TempDir(), "db"),
		"--model", "openai/mock", "--base-url", model.URL, "--input", "-", "-m", "I live in Leeds")
	cmd.Stdin = strings.NewReader(`{"messages": [` + strings.Repeat(`"Hello", `, 20) + `"Hello"]}`)
	stdout, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	reply, _ := bufio.NewReader(stdout).ReadString('\n')
	release()
	if err := cmd.Wait(); err != nil || reply != "Gladly.\n" || len(model.Requests()) != 3 {
		t.Errorf("showed %q, made %d calls and ended with %v", reply, len(model.Requests()), err)
	}
}

func TestLoCoMoRecallByKeyword(t *testing.T) {
	if recall := locomoRecall(t, t.TempDir()); recall < 80 {
		t.Error("want a recall@10 of at least 80")
	}
}

func TestLoCoMoRecallWithAnEmbeddingModel(t *testing.T) {
	url, dir := os.Getenv("GRAPHRUN_TEST_EMBED_URL"), t.TempDir()
	if url == "" {
		t.Skip("GRAPHRUN_TEST_EMBED_URL is not set")
	}
	flow := fmt.Sprintf(`{version: 1, models: {memory: {model: openai/embed, base_url: %q}},
 nodes: {idle: {type: set}}, edges: [{from: START, to: idle}]}`, url)
	if err := os.WriteFile(filepath.Join(dir, "flow.yaml"), []byte(flow), 0o600); err != nil {
		t.Fatal(err)
	}
	if recall := locomoRecall(t, dir, "--flow", "flow.yaml"); recall < 85 {
		t.Error("want a recall@10 of at least 85")
	}
}

// locomoRecall returns the mean percentage of a question's evidence among the first 10 hits.
func locomoRecall(t *testing.T, dir string, flags ...string) float64 {
	t.Helper()
	if os.Getenv("GRAPHRUN_TEST_DATA") == "" {
		t.Skip("GRAPHRUN_TEST_DATA is not set")
	}
	data := filepath.Join(os.Getenv("GRAPHRUN_TEST_DATA"), "retrieval", "locomo")
	queries, err := os.ReadFile(filepath.Join(data, "queries.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	runMemory(t, dir, "graphrun", append([]string{"import", filepath.Join(data, "turns.jsonl")}, flags...)...)
	var sum, asked float64
	for line := range bytes.Lines(queries) {
		var query struct {
			User, Text string
			Relevant   []string
		}
		if err := json.Unmarshal(line, &query); err != nil {
			t.Fatal(err)
		}
		var hits []struct{ Key string }
		out, _ := runMemory(t, dir, "graphrun", append([]string{"search", query.Text, "--user", query.User, "--top-k", "10"}, flags...)...)
		if err := json.Unmarshal(out, &hits); err != nil {
			t.Fatal(err)
		}
		for _, hit := range hits {
			if slices.Contains(query.Relevant, hit.Key) {
				sum += 100 / float64(len(query.Relevant))
			}
		}
		asked++
	}
	t.Logf("recall@10 is %.1f over %.0f questions", sum/asked, asked)
	return sum / asked
}

// BenchmarkMemorySearchInAColdProcess searches one user's 10,000 turns.
func BenchmarkMemorySearchInAColdProcess(b *testing.B) {
	program := filepath.Join(b.TempDir(), "graphrun.exe")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for _, language := range []struct {
		name string
		word func(rank uint64) string
	}{
		{"english", func(rank uint64) string { return fmt.Sprintf("word%d ", rank) }},
		{"chinese", func(rank uint64) string { return string([]rune{0x4E00 + rune(rank%3000), 0x4E00 + rune(rank%701)}) }},
	} {
		b.Run(language.name, func(b *testing.B) {
			ranks, dir := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 4, 20000), b.TempDir()
			sentence := func(words int) string {
				var text strings.Builder
				for range words {
					text.WriteString(language.word(ranks.Uint64()))
				}
				return text.String()
			}
			var turns []byte
			for i := range 10_000 {
				turns = fmt.Appendf(turns, `{"kind": "turn", "text": %q, "thread": "t%d", "created_at": %q}`+"\n",
					sentence(30), i/20, time.Unix(1.7e9+int64(i)*3000, 0).Format(time.RFC3339))
			}
			if err := os.WriteFile(filepath.Join(dir, "turns.jsonl"), turns, 0o600); err != nil {
				b.Fatal(err)
			}
			runMemory(b, dir, program, "import", "turns.jsonl")
			var used time.Duration
			for b.Loop() {
				_, process := runMemory(b, dir, program, "search", sentence(8))
				used += process.UserTime() + process.SystemTime()
			}
			b.ReportMetric(used.Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}
