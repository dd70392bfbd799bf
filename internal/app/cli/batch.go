package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/batch"
)

type batchFlags struct {
	batch, each, as, output string
	fields                  []string
	concurrency             int
	withState, restart      bool
}

func (f *batchFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.batch, "batch", "", "run once for each CSV row or JSON line of a `file`; - is standard input")
	flags.Func("each", "run once for each file in a folder, or that a quoted `glob` matches", func(pattern string) error {
		f.each, cmd.Args = pattern, argsWithEach
		return nil
	})
	flags.StringVar(&f.as, "as", "", "the `field` that takes each file (default: the flow's only file field)")
	flags.StringVar(&f.output, "output", "", "write a batch's results to a CSV `file`; - is standard output")
	flags.StringSliceVar(&f.fields, "fields", nil, "the columns of --output, as `paths` such as total,buyer.name,reply (default: all)")
	flags.IntVar(&f.concurrency, "concurrency", 8, "how many lines of a batch run at a time")
	flags.BoolVar(&f.withState, "state", false, "include the state in a batch's JSON results")
	flags.BoolVar(&f.restart, "restart", false, "run every line of an unfinished batch afresh")
}

// argsWithEach refuses a glob that the shell has expanded: a batch is recognized by its
// pattern, so with a list of names it would start afresh whenever one of them changed.
func argsWithEach(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return usageError(cmd, errors.New("--each takes one folder or pattern; put a pattern in quotes, as in --each 'scans/*.pdf', so that the shell leaves it alone"))
	}
	return argsAsInUse(cmd, args)
}

// checkBatchFlags reports whether the flags ask for a batch.
func checkBatchFlags(cmd *cobra.Command) (isBatch bool, err error) {
	given := cmd.Flags().Changed
	isBatch = given("batch") || given("each")
	for _, name := range []string{"message", "attach", "thread", "at", "events"} {
		if isBatch && given(name) {
			return false, fmt.Errorf("--%s is for a single run, and does not go with --batch or --each", name)
		}
	}
	for _, name := range []string{"restart", "output"} {
		if !isBatch && given(name) {
			return false, fmt.Errorf("--%s needs --batch or --each", name)
		}
	}
	switch {
	case given("batch") && given("each"):
		err = errors.New("--batch and --each do not go together")
	case given("as") && !given("each"):
		err = errors.New("--as needs --each")
	case given("fields") && !given("output"):
		err = errors.New("--fields needs --output FILE.csv, or --output - to print the table")
	case given("output") && (given("json") || given("state")):
		err = errors.New("--output writes CSV, and does not go with --json or --state")
	}
	return isBatch, err
}

func checkConcurrency(n int) error {
	const limit = 100_000
	if n < 1 || n > limit {
		return fmt.Errorf("--concurrency must be from 1 to %d", limit)
	}
	return nil
}

func (a *app) runBatch(cmd *cobra.Command, flow *dsl.Flow, shared engine.Input, f *runFlags) (err error) {
	ctx := cmd.Context()
	shared.User = a.user // for the lines that name none
	config := batch.Config{Shared: shared, Options: f.options, Concurrency: f.concurrency, WithState: f.withState, Restart: f.restart, Notify: a.notify}
	if err := checkConcurrency(f.concurrency); err != nil {
		return err
	}
	makeRoomForLines(f.concurrency)
	config.Print = a.printJSONResult
	if cmd.Flags().Changed("output") {
		if err := a.writeTable(&config, flow.Graph, &f.batchFlags); err != nil {
			return err
		}
	}
	noun := "line"
	switch {
	case !cmd.Flags().Changed("each"):
		config.Source, err = a.readBatch(ctx, f.batch, flow.Graph)
	case f.each == "":
		err = errors.New("--each is empty")
	default:
		noun = "file"
		config.Source, err = batch.Each(f.each, f.as, f.output, flow.Graph)
	}
	if err != nil {
		return err
	}
	for _, note := range config.Source.Notes {
		a.notify(note)
	}
	ignoreClosedPipe()
	stopBar := a.showProgress(&config, noun+"s", f.output == "" || f.output == "-")
	summary, err := a.operator().RunBatch(ctx, flow, config)
	stopBar()
	if err != nil {
		return err
	}
	return a.reportBatch(ctx, summary, config.Source.Name, noun)
}

// readBatch gives way to Ctrl-C while a pipe is silent.
func (a *app) readBatch(ctx context.Context, path string, graph *engine.Graph) (*batch.Source, error) {
	r, err := a.openSource(path)
	if err != nil {
		return nil, err
	}
	var source *batch.Source
	read := make(chan error, 1)
	go func() {
		var err error
		source, err = batch.Read(r, path, sourceName(path), graph)
		read <- err
	}()
	select {
	case err := <-read:
		return source, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// showProgress counts the printed lines in a bar.
func (a *app) showProgress(config *batch.Config, label string, toStdout bool) (stop func()) {
	if !a.stderr.colour {
		return func() {}
	}
	counter, printLine := a.startCounter(label, config.Source.Count()), config.Print
	config.Print = func(source string, result *engine.Result) (err error) {
		counter.step(func() {
			if toStdout && a.stdout.terminal {
				counter.bar.clear()
			}
			err = printLine(source, result)
		})
		return err
	}
	return counter.stop
}

func (a *app) reportBatch(ctx context.Context, s batch.Summary, name, noun string) error {
	again := "; the same command goes on from there"
	if a.config.DB == service.MemoryDB {
		again = ""
	}
	if s.Pending > 0 && s.Stopped == nil {
		a.notify(count(s.Pending, "line") + " did not start, as an earlier line of the thread has not ended; if that one waits, graphrun resume answers it")
	}
	switch {
	case ctx.Err() != nil:
		return exitError{exitInterrupted, fmt.Errorf("interrupted after %s%s", count(s.Lines, noun), again)}
	case errors.Is(s.Stopped, batch.ErrOtherSettings):
		return s.Stopped
	case s.Stopped != nil:
		return exitError{exitFailed, fmt.Errorf("stopped after %s: %w%s", count(s.Lines, noun), s.Stopped, again)}
	case s.Failed > 0:
		return exitError{exitFailed, fmt.Errorf("%d of %s failed%s", s.Failed, count(s.Lines, noun), again)}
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
