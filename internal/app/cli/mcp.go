package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/server"
	"github.com/graphrun/graphrun/internal/app/server/mcp"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/queue"
)

type mcpFlags struct {
	watch, trace bool
	logLevel     string
}

func (a *app) mcpCommand() *cobra.Command {
	var f mcpFlags
	cmd := &cobra.Command{
		Use:   "mcp PATH…",
		Short: "Offer flows as MCP tools, on standard input and output",
		Long:  "Offer the flows in files and folders as tools to the MCP client that starts this command. Over HTTP, serve does the same at /mcp.",
		RunE:  func(cmd *cobra.Command, paths []string) error { return a.serveMCP(cmd.Context(), paths, &f) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.watch, "watch", false, "reload flows when they are edited")
	flags.BoolVar(&f.trace, "trace", false, "keep the requests and replies of calls, for threads trace")
	flags.StringVar(&f.logLevel, "log-level", "warn", "debug, info, warn or error")
	return cmd
}

func (a *app) serveMCP(ctx context.Context, paths []string, f *mcpFlags) error {
	log, err := a.newLogger(f.logLevel, "text")
	if err != nil {
		return err
	}
	a.config.Notify = func(text string) { log.Warn(text) }
	flows, err := a.operator().LoadFlows(ctx, paths, log)
	if err == nil && !f.watch {
		err = flows.Usable()
	}
	if err != nil {
		return err
	}
	limits := server.DefaultLimits()
	runs, stop, err := a.operator().StartQueue(ctx, queue.Config{
		MaxRuns: limits.MaxRuns, MaxQueue: limits.MaxQueue, Trace: f.trace, Log: log,
		OnEnd: func(o queue.Outcome) { log.Info("run", "flow", o.Flow, "thread", o.Thread, "status", o.Status) },
	}, f.watch)
	if err != nil {
		return err
	}
	defer stop()
	defer func() { // cancelled runs record their end; one that was adopted is left to the next process
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		runs.Close(ctx)
	}()

	config := mcp.Config{Flows: flows, Watch: f.watch, Version: version(), Log: log, HowToDecide: a.howToDecide}
	if a.user == "" {
		config.Owner = engine.DefaultUser
	}
	tools := mcp.New(config)
	defer tools.Close()
	if a.stdout.terminal {
		a.notify("waiting for an MCP client's messages; name this command in the client's settings")
	}
	ignoreClosedPipe()
	err = tools.ServeStdio(ctx, a.client(), a.stdin, os.Stdout, int(limits.MaxBody+limits.MaxUpload))
	if err != nil && ctx.Err() == nil {
		return failure(ctx, fmt.Errorf("the connection to the MCP client: %w", err))
	}
	return nil
}

// howToDecide names the folder and the database, since the client chose them and the person may not know.
func (a *app) howToDecide(flow *catalog.Flow, thread, question string) string {
	flags := a.repeated
	switch db := a.config.DB; {
	case db == service.MemoryDB:
		return "it cannot be answered with this client while graphrun mcp has --db :memory:. Give it a file, and start anew."
	case db == service.DefaultDB, strings.Contains(flags, " --db "):
	case service.IsDatabaseURL(db):
		flags += " --db URL" // it may hold a password
	default:
		flags += " --db " + shellWord(db)
	}
	folder, _ := os.Getwd() // if it is gone, so is the way to the flow
	return fmt.Sprintf("in the folder %s, run `graphrun resume %s --thread %s%s --answer %s=ANSWER`. For an approval, ANSWER is yes or no.",
		folder, shellWord(flow.Files[0]), shellWord(thread), flags, question)
}
