package cli

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/peterh/liner"
	"golang.org/x/term"

	"github.com/graphrun/graphrun/internal/text/textfile"
)

func (a *app) interactive() bool { return term.IsTerminal(int(a.stdin.Fd())) && a.stdout.terminal }

// typedLines yields what the user types, with line editing on a terminal.
func (a *app) typedLines(ctx context.Context, greeting string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if !a.interactive() {
			for line, err := range textfile.Lines(interruptible(ctx, a.stdin), maxInput) {
				if !yield(line.Text, err) {
					return
				}
			}
			return
		}
		editor, err := newLineEditor()
		if err != nil {
			yield("", err)
			return
		}
		defer editor.Close()
		a.stderr.printf("%s\n", a.stderr.paint(dim, greeting))
		for {
			line, err := editor.readLine(ctx)
			if errors.Is(err, io.EOF) {
				a.stdout.printf("\n")
				return
			}
			if (err != nil || strings.TrimSpace(line) != "") && !yield(line, err) {
				return
			}
			a.stdout.printf("\n")
		}
	}
}

// A lineEditor has the terminal in raw mode only while it reads, so that tools
// find it in its usual mode, and so does the shell if the process is killed.
type lineEditor struct {
	*liner.State
	usual, raw liner.ModeApplier
}

func newLineEditor() (*lineEditor, error) {
	usual, err := liner.TerminalMode()
	if err != nil {
		return nil, err
	}
	e := &lineEditor{State: liner.NewLiner(), usual: usual}
	e.SetMultiLineMode(true)
	e.SetCtrlCAborts(true)
	e.raw, err = liner.TerminalMode()
	return e, err
}

// readLine gives up when ctx ends. Ctrl-C is the error that exits as interrupted.
func (e *lineEditor) readLine(ctx context.Context) (string, error) {
	if err := e.raw.ApplyMode(); err != nil {
		return "", err
	}
	defer func() { _ = e.usual.ApplyMode() }() // fails only if the terminal is gone
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = e.Prompt("> ")
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		if errors.Is(err, liner.ErrPromptAborted) {
			return "", exit(exitInterrupted)
		}
		if strings.TrimSpace(line) != "" {
			e.AppendHistory(line)
		}
		return line, err
	}
}

// interruptible returns a reader whose Read gives up when ctx ends.
func interruptible(ctx context.Context, source io.Reader) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(w, source)
		w.CloseWithError(err)
	}()
	return r
}
