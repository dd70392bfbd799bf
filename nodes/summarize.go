package nodes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

func summarizeSpec() Spec {
	return Spec{
		Type:    "summarize",
		Summary: "Folds the older messages into a rolling summary, and removes them.",
		Description: "A system message at the head stays, and so does the message of a user who has no answer yet. " +
			"A tool call and its results stay or go together. If the model fails or says nothing, nothing is removed. " +
			"Put the summary in an `llm` node's `system` for the model to see it.",
		Options: []Option{
			{Name: "keep", Kind: Setting, Type: intType, Min: new(0.0), Default: 5, Description: "How many of the newest messages stay."},
			{Name: "into", Kind: EditField, Default: "summary", MustBeRead: true, Accepts: []value.Kind{value.String}, Description: "The field that holds the summary."},
			preferOption(),
			{Name: "instructions", Kind: Text, Description: "What else the model should know, such as what matters most or how long to be."},
			{
				Name: "part_tokens", Kind: Setting, Type: intType, Min: new(100.0), Default: 6000,
				Description: "The most tokens of conversation in one request. A longer backlog is summarized in parts, oldest first.",
			},
			modelOption,
			messagesOption(EditField),
		},
		Category:         engine.CategoryModel,
		ShortensMessages: true,
		OnlyShows:        true,
		Example: `version: 1
state:
  messages: messages
  summary: string
nodes:
  answer:
    type: llm
    system: "Earlier in this conversation: ${state.summary}"
  compact:
    type: summarize
    when: len(state.messages) > 20
    keep: 5
edges:
  - from: START
    to: answer
  - from: answer
    to: compact
`,
		Build: buildSummarize,
	}
}

type summarizeNode struct {
	model                          Model
	keep, instructions, partTokens Template
	preferred                      func(value.Message) bool
	conversation, into             Field
}

func buildSummarize(b Builder) engine.Action {
	n := &summarizeNode{
		model: b.Model("model"), keep: b.Template("keep"), instructions: b.Template("instructions"),
		partTokens: b.Template("part_tokens"), preferred: preference(b), conversation: b.Field("messages"), into: b.Field("into"),
	}
	return n.run
}

func (n *summarizeNode) run(ctx context.Context, task *engine.Task) error {
	e := evaluator{env: task}
	keep, instructions, partTokens := eval[int](&e, n.keep), eval[string](&e, n.instructions), eval[int](&e, n.partTokens)
	if e.err != nil {
		return e.err
	}
	messages := n.conversation.messages(task)
	_, backlog := partition(messages, keptVerbatim(messages, keep, n.preferred))
	if len(backlog) == 0 {
		return nil
	}
	summary, _ := task.Field(n.into.Name).(string)
	system := summaryInstructions(messages, instructions)
	for _, part := range transcriptParts(backlog, partTokens) {
		reply, err := generate(ctx, task, n.model, summaryPrompt(system, summary, part), nil)
		if err != nil {
			return err
		}
		if summary = strings.TrimSpace(reply.Content); summary == "" {
			return modelError{fmt.Errorf("model %s gave an empty summary, so no message was removed", n.model.Name())}
		}
	}
	if err := task.Overwrite(n.into.Name, summary); err != nil {
		return err
	}
	return n.conversation.remove(task, backlog)
}

// keptVerbatim reports, for each message, whether it stays instead of being
// summarized.
func keptVerbatim(messages []value.Message, keep int, preferred func(value.Message) bool) []bool {
	rule := trimRule{limit: keep, cost: countAsOne, keepSystem: true, preferred: preferred}
	if len(messages) > 0 && messages[0].Role == value.RoleSystem {
		rule.limit = min(keep, len(messages)) + 1 // it is not one of the newest
	}
	stays := rule.choose(messages)
	question := lastOfRole(messages, value.RoleUser)
	if question < 0 || slices.ContainsFunc(messages[question:], isAnswer) {
		return stays
	}
	// The model still needs the question, and the tool calls that it is in the middle of.
	for _, b := range messageGroups(messages) {
		if b.start <= question && question < b.end || b.end == len(messages) {
			b.mark(stays)
		}
	}
	return stays
}

func isAnswer(m value.Message) bool { return m.Role == value.RoleAssistant && len(m.ToolCalls) == 0 }
