// Package clients drives a real server with the official clients, unmodified.
package clients

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/server/servertest"
)

const key = "a key for tests"

func TestPython(t *testing.T) {
	python := os.Getenv("GRAPHRUN_TEST_PYTHON")
	if python == "" {
		t.Skip("GRAPHRUN_TEST_PYTHON names no interpreter with the packages of requirements.txt")
	}
	program := servertest.Build(t)
	for _, script := range []string{"langgraph_client.py", "openai_client.py"} {
		t.Run(script, func(t *testing.T) { drive(t, program, python, script) })
	}
}

func TestJavaScript(t *testing.T) {
	modules := os.Getenv("GRAPHRUN_TEST_NODE_MODULES")
	if modules == "" {
		t.Skip("GRAPHRUN_TEST_NODE_MODULES names no node_modules with the packages of package.json")
	}
	// Node looks for an imported package beside the script.
	dir := t.TempDir()
	script := filepath.Join(dir, "client.mjs")
	source, err := os.ReadFile("langgraph_client.mjs")
	if err == nil {
		err = os.WriteFile(script, source, 0o600)
	}
	if err == nil {
		err = os.Symlink(modules, filepath.Join(dir, "node_modules"))
	}
	if err != nil {
		t.Fatal(err)
	}
	drive(t, servertest.Build(t), "node", script)
}

// drive gives the script an environment of its own, so that no client finds a
// key, a proxy or a tracing service in ours.
func drive(t *testing.T, program, interpreter, script string) {
	server := servertest.NewSite(t).Launch(program, "--api-key", key)

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	client := exec.CommandContext(ctx, interpreter, script)
	client.Env = []string{"SERVER_URL=" + server.URL, "SERVER_KEY=" + key, "LANGSMITH_TRACING=false", "HOME=" + t.TempDir()}
	if output, err := client.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
