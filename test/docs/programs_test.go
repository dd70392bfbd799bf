package docs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/interp"
)

var (
	// These are run if the machine has them.
	utilities = []string{"cat", "cp", "curl", "grep", "gzip", "head", "jq", "ls", "mkdir", "tail", "wc"}
	// These install, build or measure. Only the files that they name are checked.
	builders = []string{"apt-get", "docker", "dpkg", "go", "micromamba", "node", "npm", "npx", "pip", "python3"}

	projectPath  = regexp.MustCompile(`^(\./|(\.ci|bench|cmd|docs|internal|scripts|test)/)`)
	testFunction = regexp.MustCompile(`(?m)^func ((?:Test|Benchmark|Example|Fuzz)\w*)\(`)
)

func (r *pageRunner) execute(ctx context.Context, args []string) error {
	if len(args) > 2 && args[0] == "go" && args[1] == "run" && args[2] == "./cmd/graphrun" {
		args = append([]string{"graphrun"}, args[3:]...)
	}
	switch name := args[0]; {
	case name == "graphrun", name == "graphrun-cluster":
		return r.graphrun(ctx, name, args[1:])
	case len(args) == 3 && name == "git" && args[1] == "show": // stand in for any commit with the current file
		_, file, _ := strings.Cut(args[2], ":")
		r.ensureFlow(file)
		_, err := io.WriteString(interp.HandlerCtx(ctx).Stdout, read(r.t, filepath.Join(r.dir, file)))
		return err
	case slices.Contains(utilities, name):
		return r.utility(ctx, name, args[1:])
	case slices.Contains(builders, name), projectPath.MatchString(name):
		return r.checkNames(args)
	default:
		return fmt.Errorf("this test has no rule for the program %s", name)
	}
}

func (r *pageRunner) graphrun(ctx context.Context, name string, args []string) error {
	shell := interp.HandlerCtx(ctx)
	line := strings.Join(args, " ") + " " + shell.Env.Get("GRAPHRUN_DB").String()
	if name != "graphrun" || strings.Contains(line, "postgres") {
		// It needs services, so only its command and flags are checked.
		return wait(r.command(ctx, r.program(r.t, name), append(args, "--help")))
	}
	for _, word := range args {
		r.ensureFlow(word)
	}
	cmd := r.command(ctx, r.program(r.t, name), args)
	if !exists(filepath.Join(cmd.Dir, ".env")) {
		cmd.Env = slices.Insert(cmd.Env, 0, "GRAPHRUN_MODEL=openai/mock")
	}
	if shell.Env.Get("OTEL_TRACES_EXPORTER").IsSet() { // which has a default address
		cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+r.mock)
	}
	switch {
	case slices.Contains(args, "serve"):
		return r.serve(cmd)
	case slices.Contains(args, "chat") && cmd.Stdin == nil:
		cmd.Stdin = strings.NewReader("Hello\n")
	}
	return wait(cmd)
}

// serve leaves the server running on a free port until the page ends.
func (r *pageRunner) serve(cmd *exec.Cmd) error {
	var log transcript
	cmd.Args, cmd.Stdout, cmd.Stderr = append(cmd.Args, "--addr", "127.0.0.1:0"), nil, &log
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	banner, _ := bufio.NewReader(stdout).ReadString('\n')
	_, address, started := strings.Cut(strings.TrimSpace(banner), " at http://")
	if !started {
		_ = cmd.Process.Kill()
		return errors.Join(cmd.Wait(), errors.New("serve did not start: "+banner+log.take()))
	}
	r.served = address
	r.t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it
	return nil
}

func (r *pageRunner) utility(ctx context.Context, name string, args []string) error {
	path, err := exec.LookPath(name)
	if err != nil {
		r.t.Logf("%s: %v, so it is left out", r.place, err)
		if stdin := interp.HandlerCtx(ctx).Stdin; stdin != nil {
			_, _ = io.Copy(io.Discard, stdin)
		}
		return nil
	}
	if name == "curl" {
		if r.served == "" {
			return errors.New("the page has started no graphrun serve for curl to call")
		}
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], servedHost, r.served)
		}
		// Whatever host is named, the connection goes to the page's server.
		args = append([]string{"--disable", "--fail", "--silent", "--show-error", "--noproxy", "*", "--connect-to", "::" + r.served}, args...)
	}
	return wait(r.command(ctx, path, args))
}

func (r *pageRunner) command(ctx context.Context, path string, args []string) *exec.Cmd {
	shell := interp.HandlerCtx(ctx)
	cmd := exec.CommandContext(r.t.Context(), path, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = shell.Dir, shell.Stdin, shell.Stdout, shell.Stderr
	for name, variable := range shell.Env.Each {
		if variable.Exported {
			cmd.Env = append(cmd.Env, name+"="+variable.String())
		}
	}
	return cmd
}

func wait(cmd *exec.Cmd) error {
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return interp.ExitStatus(exit.ExitCode())
	}
	return err
}

// checkNames checks that the project's files that a command names exist, and that
// each pattern given to go test matches a function in them.
func (r *pageRunner) checkNames(args []string) error {
	base := filepath.Join(r.root, r.checkoutDir)
	if i := slices.Index(args, "-C"); i >= 0 {
		base = filepath.Join(base, args[i+1])
	}
	var functions []string
	for _, word := range args {
		if word != "." && !projectPath.MatchString(word) {
			continue
		}
		path := filepath.Join(base, strings.TrimSuffix(word, "..."))
		if !exists(path) {
			return fmt.Errorf("the project has no %s", word)
		}
		for file, names := range r.tests {
			if strings.HasPrefix(file, path) {
				functions = append(functions, names...)
			}
		}
	}
	for i, word := range args[:len(args)-1] {
		if pattern, _, _ := strings.Cut(args[i+1], "/"); slices.Contains([]string{"-run", "-bench", "-fuzz"}, word) && pattern != "^$" && functions != nil {
			matcher, err := regexp.Compile(pattern)
			if err != nil || !slices.ContainsFunc(functions, matcher.MatchString) {
				return fmt.Errorf("%s %s matches nothing in those packages", word, pattern)
			}
		}
	}
	return nil
}
