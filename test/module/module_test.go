// Package module uses the public packages from outside, as docs/go.md says to.
package module

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/graphrun/graphrun"

var program = regexp.MustCompile("(?s)```go\r?\n(package main.*?)```")

func TestTheManualsProgramBuildsInAModuleOfItsOwn(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	source := program.FindStringSubmatch(read("docs/go.md"))
	if source == nil {
		t.Fatal("docs/go.md has no program")
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		// With this module's requirements, all that the build needs is in the module cache.
		"go.mod":      strings.Replace(read("go.mod"), module, "example.com/app", 1),
		"go.sum":      read("go.sum"),
		"main.go":     source[1],
		"travel.yaml": "{version: 1, nodes: {where: {type: ask, question: Where to}}, edges: [{from: START, to: where}]}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := func(name string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off"), t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s %q: %v", name, args, err)
		}
		return string(out)
	}
	app := filepath.Join(dir, "app.exe")
	run("go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+root)
	run("go", "build", "-ldflags=-s -w", "-o", app)

	// The second process finds the thread that the first left waiting.
	if got, want := run(app, "travel.yaml", "Hello")+run(app, "travel.yaml", "Lisbon"), "Where to\n[waiting]\n\n[done]\n"; got != want {
		t.Errorf("the program printed %q, want %q", got, want)
	}
}
