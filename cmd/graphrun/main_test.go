package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/expr-lang/expr"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/testkit/filetest"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"graphrun": main}) }

// TestScripts runs testdata/*.txtar, where each graphrun is a process of its
// own and $FLOWS is the folder of shipped flows.
func TestScripts(t *testing.T) {
	flows, err := filepath.Abs("../../flows")
	if err != nil {
		t.Fatal(err)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = t.TempDir()
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("FLOWS", flows)
			env.Setenv("XDG_CACHE_HOME", cache) // or each script would compile PDFium anew
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "holds": holds, "capture": capture, "model": startModel, "requests": printRequests, "picture": writePicture,
			"edit": editFile,
		},
	})
}

// exits CODE ARGS… runs graphrun and wants that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("graphrun", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// evalOnStdout evaluates an expression in which out is the last command's JSON,
// or lines its JSON lines.
func evalOnStdout(ts *testscript.TestScript, expression string) any {
	stdout := ts.ReadFile("stdout")
	out, _ := value.ParseJSON(stdout)
	var lines []any
	for line := range strings.Lines(stdout) {
		parsed, _ := value.ParseJSON(line)
		lines = append(lines, parsed)
	}
	result, err := expr.Eval(expression, map[string]any{"out": out, "lines": lines, "getenv": ts.Getenv})
	ts.Check(err)
	return result
}

// holds EXPRESSION… wants each to be true of the last command's output.
func holds(ts *testscript.TestScript, _ bool, args []string) {
	for _, expression := range args {
		if evalOnStdout(ts, expression) != true {
			ts.Fatalf("does not hold: %s", expression)
		}
	}
}

// capture NAME EXPRESSION sets a variable from the last command's output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], value.Text(evalOnStdout(ts, args[1])))
}

// picture FILE SIZE writes a PNG of that many bytes.
func writePicture(ts *testscript.TestScript, _ bool, args []string) {
	size, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), filetest.Picture(size), 0o600))
}

// edit FROM TO OLD NEW writes a copy of a file with one text in place of another, in which \n is a line break.
func editFile(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[2]) {
		ts.Fatalf("%s does not hold %q", args[0], args[2])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(strings.ReplaceAll(text, args[2], strings.ReplaceAll(args[3], `\n`, "\n"))), 0o600))
}

// models holds each script's mock, by its address.
var models sync.Map

// model FILE starts a mock as the default model. Each line of the file is
// a modeltest.Response with When and After. The first answers whose When is in the
// request's body, and whose After, if it has one, is the last message's role. One with Once answers only once.
func startModel(ts *testscript.TestScript, _ bool, args []string) {
	type rule struct {
		When, After string
		Once        bool
		modeltest.Response
	}
	var rules []rule
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		var r rule
		ts.Check(json.Unmarshal([]byte(line), &r))
		rules = append(rules, r)
	}
	used := make([]atomic.Bool, len(rules))
	server := modeltest.New(func(request modeltest.Request) modeltest.Response {
		for i, r := range rules {
			if strings.Contains(string(request.Body), r.When) && (r.After == "" || r.After == request.Last().Role) && (!r.Once || !used[i].Swap(true)) {
				return r.Response
			}
		}
		return modeltest.Response{Status: http.StatusBadRequest, Text: "the mock has no rule for this request"}
	})
	ts.Defer(server.Close)
	models.Store(server.URL, server)
	ts.Setenv("GRAPHRUN_MODEL", "openai/mock")
	ts.Setenv("GRAPHRUN_BASE_URL", server.URL)
}

// requests prints, as a JSON list, the bodies that the mock has received.
func printRequests(ts *testscript.TestScript, _ bool, _ []string) {
	server, ok := models.Load(ts.Getenv("GRAPHRUN_BASE_URL"))
	if !ok {
		ts.Fatalf("no model was started")
	}
	bodies := []json.RawMessage{}
	for _, request := range server.(*modeltest.Server).Requests() {
		bodies = append(bodies, request.Body)
	}
	ts.Check(json.NewEncoder(ts.Stdout()).Encode(bodies))
}
