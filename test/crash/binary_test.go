//go:build unix

package crash

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/graphrun/graphrun/internal/app/cli" // so that go test's cache knows what the binary is made of
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

// binary is the path of the program under test.
var binary string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "crashtest")
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	binary = filepath.Join(folder, "graphrun")
	code := 1
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "../../cmd/graphrun").CombinedOutput(); err != nil {
		fmt.Printf("building graphrun: %v\n%s", err, out)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(folder)
	os.Exit(code)
}

// size returns the number for the form of the tests that was asked for.
func size(short, full int) int {
	if os.Getenv("GRAPHRUN_TEST_FULL") != "" {
		return full
	}
	return short
}

// A deployment is a database and a mock model, for processes to share.
type deployment struct {
	*testing.T
	db     string
	isFile bool
	client string // the name under which processes connect to PostgreSQL
	model  *modeltest.Server
}

// A deploymentMaker gives a test a new database of some kind.
type deploymentMaker func(*testing.T, func(modeltest.Request) modeltest.Response) *deployment

func onEachStore(t *testing.T, test func(*testing.T, deploymentMaker)) {
	t.Run("file", func(t *testing.T) { test(t, deployOnFile) })
	t.Run("postgres", func(t *testing.T) {
		pgtest.URL(t) // so that it skips as a whole
		test(t, deployOnPostgres)
	})
}

func deployOnPostgres(t *testing.T, answer func(modeltest.Request) modeltest.Response) *deployment {
	client := rand.Text()
	return &deployment{T: t, db: pgtest.URL(t) + "&application_name=" + client, client: client, model: modeltest.Start(t, answer)}
}

// waitForDisconnect waits until PostgreSQL has finished with a killed process, whose last commit may still land.
func (s *deployment) waitForDisconnect() {
	for !s.isFile && pgtest.Exec(s, "select from pg_stat_activity where application_name = $1", s.client) > 0 {
		time.Sleep(5 * time.Millisecond)
	}
}

func deployOnFile(t *testing.T, answer func(modeltest.Request) modeltest.Response) *deployment {
	return &deployment{T: t, db: filepath.Join(t.TempDir(), "data", "test.db"), isFile: true, model: modeltest.Start(t, answer)}
}

func newThread() string { return rand.Text() }

func echo(r modeltest.Request) modeltest.Response {
	return modeltest.Response{Text: "re " + r.Last().Content}
}

// A process is one graphrun, with its output.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

// command returns a process that has not started. It ends with the test, or if it hangs.
func (s *deployment) command(args ...string) *process {
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute)
	s.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, binary, args...)}
	p.Dir, p.Stdout, p.Stderr = "testdata", &p.stdout, &p.stderr
	p.Env = []string{"GRAPHRUN_DB=" + s.db, "GRAPHRUN_MODEL=openai/mock", "GRAPHRUN_BASE_URL=" + s.model.URL}
	return p
}

// finish runs a process or waits for it, and wants an exit code.
func (s *deployment) finish(p *process, code int) *process {
	s.Helper()
	wait := p.Wait
	if p.Process == nil {
		wait = p.Run
	}
	if err := wait(); p.ProcessState.ExitCode() != code {
		s.Errorf("%.200q: want exit code %d, got %v\n%.2000s%.2000s", p.Args[1:], code, cmp.Or[any](err, 0), &p.stdout, &p.stderr)
	}
	return p
}

func (s *deployment) exits(code int, args ...string) *process {
	s.Helper()
	return s.finish(s.command(args...), code)
}

func (s *deployment) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *deployment) contains(text *bytes.Buffer, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text.String(), part) {
			s.Errorf("want %q in: %.2000s", part, text)
		}
	}
}

// show returns a thread as it stands, with no status if it does not exist.
func (s *deployment) show(thread string) (r report.Result) {
	s.Helper()
	p := s.command("threads", "show", thread, "--json")
	if err := p.Run(); err != nil {
		s.contains(&p.stderr, "there is no thread")
	} else {
		s.must(json.Unmarshal(p.stdout.Bytes(), &r))
	}
	return r
}

// said returns the text of a thread's messages.
func said(r report.Result) (texts []string) {
	messages, _ := r.State["messages"].([]any)
	for _, m := range messages {
		texts = append(texts, m.(map[string]any)["content"].(string))
	}
	return texts
}
