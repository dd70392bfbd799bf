package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// runLive runs a script of testdata/live, which finds real servers through the variables.
func runLive(t *testing.T, script string, variables ...string) {
	t.Helper()
	for _, name := range variables {
		if os.Getenv(name) == "" {
			t.Skip(name + " is not set")
		}
	}
	flows, err := filepath.Abs("../../flows")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata", "live", script+".txtar")},
		Setup: func(env *testscript.Env) error {
			env.Setenv("FLOWS", flows)
			for _, name := range variables {
				env.Setenv(name, os.Getenv(name))
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "holds": holds, "capture": capture},
	})
}

func TestLiveFlowsOnASmallModel(t *testing.T) { runLive(t, "model", "GRAPHRUN_TEST_CHAT_URL") }

func TestLiveEvaluationOfTriage(t *testing.T) { runLive(t, "eval", "GRAPHRUN_TEST_CHAT_URL") }

func TestEvaluationOfBanking77(t *testing.T) {
	runLive(t, "banking77", "GRAPHRUN_TEST_DATA", "GRAPHRUN_TEST_PYTHON")
}

func TestLiveMemoryByMeaning(t *testing.T) { runLive(t, "meaning", "GRAPHRUN_TEST_EMBED_URL") }

func TestLiveMCPFilesystemServer(t *testing.T) { runLive(t, "mcp", "GRAPHRUN_TEST_MCP_FILESYSTEM") }

func TestLiveToolRounds(t *testing.T) {
	runLive(t, "tools", "GRAPHRUN_TEST_CHAT_URL", "GRAPHRUN_TEST_OLLAMA_URL")
}

func TestLiveOllamaReadsALongConversation(t *testing.T) {
	runLive(t, "ollama", "GRAPHRUN_TEST_OLLAMA_URL")
}
