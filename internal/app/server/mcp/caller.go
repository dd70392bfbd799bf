package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/queue"
)

// A caller is whoever sent one message. The service keeps from an end user what is not
// theirs. These methods are all that treats them differently here.
type caller struct {
	service.Client
	request *web.Request // nil on standard input

	present        context.Context // ends when a result can no longer reach them
	leavingCancels bool            // else only a notification cancels a call
}

func (c caller) isEndUser() bool { return c.EndUser() != "" }

// name tells callers apart. It is never empty, since the SDK would then bind the session to nobody.
func (c caller) name() string { return "user:" + c.EndUser() }

// inputs returns the fields that a call may set.
func (c caller) inputs(graph *engine.Graph) []engine.Field {
	_, writable := c.Fields(graph)
	return slices.DeleteFunc(slices.Clone(writable), func(f engine.Field) bool {
		return f.Name == graph.Conversation || !f.Required && f.Public != engine.PublicWrite
	})
}

// outputs returns the fields that a result may show.
func (c caller) outputs(graph *engine.Graph) []engine.Field {
	readable, _ := c.Fields(graph)
	return slices.DeleteFunc(slices.Clone(readable), func(f engine.Field) bool { return f.Name == graph.Conversation })
}

// setFields replaces the fields' values. An end user may only write through their reducers.
func (c caller) setFields(request *queue.Request, fields queue.Object) {
	if c.isEndUser() {
		request.Writes = fields
	} else {
		request.Set = fields
	}
}

// mayRetry reports whether a call with no message goes on with a run that has stopped. After a refusal that would
// ask the person again, and the model would never learn of their no. An end user cannot see why a run failed.
func (c caller) mayRetry(head *engine.Result) bool {
	return head.Status == engine.Unfinished || head.Status == engine.Failed && !c.isEndUser() && !errors.Is(head.Failure, engine.ErrDenied)
}

// progressOf describes the start of a node. An end user sees only that one has ended.
func (c caller) progressOf(e engine.Event) (message string, isProgress bool) {
	switch {
	case c.isEndUser():
		return "", e.Kind == engine.EventNodeEnd
	case e.Kind == engine.EventNodeStart && e.Items > 0:
		return fmt.Sprintf("%s (%d of %d)", e.Node, e.Index+1, e.Items), true
	default:
		return e.Node, e.Kind == engine.EventNodeStart
	}
}

func (c caller) textOfError(err error) string {
	if c.request == nil {
		return err.Error()
	}
	if web.StatusOf(err) >= http.StatusInternalServerError && !errors.Is(err, context.Canceled) && !errors.Is(err, queue.ErrStopping) {
		c.request.Log.Error("a request failed", "route", c.request.Pattern, "error", err)
	}
	return c.request.TextOf(err)
}
