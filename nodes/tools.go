package nodes

import (
	"cmp"
	"context"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

func toolsSpec() Spec {
	return Spec{
		Type:    "tools",
		Summary: "Runs the tool calls that a model asked for.",
		Description: "It runs this run's unanswered calls, and adds a `tool` message for each. " +
			"A model can run only the tools that its own node offered. An unknown tool, wrong arguments, " +
			"a failure or a refused approval becomes that call's result, for the model to read.",
		Options:    append([]Option{messagesOption(EditField)}, roundOptions...),
		NoForEach:  true,
		Salvage:    true,
		Category:   engine.CategoryTool,
		InRequests: []string{"concurrency", "max_calls"},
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
	round        toolRound
}

func buildTools(b Builder) engine.Action {
	return toolsNode{conversation: b.Field("messages"), offered: b.OfferedTools(), round: buildRound(b)}.run
}

func (n toolsNode) run(ctx context.Context, task *engine.Task) error {
	// An agent answers its own calls.
	added := slices.DeleteFunc(slices.Clone(task.Added(n.conversation.Name)), func(m value.Message) bool { return task.IsContinuing(m.Author) })
	history := n.conversation.messages(task)
	answers, err := n.round.run(ctx, task, n.offered(), history, unansweredCalls(history, added))
	if len(answers) == 0 {
		return err
	}
	return cmp.Or(n.conversation.Write(task, answers), err)
}
