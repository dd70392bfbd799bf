package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service"
)

// A caller is whoever sent one message. Its methods are all that decides what they are shown.
type caller struct {
	service.Client
	request *web.Request // nil on standard input

	present        context.Context // ends when a result can no longer reach them
	leavingCancels bool            // else only a notification cancels a call
}

// name tells callers apart. It is never empty.
func (c caller) name() string { return "operator" }

// inputs returns the fields that a call may set.
func (c caller) inputs(graph *engine.Graph) []engine.Field {
	return slices.DeleteFunc(slices.Clone(graph.Fields), func(f engine.Field) bool { return !f.Required })
}

// outputs returns the fields that a result may show.
func (c caller) outputs(graph *engine.Graph) (fields []value.Field) {
	for _, f := range graph.Fields {
		if f.Name != graph.Conversation {
			fields = append(fields, f.Field)
		}
	}
	return fields
}

// mayRetry reports whether a call with no message goes on with a run that has stopped. After
// a refusal that would ask the person again, and the model would never learn of their no.
func (c caller) mayRetry(head *engine.Result) bool {
	return head.Status == engine.Unfinished || head.Status == engine.Failed && !errors.Is(head.Failure, engine.ErrDenied)
}

// progressOf describes the start of a node.
func (c caller) progressOf(e engine.Event) string {
	if e.Items > 0 {
		return fmt.Sprintf("%s (%d of %d)", e.Node, e.Index+1, e.Items)
	}
	return e.Node
}
