package mcp

import (
	"context"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service/queue"
)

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
		if message, isProgress := c.progressOf(e); isProgress {
			doing = message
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
