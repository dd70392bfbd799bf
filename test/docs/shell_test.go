package docs

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// openShell starts a shell in Go, so that each program passes through r.execute.
// Its environment has no keys and no PATH, and names the mock as every provider.
func (r *pageRunner) openShell() {
	var err error
	r.shell, err = interp.New(
		interp.Dir(r.dir),
		interp.StdIO(nil, &r.out, &r.out),
		interp.Env(expand.ListEnviron(
			"HOME="+r.dir, "SYSTEMROOT="+os.Getenv("SYSTEMROOT"), "HTTP_PROXY="+r.mock, "HTTPS_PROXY="+r.mock,
			"OPENAI_BASE_URL="+r.mock+"/v1", "OPENAI_API_KEY=none", "ANTHROPIC_BASE_URL="+r.mock, "OLLAMA_HOST="+r.mock,
		)),
		interp.CallHandler(func(_ context.Context, args []string) ([]string, error) {
			if len(args) == 2 && args[0] == "cd" && !exists(filepath.Join(r.dir, args[1])) && exists(filepath.Join(r.root, r.checkoutDir, args[1])) {
				r.checkoutDir = filepath.Join(r.checkoutDir, args[1])
				return []string{"true"}, nil
			}
			return args, nil
		}),
		interp.OpenHandler(func(ctx context.Context, path string, flag int, mode os.FileMode) (io.ReadWriteCloser, error) {
			if !filepath.IsLocal(path) {
				path = "/dev/null" // an example writes nothing outside its folder
			}
			return interp.DefaultOpenHandler()(ctx, path, flag, mode)
		}),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return r.execute }),
	)
	must(r.t, err)
}

// run returns what some commands printed, and the first failure. Waiting for an answer is not a failure.
func (r *pageRunner) run(commands string) (output string, failure error) {
	const waiting = 3
	script, err := syntax.NewParser().Parse(strings.NewReader("set -o pipefail\n"+r.redirect(commands)), r.place)
	if err != nil {
		return "", err
	}
	for _, statement := range script.Stmts {
		statement.Background = false                                                                       // a server stays up anyway, and must be ready for the next line
		if err := r.shell.Run(r.t.Context(), statement); err != nil && err != interp.ExitStatus(waiting) { //nolint:errorlint // it is returned bare
			return r.out.take(), err
		}
	}
	return r.out.take(), nil
}

func (r *pageRunner) runScript(text string) {
	r.checkoutDir = ""
	if output, err := r.run(text); err != nil {
		r.errorf("%v\n%s\n%s", err, text, output)
	}
}

// runSession compares each command's output with the lines under it. A command
// may fail only if the page shows output for it.
func (r *pageRunner) runSession(text string) {
	for _, exchange := range strings.Split("\n"+strings.ReplaceAll(text, "\\\n", ""), "\n$ ")[1:] {
		command, want, _ := strings.Cut(exchange, "\n")
		got, err := r.run(command)
		pattern := strings.ReplaceAll(regexp.QuoteMeta(trimSpace(want)), "…", ".*")
		if !regexp.MustCompile(`(?s)\A`+pattern+`\z`).MatchString(trimSpace(got)) || (err != nil && trimSpace(want) == "") {
			r.errorf("%s\nprints:\n%s\nbut the page shows:\n%s\nfailure: %v", command, got, want, err)
		}
	}
}

var endSpace = regexp.MustCompile(`(?m) +$`)

func trimSpace(output string) string { return strings.TrimSpace(endSpace.ReplaceAllString(output, "")) }

// A transcript collects the standard output and error of all the commands in a pipeline.
type transcript struct {
	mu   sync.Mutex
	text []byte
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	return len(p), nil
}

func (t *transcript) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	t.text = nil
	return text
}
