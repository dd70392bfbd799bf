package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lists"
)

func llmSpec() Spec {
	return Spec{
		Type:    "llm",
		Summary: "Asks a model.",
		Description: "It sends `system`, then the conversation, then `prompt`. The type of `into` decides what comes back:\n\n" +
			"| `into` | Result |\n|---|---|\n" +
			"| a `messages` field | an assistant message. It is streamed to the user, unless the flow's conversation is another field |\n" +
			"| a plain `string` | the text, which the user does not see |\n" +
			"| any other type, an enum or a nullable field | JSON of that type; an invalid reply is sent back with the error, at most twice |\n" +
			"| an object that has `reducer: merge` | the same; a key that is null or absent stays as it was |\n" +
			"| a list of fields | the same in one call; a null leaves its field as it was |",
		Options: []Option{
			{Name: "system", Kind: Text, Description: "The instructions."},
			{
				Name: "context", Kind: Text,
				Description: "Text that changes from turn to turn, such as passages. It is sent with the latest user message and is not stored, " +
					"so the provider can cache all that comes before it.",
			},
			{Name: "prompt", Kind: Text, Description: "A last user message, which is not stored. With it, the conversation is sent only if `messages` is given."},
			messagesOption(ReadField),
			{
				Name: "trim", Kind: Group, Options: trimOptions(),
				NoEffect: "here, since with `prompt` the conversation is sent only if `messages` is given",
				Description: "Shortens the conversation that is sent, as the `trim` node would, and leaves the state alone. " +
					"The user's latest message and the latest round of tool calls are always sent; older rounds go first.",
			},
			{Name: "into", Kind: WriteField, Many: true, SameAs: "messages", MayWriteNull: true, Description: "Where the reply goes. By default, the conversation."},
			{
				Name: "tools", Kind: ToolName, Many: true, NoEffect: onlyInConversation,
				Description: "Entries of `tools` that the model may ask for. A `tools` node runs its calls.",
			},
			{
				Name: "tool_choice", Kind: Text, NotEmpty: true, NoEffect: "without `tools`",
				Description: "`auto` lets the model decide, as it does by default. `required` makes it call a tool, a tool's name makes it call that one, and `none` lets it call none.",
			},
			citeOption,
			modelOption,
			{Name: "temperature", Kind: Setting, Type: numberType, Min: new(0.0), Max: new(2.0), Description: "By default the provider's."},
			{Name: "max_tokens", Kind: Setting, Type: intType, Min: new(1.0), Description: "The longest reply allowed. Reaching it is an error."},
		},
		Cacheable:     true,
		Category:      engine.CategoryModel,
		SendsMessages: true,
		OnlyShows:     true,
		Example: `version: 1
state:
  messages: messages
  mood: {type: string, enum: [calm, upset], description: How the customer sounds.}
nodes:
  sense:
    type: llm
    prompt: "How does this customer sound? ${input}"
    into: mood
  answer:
    type: llm
    system: You help a shop's customers. This one is ${state.mood}.
edges:
  - from: START
    to: sense
  - from: sense
    to: answer
`,
		Build: buildLLM,
	}
}

type llmNode struct {
	model                                  Model
	system, prompt, temperature, maxTokens Template
	context, toolChoice                    Template
	conversation, cite                     Field
	into                                   []Field
	nullKeeps                              bool // into is a list, so a null leaves its field as it was
	trim                                   trimRule
	trimLimit                              Template // nil if the conversation is sent whole
	tools                                  []Toolset
}

func buildLLM(b Builder) engine.Action {
	n := &llmNode{
		model: b.Model("model"), system: b.Template("system"), context: b.Template("context"), prompt: b.Template("prompt"),
		temperature: b.Template("temperature"), maxTokens: b.Template("max_tokens"),
	}
	if b.Has("messages") || !b.Has("prompt") {
		n.conversation = b.Field("messages")
		if group := b.Group("trim"); group != nil {
			n.trim, n.trimLimit = buildTrimRule(group)
		}
	}
	if n.into, n.nullKeeps = b.Fields("into"); len(n.into) == 0 {
		return nil
	}
	send := n.writeStructured
	switch t := n.into[0].Type; {
	case n.nullKeeps:
	case t.Kind == value.Messages:
		send, n.cite, n.tools = n.writeMessage, b.Field("cite"), b.Tools("tools")
		if b.Has("tools") {
			n.toolChoice = b.ToolChoice("tool_choice", n.tools)
		}
	case t.Kind == value.String && !t.Nullable && len(t.Enum) == 0:
		send = n.writeText
	}
	return func(ctx context.Context, task *engine.Task) error {
		prompt, err := n.compose(task)
		if err != nil {
			return err
		}
		return send(ctx, task, prompt)
	}
}

func (n *llmNode) compose(task *engine.Task) (Prompt, error) {
	e := evaluator{env: task}
	p := Prompt{MaxTokens: eval[int](&e, n.maxTokens), ToolChoice: eval[string](&e, n.toolChoice)}
	if n.temperature != nil {
		p.Temperature = new(eval[float64](&e, n.temperature))
	}
	if system := eval[string](&e, n.system); strings.TrimSpace(system) != "" {
		p.Messages = append(p.Messages, value.Message{Role: value.RoleSystem, Content: system})
	}
	conversation := n.conversation.messages(task)
	if rule := n.trim; n.trimLimit != nil {
		rule.limit = eval[int](&e, n.trimLimit)
		conversation = rule.shorten(conversation)
	}
	p.Messages = append(p.Messages, conversation...)
	if prompt := eval[string](&e, n.prompt); prompt != "" {
		p.Messages = append(p.Messages, value.Message{Role: value.RoleUser, Content: prompt})
	}
	if text := strings.TrimSpace(eval[string](&e, n.context)); text != "" {
		p.Messages = withContext(p.Messages, text)
	}
	if e.err == nil && len(p.Messages) == 0 {
		return p, errors.New("there is nothing to send to the model: no message, system or prompt")
	}
	return p, e.err
}

// withContext puts text before the words of the latest user message. That loses
// its id, since it is no longer the stored message.
func withContext(messages []value.Message, text string) []value.Message {
	text = "<context>\n" + text + "\n</context>"
	at := lastOfRole(messages, value.RoleUser)
	if at < 0 {
		return append(messages, value.Message{Role: value.RoleUser, Content: text})
	}
	messages[at] = value.Message{Role: value.RoleUser, Content: text + "\n\n" + messages[at].Content}
	return messages
}

func (n *llmNode) writeMessage(ctx context.Context, task *engine.Task, prompt Prompt) (err error) {
	if prompt.Tools, err = describeTools(ctx, task, n.tools); err != nil {
		return err
	}
	if choices := modelapi.ToolChoices(prompt.Tools); prompt.ToolChoice != "" && !slices.Contains(choices, prompt.ToolChoice) {
		return toolFailure("tool", "tool_choice is %q, and must be one of %s", prompt.ToolChoice, strings.Join(choices, ", "))
	}
	id := task.NewMessageID()
	var stream func(string)
	if conversation := task.Conversation(); conversation == "" || conversation == n.into[0].Name { // messages in any other field are not for the user
		stream = func(text string) { task.Stream(id, text) }
	}
	reply, err := generate(ctx, task, n.model, prompt, stream)
	if err != nil {
		return err
	}
	if len(reply.ToolCalls) == 0 && strings.TrimSpace(reply.Content) == "" {
		return n.emptyReplyError(reply)
	}
	reply.ID, reply.Role, reply.Sources = id, value.RoleAssistant, n.cite.sources(task)
	reply.ToolCalls = markUnoffered(reply.ToolCalls, n.tools, prompt.Tools)
	if stream != nil {
		task.Say(id, reply.Content)
	}
	return n.into[0].Write(task, []value.Message{reply})
}

func (n *llmNode) writeText(ctx context.Context, task *engine.Task, prompt Prompt) error {
	reply, err := generate(ctx, task, n.model, prompt, nil)
	if err != nil {
		return err
	}
	if strings.TrimSpace(reply.Content) == "" {
		return n.emptyReplyError(reply)
	}
	return n.into[0].Write(task, reply.Content)
}

// emptyReplyError fails a reply that has no text. Providers do that too, but a mock
// would bypass them.
func (n *llmNode) emptyReplyError(reply value.Message) error {
	if len(reply.ToolCalls) == 0 {
		return modelError{fmt.Errorf("model %s: the reply is empty", n.model.Name())}
	}
	return modelError{fmt.Errorf("model %s gave no text, only a call to the tool %s, which it was not offered", n.model.Name(), reply.ToolCalls[0].Name)}
}

func (n *llmNode) writeStructured(ctx context.Context, task *engine.Task, prompt Prompt) error {
	wanted := make([]value.Field, len(n.into))
	for i, f := range n.into {
		wanted[i] = value.Field{Name: f.Name, Type: withRequired(f.Type, mustBeGiven), Description: f.Description, Required: !n.nullKeeps}
		if wanted[i].Type.Nullable = f.Type.Nullable || n.nullKeeps; f.Partial {
			wanted[i].Type.Fields = lists.Map(wanted[i].Type.Fields, optional)
		}
	}
	object, err := generateObject(ctx, task, n.model, prompt, wanted)
	if err != nil {
		return err
	}
	for _, f := range n.into {
		v := object[f.Name]
		if v == nil && (n.nullKeeps || f.Partial) {
			continue
		}
		if f.Partial {
			v = withoutNullKeys(v)
		}
		if err := f.Write(task, v); err != nil {
			return err
		}
	}
	return nil
}

// mustBeGiven reports whether a model must give an object's field. If it could leave
// it out, a zero or an enum's first value would look like its answer.
func mustBeGiven(f value.Field) bool { return f.Default == nil && !f.Type.Nullable }
