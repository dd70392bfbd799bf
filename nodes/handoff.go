package nodes

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lists"
)

// An Agent is a node to which another may hand the conversation.
type Agent struct{ Name, Description string }

// handoffs are offered to a model as tools, but are answered without a call.
type handoffs []*Tool

func handoffsTo(agents []Agent) handoffs {
	return lists.Map(agents, func(a Agent) *Tool {
		return &Tool{ToolSpec: ToolSpec{
			Name: toolcall.HandoffPrefix + a.Name, Description: cmp.Or(a.Description, "Passes the conversation to "+a.Name+"."),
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

// Tools leaves out the agents that would not run. Without a task it returns all.
func (h handoffs) Tools(_ context.Context, task *engine.Task) ([]*Tool, error) {
	if task == nil {
		return h, nil
	}
	return slices.DeleteFunc(slices.Clone(h), func(t *Tool) bool {
		_, available := task.HandoffTarget(strings.TrimPrefix(t.Name, toolcall.HandoffPrefix))
		return !available
	}), nil
}

// answerHandoffs gives the handoffs among calls their results. The first is made, once the step ends.
func answerHandoffs(task *engine.Task, calls []pendingCall) (handsOff bool, err error) {
	to := ""
	for i := range calls {
		name, hasPrefix := strings.CutPrefix(calls[i].Name, toolcall.HandoffPrefix)
		if !hasPrefix {
			continue
		}
		switch node, available := task.HandoffTarget(name); {
		case node == "":
		case to != "":
			calls[i].result = "error: the conversation has already gone to " + to
		case !available:
			calls[i].result = "error: " + node + " cannot take the conversation now"
		default:
			to, calls[i].result = node, "Transferred. You are now "+node+", and go on with the user's request."
		}
	}
	if to == "" {
		return false, nil
	}
	return true, task.HandOff(to)
}
