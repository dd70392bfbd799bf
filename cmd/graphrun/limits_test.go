package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

// runAgainst runs graphrun in dir, with the stand-in as its default model, and returns its standard error.
func runAgainst(tb testing.TB, server *modeltest.Server, model, dir string, args ...string) string {
	tb.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), "graphrun", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = []string{"GRAPHRUN_MODEL=" + model, "GRAPHRUN_BASE_URL=" + server.URL, "HOME=" + dir}
	if err := cmd.Run(); err != nil {
		tb.Fatalf("%v\n%s", err, &stderr)
	}
	return stderr.String()
}

func folderWith(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

func saysOK(modeltest.Request) modeltest.Response { return modeltest.Response{Text: "ok"} }

func TestAForEachIsSlowedToTheRateLimit(t *testing.T) {
	t.Parallel()
	server := modeltest.Start(t, modeltest.Limited(20, saysOK))
	dir := folderWith(t, map[string]string{"each.yaml": `{version: 1, state: {results: {type: list<string>, reducer: append}},
nodes: {each: {type: llm, for_each: 1..60, prompt: "${item}", into: results}}, edges: [{from: START, to: each}]}`})
	const want = "note: slowing down to keep within the rate limit of model openai/mock\n"
	if stderr := runAgainst(t, server, "openai/mock", dir, "run", "each.yaml", "-t", "t"); stderr != want {
		t.Errorf("standard error has %q", stderr)
	}
}

// It takes 40 s at the least, so run it with -benchtime 1x.
func BenchmarkRateLimitedBatch(b *testing.B) {
	const lines, perSecond = 200, 5
	var batch strings.Builder
	for i := range lines {
		fmt.Fprintf(&batch, "{\"message\": \"line %d\"}\n", i)
	}
	for b.Loop() {
		server, start := modeltest.Start(b, modeltest.Limited(perSecond, saysOK)), time.Now()
		dir := folderWith(b, map[string]string{
			"lines.jsonl": batch.String(),
			"one.yaml":    "{version: 1, state: {messages: messages}, nodes: {answer: {type: llm}}, edges: [{from: START, to: answer}]}",
		})
		runAgainst(b, server, "openai/mock", dir, "run", "one.yaml", "--batch", "lines.jsonl")
		b.ReportMetric(time.Since(start).Seconds()/(lines/perSecond-1), "x-least") // the first five pass at once
		b.ReportMetric(float64(len(server.Requests())-lines), "refusals")
	}
}
