package mcp

import (
	"cmp"
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/queue"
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

// begin does what the arguments ask for.
func (c *call) begin(ctx context.Context) error {
	args, err := c.readArguments()
	if err != nil {
		return err
	}
	request := &args.Request
	speaks := request.Message != "" || len(request.Attach) > 0
	thread, err := c.Runs.ThreadFor(ctx, args.thread, speaks || len(args.fields) > 0)
	if err = cmp.Or(err, thread.CheckOwner(c.flow.Graph.Name, "")); err != nil {
		return err
	}
	onlyThread := !speaks && (thread.Head != "" || c.Runs.Pending(thread.ID))
	// The schema makes a model send required fields every time. They must not undo a run's work, or start it again.
	if !onlyThread && thread.Status != engine.Waiting {
		c.setFields(request, args.fields)
	} else if len(args.fields) > 0 {
		c.Notes = append(c.Notes, "The fields were not set, since only a new run takes them. To start anew, leave out thread.")
	}
	switch answers := service.AnswerIn(request.Message, thread.Status); {
	case answers != nil:
		request.Message, request.Continue, request.Answers = "", true, answers
	case onlyThread:
		if err := c.look(ctx, thread.ID); err != nil {
			return err
		}
		if request.Continue = c.mayRetry(c.head); !request.Continue {
			return failureOf(c.head)
		}
	}
	return c.run(ctx, thread, request)
}

func failureOf(head *engine.Result) error {
	if head.Failure == nil {
		return nil
	}
	return web.Invalidf("%v", head.Failure)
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
		c.addReply(latestReply(c.head.State[c.flow.Graph.Conversation]))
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

func (c *call) addReply(said string) {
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
		c.addReply(service.ReplyWith(outcome.Result, func(engine.Question) bool { return false }))
	case outcome.Status == queue.Pending: // the next server takes it up, so its thread's id is needed
		c.head = &engine.Result{Status: engine.Running}
	default:
		c.head, _ = c.Threads.Show(ctx, thread.ID, "") // to say what it waits for, if it exists
	}
	if outcome.Status == queue.Interrupted {
		return web.Invalidf("the run was cancelled")
	}
	if outcome.Failure != nil {
		return web.Invalidf("%s", outcome.Failure.Message)
	}
	return nil
}
