// Package cli is the command line. Each file holds one command, a few related
// ones, or one thing that commands share.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/remote"
)

// The exit codes.
const (
	exitDone        = 0
	exitFailed      = 1 // a run failed, or there are findings
	exitUnusable    = 2 // wrong usage or unusable input; nothing was changed
	exitWaiting     = 3
	exitInterrupted = 130
)

// An exitError ends the process with a code. A command's other errors mean exitUnusable.
type exitError struct {
	code  int
	cause error // nil if the command has printed its errors
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func exit(code int) error {
	if code == exitDone {
		return nil
	}
	return exitError{code: code}
}

// An app is one process's streams, settings and service.
type app struct {
	stdin          *os.File
	stdout, stderr *stream
	settings
	json    bool             // --json, for the commands that have it
	opened  *service.Service // nil until it is needed
	closers []io.Closer
}

// Main runs the command that the process was given, and returns its exit code.
// With a dial it is graphrun-cluster.
func Main(dial remote.Dial) (code int) {
	delayFirstCollection(usualHeap)
	a := &app{stdin: os.Stdin, stdout: newStream(os.Stdout), stderr: newStream(os.Stderr)}
	a.config = service.Config{Version: version(), Getenv: a.getenv, Notify: a.notify, Dial: dial}
	defer func() {
		if cause := recover(); cause != nil {
			a.stderr.printf("graphrun: internal error: %v\n", cause)
			code = exitFailed
		}
	}()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	err := a.rootCommand(len(os.Args) > 1 && os.Args[1] == "run").ExecuteContext(ctx)
	for _, closer := range a.closers {
		if closeErr := closer.Close(); closeErr != nil {
			a.notify(closeErr.Error())
		}
	}
	if err == nil && a.stdout.err != nil && !errors.Is(a.stdout.err, syscall.EPIPE) {
		err = exitError{exitFailed, fmt.Errorf("writing the output: %w", a.stdout.err)}
	}
	return a.exitCodeOf(ctx, err)
}

func (a *app) exitCodeOf(ctx context.Context, err error) int {
	exit, isExit := errors.AsType[exitError](err)
	switch {
	case err == nil:
		return exitDone
	case !isExit && ctx.Err() != nil:
		return exitInterrupted
	case !isExit:
		exit = exitError{exitUnusable, err}
	}
	if exit.cause != nil {
		a.printError(exit.cause)
	}
	return exit.code
}

// rootCommand leaves out the other commands if only run is wanted, since scripts start that many times.
func (a *app) rootCommand(onlyRun bool) *cobra.Command {
	root := &cobra.Command{
		Use:               "graphrun",
		Short:             "Run LLM workflows written as YAML graphs",
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.loadSettings(cmd.Flags()) },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(usageError)
	root.SetHelpFunc(a.tidyHelp(root.HelpFunc()))
	a.declareSettings(root.PersistentFlags())
	if onlyRun && a.config.Dial == nil {
		addCommand(root, a.runCommand())
		return root
	}
	addGroup(root, "Run flows:",
		a.runCommand(),
		a.chatCommand(),
		a.resumeCommand(),
		a.serveCommand(),
		a.mcpCommand(),
	)
	addGroup(root, "Write flows:",
		withoutSettings(a.initCommand()),
		withoutSettings(a.validateCommand()),
		a.diffCommand(),
		a.testCommand(),
		a.evalCommand(),
		a.graphCommand(),
		withoutSettings(a.nodesCommand()),
		withoutSettings(a.schemaCommand()),
		withoutSettings(a.lspCommand()),
	)
	addGroup(root, "Look after data:",
		a.threadsCommand(),
		a.memoryCommand(),
		a.dbCommand(),
		a.indexCommand(),
		a.searchCommand(),
	)
	if a.config.Dial != nil {
		root.Use = "graphrun-cluster"
		a.declareCluster(root.PersistentFlags())
		addGroup(root, "Share the work:", a.workerCommand())
	} else {
		root.AddCommand(absentWorkerCommand())
	}
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		addCommand(root, command)
	}
}

// release is set by the linker in a release build.
var release string

var version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
})

// failure is for a command whose usage was right, but whose work failed.
func failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return exit(exitInterrupted)
	}
	return exitError{exitFailed, err}
}

// Commands returns the tree of commands that Main would have, to be described but not run.
func Commands(dial remote.Dial) *cobra.Command {
	return (&app{settings: settings{config: service.Config{Dial: dial}}}).rootCommand(false)
}

// service returns the process's one service, which is opened when it is first needed.
func (a *app) service() *service.Service {
	if a.opened == nil {
		a.opened = service.Open(a.config)
		a.closers = append(a.closers, a.opened)
	}
	return a.opened
}

// client acts for the user whom --user or GRAPHRUN_USER names, and else for the operator.
func (a *app) client() service.Client { return a.clientFor(a.user) }

func (a *app) clientFor(user string) service.Client {
	if user == "" {
		return a.operator().Client
	}
	return a.service().User(user)
}

// operator is for the commands that concern the whole database, or many users.
func (a *app) operator() service.Operator { return a.service().Operator() }

func (a *app) threads() service.Threads { return a.client().Threads }
