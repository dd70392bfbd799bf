package nodes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
)

func toolsSpec() Spec {
	return Spec{
		Type:    "tools",
		Summary: "Runs the tool calls that a model asked for.",
		Description: "It runs this run's unanswered calls at once, and adds a `tool` message for each. " +
			"A model can run only the tools that its own node offered. An unknown tool, wrong arguments, " +
			"a failure or a refused approval becomes that call's result, for the model to read.",
		Options:   []Option{messagesOption(EditField)},
		NoForEach: true,
		Salvage:   true,
		Category:  engine.CategoryTool,
		Example: `version: 1
tools:
  add:
    description: Adds two numbers.
    parameters:
      a: number
      b: number
    expr: args.a + args.b
state:
  messages: messages
nodes:
  agent:
    type: llm
    tools: [add]
  act:
    type: tools
edges:
  - from: START
    to: agent
  - from: agent
    to: act
    when: has_tool_calls(state.messages) && run.visits.act < 5
  - from: agent
    to: END
  - from: act
    to: agent
`,
		Build: buildTools,
	}
}

type toolsNode struct {
	conversation Field
	offered      func() []Toolset
}

func buildTools(b Builder) engine.Action {
	return toolsNode{conversation: b.Field("messages"), offered: b.OfferedTools()}.run
}

func (n toolsNode) run(ctx context.Context, task *engine.Task) error {
	calls := unansweredCalls(n.conversation.messages(task), task.Added(n.conversation.Name))
	results, cutOff := make([]any, len(calls)), make([]bool, len(calls))
	errs := task.Parallel(ctx, branchNames(calls), func(ctx context.Context, i int, task *engine.Task) error {
		tool, err := findTool(ctx, task, n.offered(), calls[i].Name)
		if err == nil {
			uncertain := tool.Approve && repeatsUnknownOutcome(n.conversation.messages(task), calls[i])
			results[i], err = tool.call(ctx, task, calls[i].Args, engine.Request{KeepFailure: true, Uncertain: uncertain})
		}
		cutOff[i] = ctx.Err() != nil
		return err
	})
	var answers []value.Message
	var stopped error
	for i, err := range errs {
		answer := value.Message{Role: value.RoleTool, ToolCallID: calls[i].ID, Content: value.Text(results[i])}
		switch _, failed := errors.AsType[*engine.Failure](err); {
		case err == nil:
		case errors.Is(err, engine.ErrWaiting):
			return err
		case cutOff[i]: // the answers are kept if this is a timeout that on_error catches
			answer.Content, stopped = "error: the call did not finish, and "+unknownOutcome, err
		case failed:
			answer.Content = "error: " + err.Error()
		default:
			continue // the run is over, and this call has no result to keep
		}
		answers = append(answers, answer)
	}
	if len(answers) == 0 {
		return nil
	}
	return cmp.Or(n.conversation.Write(task, answers), stopped)
}

// unknownOutcome is in the result of a call that was sent and got no answer.
const unknownOutcome = "may have taken effect"

// repeatsUnknownOutcome reports whether a call repeats an earlier one that was sent
// and never answered.
func repeatsUnknownOutcome(conversation []value.Message, call value.ToolCall) bool {
	results := toolcall.Results(conversation)
	for i, m := range slices.Backward(conversation) {
		for _, earlier := range m.ToolCalls {
			at, answered := results[toolcall.At{Message: i, ID: earlier.ID}]
			if !answered || earlier.Name != call.Name || value.JSON(earlier.Args) != value.JSON(call.Args) {
				continue
			}
			if text := conversation[at].Content; !strings.HasPrefix(text, "error:") || strings.Contains(text, unknownOutcome) {
				return strings.HasPrefix(text, "error:")
			}
		}
	}
	return false
}

// branchNames names calls, for the journal, by their tool and arguments. Ids would
// change when a retry asks the model again, and positions when a call is edited out of
// its message.
func branchNames(calls []value.ToolCall) []string {
	names, seen := make([]string, len(calls)), map[[sha256.Size]byte]int{}
	for i, call := range calls {
		sum := sha256.Sum256([]byte(call.Name + value.JSON(call.Args)))
		names[i] = fmt.Sprintf("%x-%d", sum[:8], seen[sum])
		seen[sum]++
	}
	return names
}

// unansweredCalls leaves out those of earlier runs, which the user has moved on from.
func unansweredCalls(conversation, added []value.Message) []value.ToolCall {
	var calls []value.ToolCall
	results := toolcall.Results(conversation)
	for i, m := range conversation {
		for _, call := range m.ToolCalls {
			_, answered := results[toolcall.At{Message: i, ID: call.ID}]
			if !answered && slices.ContainsFunc(added, func(own value.Message) bool { return own.ID == m.ID }) {
				calls = append(calls, call)
			}
		}
	}
	return calls
}
