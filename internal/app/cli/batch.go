package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/batch"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

type batchFlags struct {
	batch              string
	concurrency        int
	withState, restart bool
}

func (f *batchFlags) declare(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.batch, "batch", "", "run once for each JSON line {thread, user, message, input} of a `file`; - is standard input")
	cmd.Flags().IntVar(&f.concurrency, "concurrency", 8, "how many lines of a batch run at a time")
	cmd.Flags().BoolVar(&f.withState, "state", false, "include the state in a batch's results")
	cmd.Flags().BoolVar(&f.restart, "restart", false, "run every line of an unfinished batch afresh")
}

func checkConcurrency(n int) error {
	const limit = 100_000
	if n < 1 || n > limit {
		return fmt.Errorf("--concurrency must be from 1 to %d", limit)
	}
	return nil
}

func (a *app) runBatch(ctx context.Context, flow *dsl.Flow, shared engine.Input, f *runFlags) (err error) {
	shared.User = a.user // for the lines that name none
	config := batch.Config{
		Path: f.batch, Name: sourceName(f.batch),
		Shared: shared, Options: f.options, Concurrency: f.concurrency, WithState: f.withState, Restart: f.restart, Notify: a.notify,
	}
	if err := checkConcurrency(f.concurrency); err != nil {
		return err
	}
	if config.Lines, err = a.openSource(f.batch); err != nil {
		return err
	}
	total := -1
	if reread := rereader(config.Lines); reread != nil && f.batch != "-" {
		if config.Path, err = realPath(f.batch); err != nil {
			return err
		}
		if config.Copy = reread(); a.stderr.colour {
			total = countLines(reread())
		}
	}
	ignoreClosedPipe()
	bar, printed := a.newProgress("lines"), 0
	config.Print = func(line *engine.Result) error {
		if a.stdout.terminal {
			bar.clear()
		}
		a.stdout.printJSONLine(report.OfResult(line))
		printed++
		bar.set(printed, total)
		return a.stdout.err
	}
	summary, err := a.operator().RunBatch(ctx, flow, config)
	bar.clear()
	if err != nil {
		return err
	}
	return a.reportBatch(ctx, summary, config.Name)
}

// rereader returns a way to read a file from its start, or nil for a pipe.
func rereader(source io.Reader) func() io.Reader {
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return func() io.Reader { return io.NewSectionReader(file, 0, info.Size()) }
		}
	}
	return nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func countLines(r io.Reader) (lines int) {
	for range textfile.Lines(r, batch.MaxLine) {
		lines++
	}
	return lines
}

func (a *app) reportBatch(ctx context.Context, s batch.Summary, name string) error {
	again := "; the same command goes on from there"
	if a.config.DB == service.MemoryDB {
		again = ""
	}
	if s.Pending > 0 && s.Stopped == nil {
		a.notify(count(s.Pending, "line") + " did not start, as an earlier line of the thread has not ended; if that one waits, graphrun resume answers it")
	}
	switch {
	case ctx.Err() != nil:
		return exitError{exitInterrupted, fmt.Errorf("interrupted after %s%s", count(s.Lines, "line"), again)}
	case errors.Is(s.Stopped, batch.ErrOtherSettings):
		return s.Stopped
	case s.Stopped != nil:
		return exitError{exitFailed, fmt.Errorf("stopped after %s: %w%s", count(s.Lines, "line"), s.Stopped, again)}
	case s.Failed > 0:
		return exitError{exitFailed, fmt.Errorf("%d of %s failed%s", s.Failed, count(s.Lines, "line"), again)}
	case s.Waiting > 0:
		a.notify(count(s.Waiting, "thread") + " stopped for an answer or a pause")
		return exit(exitWaiting)
	case s.Pending > 0:
		return exit(exitWaiting)
	case s.Lines == 0:
		a.notify(name + " has no lines, so nothing was run")
	}
	return nil
}
