// Package editors drives the language server with clients that are not ours: pytest-lsp and Neovim.
package editors

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/graphrun/graphrun/internal/app/cli"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

// TestMain puts this test's executable on the PATH as graphrun.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"graphrun": func() { os.Exit(cli.Main(nil)) }})
}

func TestPytestLSP(t *testing.T) {
	python := os.Getenv("GRAPHRUN_TEST_PYTHON")
	if python == "" {
		t.Skip("GRAPHRUN_TEST_PYTHON names no interpreter with the packages of test/clients/requirements.txt")
	}
	t.Parallel()
	dir := copyOfTests(t)
	run(t, dir, python, "-m", "pytest", "--quiet", "--basetemp", filepath.Join(dir, "projects"))
}

var luaBlock = regexp.MustCompile("(?s)```lua\r?\n(.*?)```")

func TestNeovimWithTheGuidesLines(t *testing.T) {
	nvim := os.Getenv("GRAPHRUN_TEST_NVIM")
	if nvim == "" {
		t.Skip("GRAPHRUN_TEST_NVIM names no Neovim of version 0.11 or later")
	}
	t.Parallel()
	guide, err := os.ReadFile("../../docs/editors.md")
	servertest.Must(t, err)
	lines := luaBlock.FindSubmatch(guide)
	if lines == nil {
		t.Fatal("docs/editors.md has no lines for Neovim")
	}
	dir := copyOfTests(t)
	servertest.Must(t, os.WriteFile(filepath.Join(dir, "init.lua"), lines[1], 0o600))
	run(t, dir, nvim, "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-l", "neovim.lua")
}

// copyOfTests keeps the clients' caches and logs out of the checkout.
func copyOfTests(t *testing.T) string {
	dir := t.TempDir()
	servertest.Must(t, os.CopyFS(dir, os.DirFS(".")))
	return dir
}

// run gives the client an environment of its own, with no key and no configuration.
func run(t *testing.T, dir, program string, arguments ...string) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	client := exec.CommandContext(ctx, program, arguments...)
	client.Dir, client.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "LANG=C.UTF-8"}
	output, err := client.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Logf("%s", output)
}
