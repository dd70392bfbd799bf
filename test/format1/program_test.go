package format1

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/app/cli"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

var released = flag.String("released", "", "the `program` built from commit 48af73e: it makes the trips fixtures, and must refuse format 2")

// With this variable set the test program is graphrun, which saves building it.
const actAsGraphrun = "FORMAT1_ACT_AS_GRAPHRUN"

func TestMain(m *testing.M) {
	if os.Getenv(actAsGraphrun) != "" {
		os.Exit(cli.Main(nil))
	}
	os.Exit(m.Run())
}

// An agency runs trips.yaml on one database, with a mock model and mock tools.
type agency struct {
	*testing.T
	program, folder, db string
	word                string // in every answer, to show which release asked for it
	modelURL, toolsURL  string

	mu        sync.Mutex
	calls     []string
	intercept func(call string) (fail bool) // may be nil, and may block
}

func newAgency(t *testing.T, db string) *agency {
	program, err := os.Executable()
	must(t, err)
	a := &agency{T: t, program: program, folder: t.TempDir(), db: db, word: "new"}
	must(t, os.CopyFS(a.folder, os.DirFS("testdata")))
	tools := httptest.NewServer(http.HandlerFunc(a.serveTool))
	t.Cleanup(tools.Close)
	a.modelURL, a.toolsURL = modeltest.Start(t, a.serveModel).URL, tools.URL
	return a
}

// withReleased returns an agency on the same database that runs the first release.
func (a *agency) withReleased() *agency {
	old := newAgency(a.T, a.db)
	program, err := filepath.Abs(*released)
	must(a.T, err)
	old.program, old.word = program, "old"
	return old
}

func (a *agency) record(call string) (fail bool) {
	a.mu.Lock()
	a.calls = append(a.calls, call)
	intercept := a.intercept
	a.mu.Unlock()
	return intercept != nil && intercept(call)
}

func (a *agency) setIntercept(intercept func(call string) (fail bool)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.intercept = intercept
}

// takeCalls returns the calls since it was last asked, sorted.
func (a *agency) takeCalls() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	calls := slices.Sorted(slices.Values(a.calls))
	a.calls = nil
	return strings.Join(calls, ", ")
}

func (a *agency) serveTool(w http.ResponseWriter, r *http.Request) {
	tool, city, _ := strings.Cut(r.URL.Path[1:], "/")
	if a.record(tool+" "+city) || tool == "insure" {
		w.WriteHeader(http.StatusConflict)
	}
	fmt.Fprintf(w, "%s %s", a.word, tool) //nolint:gosec // a mock on loopback
}

// Each prompt of the flows names its node and its city.
var promptLabel = regexp.MustCompile(`(blurb|learn|compact|pace|agent) (Oslo|西安)`)

func (a *agency) serveModel(r modeltest.Request) modeltest.Response {
	label := promptLabel.FindStringSubmatch(r.Messages[0].Content + r.Last().Content)
	if label == nil {
		a.Errorf("an unknown request: %s", r.Body)
		return modeltest.Response{Status: http.StatusBadRequest}
	}
	node, city := label[1], label[2]
	if node == "agent" && r.Last().Role == "tool" {
		node = "conclude"
	}
	a.record(node + " " + city)
	switch args := `{"city":"` + city + `"}`; node {
	case "learn":
		return modeltest.Response{Text: `{"add":[{"kind":"preference","text":"Likes trains"}],"update":[],"delete":[],"diet":"vegan"}`}
	case "pace":
		return modeltest.Response{Text: `{"pace":"slow"}`}
	case "agent":
		return modeltest.Response{ToolCalls: []modeltest.ToolCall{{ID: "w", Name: "weather", Args: args}, {ID: "b", Name: "book", Args: args}}}
	default:
		return modeltest.Response{Text: a.word + " " + node}
	}
}

// A process is one graphrun, with its output.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

// start begins a command, which ends with the test or if it hangs.
func (a *agency) start(args ...string) *process {
	ctx, cancel := context.WithTimeout(a.Context(), 2*time.Minute)
	a.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, a.program, args...)}
	p.Dir, p.Stdout, p.Stderr = a.folder, &p.stdout, &p.stderr
	p.Env = []string{
		actAsGraphrun + "=1", "TZ=UTC", "GRAPHRUN_DB=" + a.db,
		"GRAPHRUN_MODEL=openai/mock", "GRAPHRUN_BASE_URL=" + a.modelURL, "AGENCY=" + a.toolsURL,
	}
	must(a.T, p.Start())
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	_ = p.Wait()
}

// The exit codes of graphrun.
const (
	exitDone    = 0
	exitFailed  = 1
	exitRefused = 2
	exitWaiting = 3
)

// run runs a command, which must end with one of the codes.
func (a *agency) run(codes []int, args ...string) *process {
	a.Helper()
	p := a.start(args...)
	if err := p.Wait(); !slices.Contains(codes, p.ProcessState.ExitCode()) {
		a.Fatalf("%q: want an exit code in %v, got %v\n%s%s", args, codes, err, &p.stdout, &p.stderr)
	}
	return p
}

// output returns what a command prints, which must succeed.
func (a *agency) output(args ...string) []byte {
	a.Helper()
	return a.run([]int{exitDone}, args...).stdout.Bytes()
}

type shownThread struct {
	Status    string
	State     struct{ Blurbs, Fares, Plans []string }
	Questions []struct{ ID, Question string }
}

func (a *agency) show(thread string) (shown shownThread) {
	a.Helper()
	must(a.T, json.Unmarshal(a.output("threads", "show", thread, "--json"), &shown))
	return shown
}

// finish resumes a thread until it is done, says yes to everything, and returns the questions too.
func (a *agency) finish(thread string) (shown shownThread, questions []string) {
	a.Helper()
	for range 10 {
		if shown = a.show(thread); shown.Status == "done" {
			return shown, questions
		}
		args := []string{"resume", "trips.yaml", "--thread", thread}
		for _, q := range shown.Questions {
			args, questions = append(args, "--answer", q.ID+"=yes"), append(questions, q.Question)
		}
		a.run([]int{exitDone, exitWaiting}, args...)
	}
	a.Fatalf("%s is still %s", thread, shown.Status)
	return shown, questions
}
