package cli

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/chzyer/readline"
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
		editor, err := readline.NewEx(&readline.Config{Prompt: a.stdout.paint(bold, "> ")})
		if err != nil {
			yield("", err)
			return
		}
		defer editor.Close()
		defer context.AfterFunc(ctx, func() { _ = editor.Close() })()
		a.stderr.printf("%s\n", a.stderr.paint(dim, greeting))
		for {
			line, err := editor.Readline()
			if errors.Is(err, io.EOF) || ((err != nil || strings.TrimSpace(line) != "") && !yield(line, err)) {
				return
			}
			a.stdout.printf("\n")
		}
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
