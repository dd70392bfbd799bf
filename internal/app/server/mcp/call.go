package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/messages"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/queue"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// A call is one use of a tool: a run, and one more for each round of answers.
type call struct {
	caller
	carried
	server  *Server
	message *sdk.CallToolRequest
	flow    *catalog.Flow

	head     *engine.Result // the thread as it now stands; nil if it is not known
	lastSaid string         // by the latest run
	steps    int            // reported as progress
}

// carried is what a call keeps between rounds. Without a session the client holds it
// meanwhile, and gains nothing by changing it: the service checks whose thread it is.
type carried struct {
	Thread string
	Said   []string
	Notes  []string
	Rounds int
}

func (s *Server) handlerOf(flow string) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (_ *sdk.CallToolResult, err error) {
		c := &call{caller: s.callerOf(request), server: s, message: request}
		var questions *sdk.CallToolResult
		if c.flow, err = c.RunnableFlow(flow); err == nil {
			questions, err = c.converse(ctx)
		}
		if questions != nil {
			return questions, nil
		}
		return c.result(err), nil
	}
}

// arguments are those of a call, with their files taken out.
type arguments struct {
	thread string
	queue.Request
}

func (c *call) readArguments() (*arguments, error) {
	var given queue.Object
	if raw := c.message.Params.Arguments; len(raw) > 0 {
		if err := json.Unmarshal(raw, &given); err != nil {
			return nil, fmt.Errorf("the arguments: %w", err)
		}
	}
	args, graph := &arguments{Request: queue.Request{FromModel: true, Set: queue.Object{}}}, c.flow.Graph
	fields := map[string]engine.Field{}
	for _, f := range c.inputs(graph) {
		fields[argumentOf(graph, f.Name)] = f
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		var err error
		switch f, isField := fields[name]; {
		case isField:
			args.Set[f.Name], err = messages.ReadFiles(f.Type, given[name], &args.Uploads)
		case name == messageArg:
			args.Message, err = textOf(given[name])
		case name == threadArg:
			args.thread, err = textOf(given[name])
		default:
			known := append([]string{messageArg, threadArg}, slices.Sorted(maps.Keys(fields))...)
			err = errors.New("there is no such argument" + spell.HintOrList(name, known, "the arguments are"))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	said, files, err := messages.ReadAnswer(args.Message, &args.Uploads)
	if args.Message, args.Attach = value.Text(said), files; err != nil {
		return nil, fmt.Errorf("%s: %w", messageArg, err)
	}
	if c.request != nil {
		err = c.request.CheckSize(args.Message, args.Set)
	}
	return args, err
}

// textOf takes null for absent, as some models write it.
func textOf(given any) (string, error) {
	text, isText := given.(string)
	if !isText && given != nil {
		return "", fmt.Errorf("expected text, got %.60s", value.JSON(given))
	}
	return text, nil
}

// begin does what the arguments ask for.
func (c *call) begin(ctx context.Context) error {
	args, err := c.readArguments()
	if err != nil {
		return err
	}
	request := &args.Request
	speaks := request.Message != "" || len(request.Attach) > 0
	thread, err := c.Runs.ThreadFor(ctx, args.thread, speaks || len(request.Set) > 0)
	if err = cmp.Or(err, thread.CheckOwner(c.flow.Graph.Name, "")); err != nil {
		return err
	}
	pending := c.Runs.Pending(thread.ID)
	onlyThread := !speaks && (thread.Head != "" || pending)
	// The schema makes a model send required fields every time. They must not undo a run's work, or start it again.
	if len(request.Set) > 0 && (onlyThread || thread.Status == engine.Waiting) {
		request.Set, c.Notes = nil, append(c.Notes, "The fields were not set, since only a new run takes them. To start anew, leave out thread.")
	}
	switch answers := service.AnswerIn(request.Message, thread.Status); {
	case answers != nil:
		request.Message, request.Continue, request.Answers = "", true, answers
	case onlyThread && !pending && (thread.Status == engine.Failed || thread.Status == engine.Unfinished):
		request.Continue = true
	case onlyThread:
		return c.look(ctx, thread.ID)
	}
	return c.run(ctx, thread, request)
}

// look reads a thread, and runs nothing.
func (c *call) look(ctx context.Context, thread string) (err error) {
	if c.Runs.Pending(thread) {
		if _, err = c.Runs.List(ctx, thread, 1); err == nil { // it refuses another's
			c.Thread, c.head = thread, &engine.Result{Status: engine.Running}
		}
		return err
	}
	if c.head, err = c.Threads.Show(ctx, thread, ""); err == nil {
		c.Thread = thread
		c.note(latestReply(c.head.State[c.flow.Graph.Conversation]))
	}
	return err
}

// latestReply returns what a conversation has after the user's last message.
func latestReply(conversation any) string {
	all, _ := conversation.([]value.Message)
	var said []string
	for _, m := range all {
		if m.Role == value.RoleUser {
			said = nil
		} else if m.Role == value.RoleAssistant && m.Content != "" {
			said = append(said, m.Content)
		}
	}
	return joinParagraphs(said...)
}

func (c *call) note(said string) {
	if c.lastSaid = said; said != "" {
		c.Said = append(c.Said, said)
	}
}

// run submits a request, and waits for its end.
func (c *call) run(ctx context.Context, thread engine.Thread, request *queue.Request) error {
	record := queue.Record{Request: request}
	if thread.User == "" {
		record.User = c.server.config.Owner
	}
	token := c.message.Params.GetProgressToken()
	run, err := c.Runs.Submit(ctx, c.flow, thread, record, token != nil)
	if err != nil {
		return err
	}
	c.Thread, c.head = thread.ID, nil
	outcome, err := c.follow(ctx, run, token)
	switch {
	case err != nil:
		if ctx.Err() != nil || c.leavingCancels {
			_ = c.Runs.Cancel(context.WithoutCancel(ctx), run.Thread, run.ID) // it may just have ended
		}
		return err
	case outcome.Result != nil:
		c.head = outcome.Result
		c.note(withoutQuestions(outcome.Result))
	default:
		c.head, _ = c.Threads.Show(ctx, thread.ID, "") // to say what it waits for, if it exists
	}
	if outcome.Status == queue.Interrupted {
		return errors.New("the run was cancelled")
	}
	if outcome.Failure != nil {
		return errors.New(outcome.Failure.Message)
	}
	return nil
}

// withoutQuestions returns a reply without the new questions at its end.
func withoutQuestions(r *engine.Result) string {
	reply := "\n\n" + r.Reply
	for _, text := range slices.Backward(lists.Map(r.Questions, func(q engine.Question) string { return q.Text })) {
		reply = strings.TrimSuffix(reply, "\n\n"+text)
	}
	return strings.TrimPrefix(reply, "\n\n")
}

// follow reports a run's progress until it ends, or the call does. A client
// may give up on a silent call, so a slow node is reported again.
func (c *call) follow(ctx context.Context, run *queue.Run, token any) (queue.Outcome, error) {
	heartbeat := time.NewTicker(web.Heartbeat)
	defer heartbeat.Stop()
	doing := ""
	report := func() {
		if c.steps++; token != nil { // a client that has gone is noticed below
			_ = c.message.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: float64(c.steps), Message: doing})
		}
	}
	observe := func(_ int, e engine.Event) {
		if e.Kind == engine.EventNodeStart {
			doing = c.progressOf(e)
			report()
		}
	}
	for next := 0; ; {
		var more <-chan struct{}
		if next, more = run.Feed.Read(next, observe); more == nil {
			return run.Wait(context.WithoutCancel(ctx))
		}
		select {
		case <-more:
		case <-heartbeat.C:
			report()
		case <-ctx.Done():
			return queue.Outcome{}, ctx.Err()
		case <-c.present.Done():
			return queue.Outcome{}, c.present.Err()
		}
	}
}
