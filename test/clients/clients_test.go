// Package clients drives a real server with the official clients, unmodified,
// and has the providers' SDKs check our model client and its stand-in.
package clients

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/graphrun/graphrun/flows"
	"github.com/graphrun/graphrun/internal/app/cli"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

// program is this test's executable under another name.
const program = "graphrun"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){program: func() { os.Exit(cli.Main(nil)) }})
}

func findPython(t *testing.T) string {
	python := os.Getenv("GRAPHRUN_TEST_PYTHON")
	if python == "" {
		t.Skip("GRAPHRUN_TEST_PYTHON names no interpreter with the packages of requirements.txt")
	}
	return python
}

func TestPython(t *testing.T) {
	python := findPython(t)
	for _, script := range []string{"langgraph_client.py", "openai_client.py"} {
		t.Run(script, func(t *testing.T) { drive(t, t.TempDir(), python, script) })
	}
}

func TestPythonOnTheShippedFlows(t *testing.T) {
	python, site := findPython(t), servertest.NewSite(t)
	site.Flows = t.TempDir()
	servertest.Must(t, os.CopyFS(site.Flows, flows.Files))
	runScript(t, t.TempDir(), python, "shipped_flows.py", "SERVER_URL="+site.Launch(program).URL)
}

func TestJavaScript(t *testing.T) { drive(t, nodeDir(t), "node", "langgraph_client.mjs") }

func nodeDir(t *testing.T) string {
	modules := os.Getenv("GRAPHRUN_TEST_NODE_MODULES")
	if modules == "" {
		t.Skip("GRAPHRUN_TEST_NODE_MODULES names no node_modules with the packages of package.json")
	}
	dir := t.TempDir() // Node looks for an imported package beside the script
	servertest.Must(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	return dir
}

// drive runs a client's script against a server.
func drive(t *testing.T, dir, interpreter, script string) {
	const key = "a key for tests"
	server := servertest.NewSite(t).Launch(program, "--api-key", key)
	runScript(t, dir, interpreter, script, "SERVER_URL="+server.URL, "SERVER_KEY="+key, "LANGSMITH_TRACING=false")
}

// runScript runs a copy of the script in dir. Its environment is its own, so that
// no client finds a key, a proxy or a tracing service in ours.
func runScript(t *testing.T, dir, interpreter, script string, environment ...string) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	client := exec.CommandContext(ctx, interpreter, copyScript(t, dir, script))
	client.Env = append(environment, "HOME="+dir) //nolint:gocritic // The caller is done with it.
	if output, err := client.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func copyScript(t *testing.T, dir, script string) string {
	source, err := os.ReadFile(script)
	servertest.Must(t, err)
	servertest.Must(t, os.WriteFile(filepath.Join(dir, script), source, 0o600))
	return filepath.Join(dir, script)
}
