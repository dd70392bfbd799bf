// Package cluster runs graphrun-cluster against a real PostgreSQL and a real Temporal.
package cluster

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/graphrun/graphrun/internal/testkit/pgtest"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

const module = "github.com/graphrun/graphrun"

var (
	must, turn = servertest.Must, servertest.Turn
	program    string

	// build is put off so that tests that skip do not pay for it.
	build = sync.OnceValue(func() error {
		if output, err := exec.Command("go", "build", "-ldflags=-w", "-o", program, module+"/cmd/graphrun-cluster").CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
		return nil
	})
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "graphrun-cluster-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "graphrun-cluster.exe")
	m.Run()
}

func temporalAddress(tb testing.TB) string {
	tb.Helper()
	address := os.Getenv("GRAPHRUN_TEST_TEMPORAL")
	if address == "" {
		tb.Skip("GRAPHRUN_TEST_TEMPORAL is not set; scripts/services starts a server")
	}
	return address
}

// A cluster is a site with a schema and a task queue of its own.
type cluster struct {
	*servertest.Site
	tb             testing.TB
	address, queue string
}

func newCluster(tb testing.TB) *cluster {
	c := &cluster{tb: tb, address: temporalAddress(tb), queue: rand.Text()}
	db := pgtest.URL(tb)
	must(tb, build())
	c.Site = servertest.NewSite(tb)
	c.DB = db
	c.Write("twice.yaml", servertest.Twice)
	return c
}

func (c *cluster) flow(name string) string { return filepath.Join(c.Flows, name+".yaml") }

func (c *cluster) flags(more ...string) []string {
	return append([]string{"--temporal", c.address, "--temporal-task-queue", c.queue}, more...)
}

func (c *cluster) command(args ...string) *exec.Cmd { return c.Command(program, c.flags(args...)...) }

func (c *cluster) server() servertest.Process { return c.Launch(program, c.flags()...) }

// run returns all that a command printed.
func (c *cluster) run(wantExit int, args ...string) string {
	c.tb.Helper()
	output, err := c.command(args...).CombinedOutput()
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		must(c.tb, err)
	}
	if code != wantExit {
		c.tb.Fatalf("%v: exit %d, want %d\n%s", args, code, wantExit, output)
	}
	return string(output)
}

// start begins a command that is killed when the test ends, and returns what it prints.
func (c *cluster) start(args ...string) (*exec.Cmd, *bufio.Reader) {
	c.tb.Helper()
	cmd := c.command(args...)
	output, input, err := os.Pipe()
	must(c.tb, err)
	defer input.Close()
	cmd.Stdout, cmd.Stderr = input, input
	must(c.tb, cmd.Start())
	c.tb.Cleanup(func() {
		kill(cmd)
		output.Close()
	})
	return cmd, bufio.NewReader(output)
}

func (c *cluster) worker(args ...string) *exec.Cmd {
	c.tb.Helper()
	cmd, output := c.start(append([]string{"worker"}, args...)...)
	awaitLine(c.tb, output, "Working on")
	go output.WriteTo(os.Stderr) //nolint:errcheck // a full pipe would stall the worker
	return cmd
}

func awaitLine(tb testing.TB, output *bufio.Reader, part string) {
	tb.Helper()
	for all := ""; !strings.Contains(all, part); {
		line, err := output.ReadString('\n')
		if all += line; err != nil && !strings.Contains(all, part) {
			tb.Fatalf("the output ended without %q:\n%s", part, all)
		}
	}
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

// ending waits for the run at a path to end, and returns its status.
func ending(tb testing.TB, server servertest.Process, run string) (status string) {
	tb.Helper()
	servertest.Eventually(tb, "the end of "+run, func() bool {
		status = server.Do("GET "+run, "").Get("status")
		return status != "pending" && status != "running"
	})
	return status
}

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
