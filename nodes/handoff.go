package nodes

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lists"
)

// An Agent is a node to which another may hand the conversation.
type Agent struct{ Name, Description string }

// handoffPrefix begins the name of the tool that hands on to a node.
const handoffPrefix = "transfer_to_"

// handoffs are offered to a model as tools, but are answered without a call.
type handoffs []*Tool

func handoffsTo(agents []Agent) handoffs {
	return lists.Map(agents, func(a Agent) *Tool {
		return &Tool{ToolSpec: ToolSpec{
			Name: handoffPrefix + a.Name, Description: cmp.Or(a.Description, "Passes the conversation to "+a.Name+"."),
			Parameters: json.RawMessage(`{"type":"object","properties":{},"required":[],"additionalProperties":false}`),
		}}
	})
}

func (h handoffs) Known(name string) *Tool {
	if i := slices.IndexFunc(h, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return h[i]
	}
	return nil
}

func (h handoffs) Tools(context.Context, *engine.Task) ([]*Tool, error) { return h, nil }

// answer gives the handoffs among calls their results. The first is made, once the step ends.
func (h handoffs) answer(task *engine.Task, calls []pendingCall) (handsOff bool, err error) {
	to := ""
	for i := range calls {
		switch {
		case h.Known(calls[i].Name) == nil:
		case to != "":
			calls[i].answered = "error: the conversation has already gone to " + to
		default:
			to = strings.TrimPrefix(calls[i].Name, handoffPrefix)
			calls[i].answered = "Transferred. You are now " + to + ", and go on with the user's request."
		}
	}
	if to == "" {
		return false, nil
	}
	return true, task.HandOff(to)
}
