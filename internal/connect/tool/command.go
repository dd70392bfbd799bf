package tool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

const (
	// keyVariable gives a command its call's idempotency key.
	keyVariable = "GRAPHRUN_IDEMPOTENCY_KEY"
	// A command that writes more than maxWritten is killed. Below that, long output
	// is only truncated, so that the command can finish its work.
	maxWritten = 64 << 20
	// waitDelay is how long a program's children may keep its output open after it exits.
	waitDelay = 500 * time.Millisecond
)

// A Program is a command line that is run without a shell.
type Program struct {
	Argv []string
	Dir  string
	Env  map[string]any // besides those that every program inherits
}

func (p Program) command() (*exec.Cmd, error) {
	if len(p.Argv) == 0 || p.Argv[0] == "" {
		return nil, errors.New("the command names no program")
	}
	if slices.ContainsFunc(p.Argv, func(word string) bool { return strings.Contains(word, "\x00") }) {
		return nil, errors.New("a command's argument cannot hold a NUL character")
	}
	cmd := exec.Command(p.Argv[0], p.Argv[1:]...)
	cmd.Dir, cmd.WaitDelay = p.Dir, waitDelay
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !IsInherited(name)
	})
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		if v := p.Env[name]; v != nil {
			cmd.Env = append(cmd.Env, name+"="+value.Text(v))
		}
	}
	return cmd, nil
}

// A Command is one call of a command tool.
type Command struct {
	Program
	Stdin string
	Key   string // the idempotency key
}

// Run returns the command's standard output, without the last line break. When
// ctx ends, the command and all its child processes are killed.
func (c Command) Run(ctx context.Context, keep int) (any, error) {
	cmd, err := c.command()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	onOverflow := func() { stop(fmt.Errorf("%s was stopped after writing %d MiB", c.Argv[0], maxWritten>>20)) }
	stdout, stderr := &capture{keep: keep, onOverflow: onOverflow}, &capture{keep: keep, onOverflow: onOverflow}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Stdin), stdout, stderr
	cmd.Env = append(cmd.Env, keyVariable+"="+c.Key)

	group, err := startGroup(cmd)
	if err != nil {
		return nil, cannotStart(c.Argv[0], err)
	}
	defer group.release()
	if err = group.wait(ctx, cmd); ctx.Err() != nil && err != nil {
		return nil, uncertainError{context.Cause(ctx)}
	}
	output := stdout.String()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		if errorText := stderr.String(); strings.TrimSpace(errorText) != "" {
			output = errorText
		}
		return nil, outputError{fmt.Sprintf("%s ended with %v", c.Argv[0], err), output}
	}
	if len(output) <= keep {
		output = strings.TrimSuffix(strings.TrimSuffix(output, "\n"), "\r")
	}
	return output, nil
}

// wait waits for the group's leader, and kills the group if ctx ends first.
func (g group) wait(ctx context.Context, cmd *exec.Cmd) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		g.kill()
		return <-ended
	}
}

func cannotStart(program string, err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	} else if execErr, ok := errors.AsType[*exec.Error](err); ok {
		err = execErr.Err
	}
	return fmt.Errorf("cannot start %s: %w", program, err)
}

// A capture keeps the first keep+1 bytes of an output. The extra byte shows that there was more.
type capture struct {
	keep       int
	onOverflow func() // called once the output exceeds maxWritten; may be nil

	mu      sync.Mutex
	kept    []byte
	written int
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept = append(c.kept, p[:min(len(p), c.keep+1-len(c.kept))]...)
	if c.written += len(p); c.written > max(maxWritten, c.keep) && c.onOverflow != nil {
		c.onOverflow()
	}
	return len(p), nil
}

func (c *capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.kept)
}
