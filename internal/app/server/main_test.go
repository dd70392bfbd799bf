package server_test

import (
	"os"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/graphrun/graphrun/internal/app/cli"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

// program is this test's executable under another name, so that servers are
// real processes which need no build of their own, and the race detector sees them.
const program = "graphrun"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){program: func() { os.Exit(profiled(func() int { return cli.Main(nil) })) }})
}

// profiled writes a server's CPU profile to the file that SERVER_PROFILE names, if any.
func profiled(main func() int) int {
	if file, err := os.Create(os.Getenv("SERVER_PROFILE")); err == nil && pprof.StartCPUProfile(file) == nil {
		defer pprof.StopCPUProfile()
	}
	return main()
}

var (
	turn       = servertest.Turn
	must       = servertest.Must
	eventually = servertest.Eventually
)

func launch(t *testing.T, flags ...string) (*servertest.Site, servertest.Process) {
	t.Helper()
	site := servertest.NewSite(t)
	return site, site.Launch(program, flags...)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %s", part, text)
		}
	}
}

func refused(t *testing.T, reply servertest.Reply, status int, cause string) {
	t.Helper()
	message := reply.Get("message") + reply.Get("error.message")
	if reply.Status != status || !strings.Contains(message, cause) {
		t.Errorf("got %d %s, want %d with %q", reply.Status, reply.Body, status, cause)
	}
}

// ending waits for a run, and returns its status.
func ending(s servertest.Process, run string) string {
	s.Do("GET "+run+"/join", "")
	return s.Do("GET "+run, "").Get("status")
}

// command runs the command line on the site's database, and returns what it printed.
func command(t *testing.T, site *servertest.Site, args ...string) string {
	t.Helper()
	output, err := site.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
	return string(output)
}
