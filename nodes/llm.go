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
		Options:       llmOptions(),
		Cacheable:     true,
		Category:      engine.CategoryModel,
		SendsMessages: true,
		OnlyShows:     true,
		InRequests:    llmRequestOptions,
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

var llmRequestOptions = []string{"system", "context", "prompt", "attach", "messages", "trim", "tools", "tool_choice", "quiet", "model", "temperature", "max_tokens"}

func llmOptions() []Option {
	return []Option{
		{Name: "system", Kind: Text, Description: "The instructions."},
		{
			Name: "context", Kind: Text,
			Description: "Text that changes from turn to turn, such as passages. It is sent with the latest user message and is not stored, " +
				"so the provider can cache all that comes before it.",
		},
		{Name: "prompt", Kind: Text, Description: "A last user message, which is not stored. With it, the conversation is sent only if `messages` is given."},
		{
			Name: "attach", Kind: Setting, Type: value.Type{Kind: value.List, Elem: &optionalFile, Nullable: true},
			Description: "Files to send with `prompt`, or else with the latest user message. They are not added to the conversation. A null is left out.",
		},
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
		{Name: "quiet", Kind: Constant, Type: boolType, NoEffect: onlyInConversation, Description: "Adds the reply to the conversation without showing it to the user."},
		citeOption,
		modelOption,
		{Name: "temperature", Kind: Setting, Type: numberType, Min: new(0.0), Max: new(2.0), Description: "By default the provider's."},
		{Name: "max_tokens", Kind: Setting, Type: intType, Min: new(1.0), Description: "The longest reply allowed. Reaching it is an error."},
	}
}

type llmNode struct {
	model                                  Model
	system, prompt, temperature, maxTokens Template
	context, attach, toolChoice            Template
	conversation, cite                     Field
	into                                   []Field
	form                                   replyForm
	nullKeeps                              bool // into is a list, so a null leaves its field as it was
	quiet                                  bool
	trim                                   trimRule
	trimLimit                              Template // nil if the conversation is sent whole
	tools                                  []Toolset
}

// A replyForm is what into makes of a model's reply.
type replyForm uint8

const (
	asObject replyForm = iota
	asText
	asMessage
)

func buildLLM(b Builder) engine.Action {
	n := readLLM(b)
	if n.form == asMessage {
		n.offer(b, b.Tools("tools"))
	}
	return n.run
}

// readLLM reads all the options but those about tools.
func readLLM(b Builder) *llmNode {
	n := &llmNode{
		model: b.Model("model"), system: b.Template("system"), context: b.Template("context"), prompt: b.Template("prompt"),
		temperature: b.Template("temperature"), maxTokens: b.Template("max_tokens"), attach: b.Template("attach"),
	}
	if b.Has("messages") || !b.Has("prompt") && (!b.Has("attach") || b.HasConversation()) {
		n.conversation = b.Field("messages")
		if group := b.Group("trim"); group != nil {
			n.trim, n.trimLimit = buildTrimRule(group)
		}
	}
	n.into, n.nullKeeps = b.Fields("into")
	if i := slices.IndexFunc(n.into, func(f Field) bool { return f.Type.HoldsFiles() }); i >= 0 {
		b.Errorf("into", "type-mismatch", "a model cannot write state.%s, since it cannot make a file", n.into[i].Name)
	}
	if len(n.into) == 0 || n.nullKeeps {
		return n
	}
	switch t := n.into[0].Type; {
	case t.Kind == value.Messages:
		n.form, n.cite, n.quiet = asMessage, b.Field("cite"), b.Constant("quiet") == true
	case t.Kind == value.String && !t.Nullable && len(t.Enum) == 0 && !t.Date:
		n.form = asText
	}
	return n
}

func (n *llmNode) offer(b Builder, tools []Toolset) {
	if n.tools = tools; b.Has("tools") || len(tools) > 0 {
		n.toolChoice = b.ToolChoice("tool_choice", tools)
	}
}

func (n *llmNode) run(ctx context.Context, task *engine.Task) error {
	text, err := n.promptText(task)
	if err != nil {
		return err
	}
	prompt, err := n.compose(ctx, task, n.conversation.messages(task), text, nil)
	if err != nil {
		return err
	}
	if n.form == asObject {
		return n.askForFields(ctx, task, prompt)
	}
	reply, err := n.ask(ctx, task, prompt)
	if err != nil {
		return err
	}
	return n.writeReply(task, reply)
}

func (n *llmNode) promptText(task *engine.Task) (string, error) {
	e := evaluator{env: task}
	text := eval[string](&e, n.prompt)
	return text, e.err
}

// compose returns the request. The messages in after follow the prompt.
func (n *llmNode) compose(ctx context.Context, task *engine.Task, conversation []value.Message, prompt string, after []value.Message) (_ Prompt, err error) {
	e := evaluator{env: task}
	p := Prompt{MaxTokens: eval[int](&e, n.maxTokens), ToolChoice: eval[string](&e, n.toolChoice)}
	if n.temperature != nil {
		p.Temperature = new(eval[float64](&e, n.temperature))
	}
	if system := eval[string](&e, n.system); strings.TrimSpace(system) != "" {
		p.Messages = append(p.Messages, value.Message{Role: value.RoleSystem, Content: system})
	}
	if rule := n.trim; n.trimLimit != nil {
		rule.limit = eval[int](&e, n.trimLimit)
		conversation, after = rule.shortenBoth(conversation, after)
	}
	p.Messages = append(p.Messages, conversation...)
	if prompt != "" {
		p.Messages = append(p.Messages, value.Message{Role: value.RoleUser, Content: prompt})
	}
	if files := attached(&e, n.attach); len(files) > 0 {
		p.Messages = withFiles(p.Messages, files)
	}
	if text := strings.TrimSpace(eval[string](&e, n.context)); text != "" {
		p.Messages = withContext(p.Messages, text)
	}
	switch p.Messages = append(p.Messages, after...); {
	case e.err != nil:
		return p, e.err
	case len(p.Messages) == 0:
		return p, errors.New("there is nothing to send to the model: no message, system or prompt")
	}
	if p.Tools, err = describeTools(ctx, task, n.tools); err != nil {
		return p, err
	}
	if choices := modelapi.ToolChoices(p.Tools); p.ToolChoice != "" && !slices.Contains(choices, p.ToolChoice) {
		return p, toolFailure("tool", "tool_choice is %q, and must be one of %s", p.ToolChoice, strings.Join(choices, ", "))
	}
	return p, nil
}

// withContext puts text before the words of the latest user message. That loses
// its id, since it is no longer the stored message.
func withContext(messages []value.Message, text string) []value.Message {
	text = "<context>\n" + text + "\n</context>"
	at := lastOfRole(messages, value.RoleUser)
	if at < 0 {
		return append(messages, value.Message{Role: value.RoleUser, Content: text})
	}
	messages[at] = value.Message{Role: value.RoleUser, Content: text + "\n\n" + messages[at].Content, Files: messages[at].Files}
	return messages
}

// ask returns the model's reply. One for the conversation is shown to the user as it arrives.
func (n *llmNode) ask(ctx context.Context, task *engine.Task, prompt Prompt) (value.Message, error) {
	id, conversation := task.NewMessageID(), task.Conversation()
	var stream func(string)
	if n.form == asMessage && !n.quiet && (conversation == "" || conversation == n.into[0].Name) {
		stream = func(text string) { task.Stream(id, text) }
	}
	reply, err := generate(ctx, task, n.model, prompt, stream)
	if err != nil {
		return reply, err
	}
	if len(reply.ToolCalls) == 0 && hasNoText(reply) {
		return reply, n.emptyReplyError(reply)
	}
	reply.ID, reply.Role, reply.Sources = id, value.RoleAssistant, n.cite.sources(task)
	reply.ToolCalls = markUnoffered(reply.ToolCalls, n.tools, prompt.Tools)
	if stream != nil {
		task.Say(id, reply.Content)
	}
	return reply, nil
}

func hasNoText(m value.Message) bool { return strings.TrimSpace(m.Content) == "" }

func (n *llmNode) writeReply(task *engine.Task, reply value.Message) error {
	switch {
	case n.form == asMessage:
		return n.into[0].Write(task, []value.Message{reply})
	case hasNoText(reply):
		return n.emptyReplyError(reply)
	default:
		return n.into[0].Write(task, reply.Content)
	}
}

// emptyReplyError fails a reply that has no text. Providers do that too, but a mock
// would bypass them.
func (n *llmNode) emptyReplyError(reply value.Message) error {
	if len(reply.ToolCalls) == 0 {
		return modelError{fmt.Errorf("model %s: the reply is empty", n.model.Name())}
	}
	return modelError{fmt.Errorf("model %s gave no text, only a call to the tool %s, which it was not offered", n.model.Name(), reply.ToolCalls[0].Name)}
}
