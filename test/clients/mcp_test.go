package clients

import (
	"os/exec"
	"testing"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

func TestPythonMCP(t *testing.T) {
	const key = "a key for tests"
	python, site := findPython(t), servertest.NewSite(t)
	path, err := exec.LookPath(program)
	servertest.Must(t, err)
	runScript(t, t.TempDir(), python, "mcp_client.py", "SERVER_URL="+site.Launch(program, "--api-key", key).URL, "SERVER_KEY="+key,
		"PROGRAM="+path, "FLOWS="+site.Flows, "GRAPHRUN_DB="+site.DB, "GRAPHRUN_MODEL=openai/mock", "GRAPHRUN_BASE_URL="+site.Model.URL)
}
