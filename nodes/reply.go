package nodes

import (
	"context"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

func replySpec() Spec {
	return Spec{
		Type:        "reply",
		Summary:     "Says something to the user, with no model.",
		Description: "The text is added to the conversation, if the state has one. An empty text says nothing.",
		Options: []Option{
			{Name: "text", Kind: Text, Required: true, Description: "What to say."},
			citeOption,
		},
		Category:  engine.CategoryReply,
		OnlyShows: true,
		Example: `version: 1
state:
  messages: messages
nodes:
  echo:
    type: reply
    text: You said ${input}
edges:
  - from: START
    to: echo
`,
		Build: buildReply,
	}
}

func buildReply(b Builder) engine.Action {
	template, cite, conversation := b.Template("text"), b.Field("cite"), b.Conversation()
	return func(_ context.Context, task *engine.Task) error {
		e := evaluator{env: task}
		text := eval[string](&e, template)
		if text == "" {
			return e.err
		}
		message := value.Message{ID: task.NewMessageID(), Role: value.RoleAssistant, Content: text, Sources: cite.sources(task)}
		if err := conversation.Write(task, []value.Message{message}); err != nil {
			return err
		}
		task.Say(message.ID, text)
		return nil
	}
}

// sources returns where the documents in the field come from, each place once.
func (f Field) sources(task *engine.Task) []string {
	documents, _ := task.Field(f.Name).([]value.Document)
	var sources []string
	for _, d := range documents {
		if d.Source != "" && !slices.Contains(sources, d.Source) {
			sources = append(sources, d.Source)
		}
	}
	return sources
}
