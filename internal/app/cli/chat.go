package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/runner"
)

const chatHelp = `/state    the thread's state
/history  its checkpoints
/undo     take back the last run; tool calls and long-term memory stay
/memory   what is remembered about you
/attach   PATH: send that file with your next message
/help     this list
Other words that start with / go to the flow. Ctrl-D ends the chat.
`

// A chat is a conversation on one thread.
type chat struct {
	*app
	turnFlags
	flow      *dsl.Flow
	edits     engine.Edits // for the next turn
	attached  []value.File // likewise
	status    engine.Status
	recompile func() (*dsl.Flow, error) // without the vars of the run that was waiting
}

func (a *app) chatCommand() *cobra.Command {
	c := &chat{app: a}
	var vars, attach []string
	var edits editFlags
	cmd := &cobra.Command{
		Use:   "chat FLOW",
		Short: "Talk to a flow in the terminal",
		Long:  "Talk to a flow in the terminal. Each line is a message, or one of:\n\n" + chatHelp,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if c.flow, err = a.prepareFlow(cmd, args[0], vars, &c.turnFlags, engine.Waiting); err != nil {
				return err
			}
			c.recompile = func() (*dsl.Flow, error) { return a.prepareFlow(cmd, args[0], vars, new(c.turnFlags)) }
			if c.edits, err = a.readEdits(edits, c.flow.Graph); err != nil {
				return err
			}
			if c.attached, err = addFiles(&c.edits, attach); err != nil {
				return err
			}
			return c.converse(cmd.Context(), args[0])
		},
	}
	a.declareTurn(cmd, &c.turnFlags)
	edits.declare(cmd)
	varFlag(cmd, &vars)
	cmd.Flags().StringArrayVar(&attach, "attach", nil, "send a `file` with the first message")
	cmd.Flags().BoolVar(&c.json, "json", false, "print each turn's result as a line of JSON")
	return cmd
}

func (c *chat) converse(ctx context.Context, path string) error {
	named := c.target.Thread != ""
	if named {
		if err := c.rejoin(ctx); err != nil {
			return err
		}
	}
	runner, unusable, rejoined := c.client().Runner(c.flow), false, c.status == engine.Waiting
	var err error
	for line, readErr := range c.typedLines(ctx, c.flow.Graph.Name+": /help lists the commands, Ctrl-D ends the chat") {
		if err = readErr; err != nil {
			break
		}
		if rejoined && c.status != engine.Waiting {
			if c.flow, err = c.recompile(); err != nil {
				break
			}
			runner, rejoined = c.client().Runner(c.flow), false
		}
		if err := c.handle(ctx, runner, line); err != nil {
			c.printError(err)
			unusable = true
		}
		if err = context.Cause(ctx); err != nil {
			break
		}
	}
	if !named && c.target.Thread != "" && c.config.DB != service.MemoryDB {
		c.notify(fmt.Sprintf("to continue: graphrun chat %s --thread %s%s", shellWord(path), c.target.Thread, c.repeated))
	}
	if err == nil && (unusable || c.status == engine.Failed) && !c.interactive() {
		return exit(exitFailed)
	}
	return err
}

// rejoin checks that an existing thread can be used, and repeats its questions.
func (c *chat) rejoin(ctx context.Context) error {
	thread, err := c.threads().Show(ctx, c.target.Thread, "")
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err != nil:
		return err
	}
	if err := (engine.Thread{ID: thread.Thread, Flow: thread.Flow}).CheckOwner(c.flow.Graph.Name, ""); err != nil {
		return err
	}
	c.target.User, c.status = thread.User, thread.Status
	for _, q := range thread.Questions {
		c.prose().printf("%s\n", c.prose().safe(q.Text))
	}
	return nil
}

// prose returns the stream for text that is no result.
func (c *chat) prose() *stream {
	if c.json {
		return c.stderr
	}
	return c.stdout
}

func (c *chat) handle(ctx context.Context, runner runner.Runner, line string) error {
	command := strings.TrimSpace(line)
	if c.target.Thread == "" && (command == "/state" || command == "/history" || command == "/undo") {
		c.notify("nothing has been said yet")
		return nil
	}
	if word, path, _ := strings.Cut(command, " "); word == "/attach" {
		return c.attach(path)
	}
	switch command {
	case "/help":
		c.prose().printf("%s", chatHelp)
		return nil
	case "/memory":
		ns := memory.UserNamespace(cmp.Or(c.target.User, c.user, engine.DefaultUser))
		mine, err := c.client().Memory(ns)
		if err != nil {
			return err
		}
		return c.listMemory(ctx, &memoryCall{Client: mine, ns: ns}, memory.Filter{})
	case "/state":
		return c.showThread(ctx, c.target.Thread, "")
	case "/history":
		return c.showHistory(ctx, c.target.Thread, engine.HistoryFilter{})
	case "/undo":
		err := c.threads().Undo(ctx, c.flow.Graph, c.target.Thread)
		if err == nil {
			c.notify("the last run is undone")
		}
		return err
	default:
		return c.say(ctx, runner, line)
	}
}

// attach takes a path as a terminal writes it when a file is dropped there.
func (c *chat) attach(path string) error {
	path = strings.TrimSpace(path)
	if _, err := os.Stat(path); err != nil {
		path = strings.ReplaceAll(strings.Trim(path, `'"`), `\ `, " ")
	}
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, _ := os.UserHomeDir() // without one, the file is not found
		path = filepath.Join(home, rest)
	}
	if path == "" {
		return errors.New("/attach needs the path of a file")
	}
	file, err := addFile(&c.edits, path)
	if err == nil {
		c.attached = append(c.attached, file)
		c.notify(file.Name + " goes with your next message")
	}
	return err
}

func (c *chat) say(ctx context.Context, runner runner.Runner, message string) error {
	input := engine.Input{Target: c.target, Edits: c.edits, Message: message, Attach: c.attached, Vars: c.flow.Vars}
	if answers := service.AnswerIn(message, c.status); answers != nil {
		input = engine.Input{Target: c.target, Edits: engine.Edits{Uploads: c.edits.Uploads}, Attach: c.attached, Continue: true, Answers: answers}
	}
	w := c.newWatcher(&c.turnFlags)
	defer w.stopBusy()
	result, err := runner.Start(ctx, input, w.options)
	if c.attached = nil; err != nil { // they may be why it was refused
		return err
	}
	c.target.Thread, c.target.User, c.edits, c.status = result.Thread, result.User, engine.Edits{}, result.Status
	if c.json {
		c.stdout.printJSONLine(report.OfResult(result))
	}
	switch {
	case result.Failure != nil:
		c.printError(result.Failure)
	case result.Status == engine.Paused:
		c.notify("paused before " + strings.Join(result.Next, ", "))
	case len(result.Questions) > 1:
		c.notify("answer each as ID=TEXT:" + listQuestions(result.Questions))
	case result.Reply == "" && result.Status == engine.Done && !c.json:
		c.stdout.printJSON(result.State)
	}
	return nil
}
