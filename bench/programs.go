package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A program is the source of something that the benchmark runs.
type program string

const (
	commandLine program = "../cmd/graphrun"
	graphrun    program = "./sides/graphrun"
	eino        program = "./sides/eino"
	floor       program = "./sides/floor"
	callers     program = "./sides/callers"
	mockModel   program = "./sides/model"
	langGraph   program = "./sides/python/peer.py"

	langGraphServer program = "./sides/python/served.py"
)

func (p program) isPeer() bool { return p == eino || p == langGraph || p == langGraphServer }

//go:embed sides/python/requirements.txt
var requirements []byte

//go:embed sides/python/requirements-server.txt
var serverRequirements []byte

func (b *bench) binary(p program) string {
	return filepath.Join(b.cache, "bin", strings.TrimLeft(string(p), "./"))
}

func (b *bench) python() string {
	sum := sha256.Sum256(requirements)
	return filepath.Join(b.cache, fmt.Sprintf("python-%x", sum[:4]), "bin", "python")
}

// serverPackages is a folder that only LangGraph's server has on its path.
func (b *bench) serverPackages() string {
	sum := sha256.Sum256(serverRequirements)
	return filepath.Join(filepath.Dir(filepath.Dir(b.python())), fmt.Sprintf("server-%x", sum[:4]))
}

func (b *bench) install(ctx context.Context, p program) (err error) {
	switch {
	case b.installed[p]:
	case p == langGraph:
		err = b.installPython(ctx)
	case p == langGraphServer:
		if err = b.install(ctx, langGraph); err == nil {
			err = once(b.serverPackages(), func() error {
				return b.pip(ctx, "sides/python/requirements-server.txt", "--upgrade", "--target", b.serverPackages())
			})
		}
	case p == commandLine: // in its own module, with the versions that users get
		err = runTool(ctx, "go", "-C", string(p), "build", "-o", b.binary(p), ".")
	default:
		err = runTool(ctx, "go", "build", "-o", b.binary(p), string(p))
	}
	b.installed[p] = err == nil
	return err
}

func (b *bench) installPython(ctx context.Context) error {
	folder := filepath.Dir(filepath.Dir(b.python()))
	return once(folder, func() error {
		if err := runTool(ctx, "python3", "-m", "venv", folder); err != nil {
			return err
		}
		return b.pip(ctx, "sides/python/requirements.txt")
	})
}

func (b *bench) pip(ctx context.Context, list string, flags ...string) error {
	return runTool(ctx, b.python(), append([]string{"-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps", "-r", list}, flags...)...)
}

// once fills a folder, unless an earlier run has.
func once(folder string, fill func() error) error {
	mark := filepath.Join(folder, "complete")
	if _, err := os.Stat(mark); err == nil {
		return nil
	}
	log.Printf("installing into %s", folder)
	if err := fill(); err != nil {
		return err
	}
	return os.WriteFile(mark, nil, 0o644)
}

// runTool runs a build tool, and shows its output.
func runTool(ctx context.Context, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0") // as for the release archives
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}

// command returns a process that sees none of the user's settings, so that
// nothing is traced and no key is sent.
func (b *bench) command(ctx context.Context, p program, args ...string) *exec.Cmd {
	path, env := b.binary(p), []string{"LANGSMITH_TRACING=false", "HOME=" + b.scratch}
	switch p {
	case langGraph:
		path, args = b.python(), append([]string{absolute(string(p))}, args...)
	case langGraphServer:
		path, args = b.python(), append([]string{"-m", "langgraph_cli"}, args...)
		env = append(env, "PYTHONPATH="+b.serverPackages(), "LANGGRAPH_CLI_NO_ANALYTICS=1", "LANGGRAPH_NO_VERSION_CHECK=1")
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env = b.scratch, env
	return cmd
}

func absolute(path string) string {
	folder, _ := os.Getwd() // without it, the file is reported as missing
	return filepath.Join(folder, path)
}

// execute returns a process's whole time, peak memory and output.
func (b *bench) execute(ctx context.Context, p program, stdin []byte, args ...string) (sample, error) {
	var stdout, stderr bytes.Buffer
	cmd := b.command(ctx, p, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if stdin != nil {
		cmd.Stdin = bytes.NewReader(stdin)
	}
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s", p, err, stderr.Bytes())
	}
	return sample{seconds: time.Since(began).Seconds(), memory: peakMemory(cmd.ProcessState), result: strings.TrimSpace(stdout.String())}, nil
}

func peakMemory(ended *os.ProcessState) float64 {
	peak := float64(ended.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}

// describeSetup names the hardware, and the versions of what was run.
func (b *bench) describeSetup(ctx context.Context) string {
	output := func(cmd *exec.Cmd) string {
		text, _ := cmd.Output() // a missing version is no reason to lose the table
		return strings.TrimSpace(string(text))
	}
	parts := []string{fmt.Sprintf("%d cores of %s", runtime.NumCPU(), processor()), runtime.GOOS + "/" + runtime.GOARCH, runtime.Version()}
	if b.installed[langGraph] {
		parts = append(parts, output(b.command(ctx, langGraph, "--versions")))
	}
	if b.installed[langGraphServer] {
		_, rest, _ := strings.Cut(string(serverRequirements), "langgraph-api==")
		parts = append(parts, "LangGraph's server "+strings.Fields(rest)[0])
	}
	if b.installed[eino] {
		parts = append(parts, output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "Eino {{.Version}}", "github.com/cloudwego/eino")))
	}
	parts = append(parts, b.postgresVersion)
	return "Measured on " + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ") + "."
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	for line := range strings.Lines(string(info)) {
		if key, name, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(name)
		}
	}
	return "an unknown processor"
}
