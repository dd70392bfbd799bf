package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

func agentSpec() Spec {
	options := llmOptions()
	for i := range options {
		switch o := &options[i]; o.Name {
		case "tools":
			o.Description, o.NoEffect = "Entries of `tools` that the model may call.", ""
		case "tool_choice":
			o.Description += " It applies to the first round."
		}
	}
	return Spec{
		Type:    "agent",
		Summary: "Calls a model and its tools in turn, until the model answers.",
		Description: "It sends what `llm` does, and the answer goes to `into` by the same rules. " +
			"If `into` is a `messages` field, the calls and their results are added to it too; otherwise only the answer is kept. " +
			"Each call of the model and each round of tools ends in a checkpoint. [Agents](agents.md) has the details.",
		Options: slices.Concat(options, []Option{
			{
				Name: "handoffs", Kind: AgentName, Many: true, NoEffect: "unless `into` is a messages field, and there is no `for_each`",
				Description: "Other agents to which the model may pass the conversation. Each is offered as the tool `transfer_to_NODE`, with that node's `description`.",
			},
			{
				Name: "max_rounds", Kind: Setting, Type: intType, Min: new(1.0), Default: 10,
				Description: "The most rounds of tools. After them the model is asked once more, with tools turned off.",
			},
		}, roundOptions),
		Cacheable:     true,
		Salvage:       true,
		Category:      engine.CategoryModel,
		SendsMessages: true,
		Continues:     true,
		Example: `version: 1
tools:
  add:
    description: Adds two numbers.
    parameters: {a: number, b: number}
    expr: args.a + args.b
state:
  messages: {type: messages, keep_last: 100}
nodes:
  tutor:
    type: agent
    system: You help with sums.
    tools: [add]
edges:
  - from: START
    to: tutor
`,
		Build: buildAgent,
	}
}

type agentNode struct {
	*llmNode
	round     toolRound
	maxRounds Template
	handoffs  handoffs
	// inPlace says that the conversation it reads is the one it adds to, so the rounds
	// are found there. Otherwise the node keeps them in its notes.
	inPlace bool
}

func buildAgent(b Builder) engine.Action {
	n := &agentNode{llmNode: readLLM(b), round: buildRound(b), maxRounds: b.Template("max_rounds")}
	tools := b.OwnTools("tools")
	if n.form == asMessage && !b.Has("for_each") {
		n.inPlace = !b.Has("prompt") && n.conversation.Name == n.into[0].Name
		if n.handoffs = handoffsTo(b.Handoffs("handoffs")); len(n.handoffs) > 0 {
			tools = append(tools, n.handoffs)
		}
	}
	n.offer(b, tools)
	return n.run
}

// A turn is what an agent has done since it began. Its steps ask the model and
// run the tools by turns, and each leaves a note: the messages that it made or, if
// the conversation holds those, the id of the one with the calls.
type turn struct {
	steps    int
	messages []value.Message
	calling  string // the id of the model's latest message
}

func (t *turn) add(note any) {
	t.steps++
	if id, isID := note.(string); isID {
		t.calling = id
	}
	made, _ := note.([]value.Message)
	for _, m := range made {
		switch last := len(t.messages) - 1; {
		case m.Role != value.RoleAssistant:
			t.messages = append(t.messages, m)
		case last >= 0 && t.messages[last].ID == m.ID: // its calls were edited
			t.messages[last] = m
		default:
			t.messages, t.calling = append(t.messages, m), m.ID
		}
	}
}

func (n *agentNode) run(ctx context.Context, task *engine.Task) error {
	var t turn
	for _, note := range task.Notes() {
		t.add(note)
	}
	for {
		step := n.askModel
		if t.steps%2 == 1 {
			step = n.runTools
		}
		note, done, err := step(ctx, task, &t)
		switch {
		case done || err != nil:
			return err
		case !task.IsItem():
			return task.Continue(note)
		}
		t.add(note) // an item must finish in one step, so only the journal keeps its rounds
	}
}

func (n *agentNode) askModel(ctx context.Context, task *engine.Task, t *turn) (note any, done bool, err error) {
	conversation := n.conversation.messages(task)
	if len(t.messages) > 0 && n.form == asMessage && n.conversation.Name == n.into[0].Name {
		conversation = withoutTurn(conversation, t.messages)
	}
	prompt, err := n.compose(ctx, task, conversation, t.messages)
	e := evaluator{env: task, err: err}
	isLast := t.steps/2 >= eval[int](&e, n.maxRounds) || len(prompt.Tools) == 0
	if t.steps > 0 {
		prompt.ToolChoice = ""
	}
	switch {
	case e.err != nil:
		return nil, false, e.err
	case isLast:
		return nil, true, n.askForAnswer(ctx, task, prompt)
	}
	reply, fields, err := n.askWithTools(ctx, task, prompt)
	switch {
	case err != nil:
		return nil, false, err
	case len(reply.ToolCalls) > 0:
		note, err = n.keep(task, []value.Message{reply}, reply.ID)
		return note, false, err
	case n.form != asObject:
		return nil, true, n.writeReply(task, reply)
	case fields != nil:
		return nil, true, n.writeFields(task, fields)
	}
	prompt.Messages = append(prompt.Messages, reply, value.Message{Role: value.RoleUser, Content: "Now give that answer as JSON."})
	return nil, true, n.askForAnswer(ctx, task, prompt)
}

// withoutTurn leaves out of a conversation the messages of a turn, which are sent after the prompt.
func withoutTurn(conversation, turn []value.Message) []value.Message {
	inTurn := false
	return slices.DeleteFunc(slices.Clone(conversation), func(m value.Message) bool {
		if m.Role != value.RoleTool {
			inTurn = slices.ContainsFunc(turn, func(own value.Message) bool { return own.ID == m.ID })
		}
		return inTurn
	})
}

// askWithTools also returns the fields of into, if the reply is a valid answer. Their schema
// is only described, since a server that enforced it would let the model call no tool.
func (n *agentNode) askWithTools(ctx context.Context, task *engine.Task, prompt Prompt) (reply value.Message, fields map[string]any, err error) {
	if n.form != asObject {
		reply, err = n.ask(ctx, task, prompt)
		return reply, nil, err
	}
	describing := func(fields []value.Field) Prompt {
		p, text := prompt, "When you need no more tools, answer with only a JSON object of this schema:\n"+string(strictSchema(fields))
		p.Messages = append(slices.Clip(p.Messages), value.Message{Role: value.RoleSystem, Content: text})
		return p
	}
	wanted := n.wantedFields()
	asked := namesAsAsked(task, wanted, func(fields []value.Field) engine.Request { return modelRequest(n.model, describing(fields)) })
	if reply, err = n.ask(ctx, task, describing(asked)); err != nil {
		return reply, nil, err
	}
	if object, valid := readAnswer(reply.Content, asked); valid {
		fields = withNames(object, asked, wanted)
	}
	return reply, fields, nil
}

// readAnswer takes the object that was asked for, or the bare value of its only field.
func readAnswer(text string, fields []value.Field) (_ map[string]any, valid bool) {
	shape := value.Type{Kind: value.Object, Fields: fields}
	object, err := readObject(text, shape)
	if err == nil || len(fields) != 1 {
		return object, err == nil
	}
	bare, err := value.ParseJSON(text)
	if t := fields[0].Type; err != nil && (len(t.Enum) > 0 || t.Date) {
		bare, err = text, nil
	}
	if err == nil {
		object, err = readObject(value.JSON(map[string]any{fields[0].Name: bare}), shape)
	}
	return object, err == nil
}

// askForAnswer asks with the tools turned off.
func (n *agentNode) askForAnswer(ctx context.Context, task *engine.Task, prompt Prompt) error {
	toolless := prompt
	toolless.Tools, toolless.ToolChoice = nil, ""
	if n.form == asObject {
		return n.askForFields(ctx, task, toolless)
	}
	if prompt.ToolChoice = ""; len(prompt.Tools) > 0 {
		prompt.ToolChoice = modelapi.ChooseNone // the tools stay, so that the provider's cache still holds
	}
	reply, err := n.ask(ctx, task, prompt)
	if len(prompt.Tools) > 0 && (errors.Is(err, modelapi.ErrEmptyReply) || err == nil && hasNoText(reply)) { // some servers ignore tool_choice
		toolless.Messages = append(toolless.Messages, value.Message{Role: value.RoleUser, Content: "You can call no more tools. Answer with what you have."})
		reply, err = n.ask(ctx, task, toolless)
	}
	if err == nil && hasNoText(reply) {
		err = n.emptyReplyError(reply)
	}
	if err != nil {
		return err
	}
	if len(reply.ToolCalls) > 0 {
		reply.ToolCalls, reply.ProviderData = nil, ""
	}
	return n.writeReply(task, reply)
}

func (n *agentNode) runTools(ctx context.Context, task *engine.Task, t *turn) (note any, done bool, err error) {
	history, round := t.messages, n.round
	if len(history) == 0 { // the conversation may have been edited since, and what it holds now counts
		history = n.conversation.messages(task)
	}
	if task.IsItem() {
		round.name = fmt.Sprint(t.steps, "-")
	}
	calls := unansweredCalls(history, []value.Message{{ID: t.calling}})
	handsOff, err := n.handoffs.answer(task, calls)
	if err != nil {
		return nil, false, err
	}
	answers, err := round.run(ctx, task, n.tools, history, calls)
	note, writeErr := n.keep(task, answers, t.calling)
	return note, handsOff, cmp.Or(writeErr, err)
}

// keep adds the messages of a step to the conversation, if they belong there, and returns the step's note.
func (n *agentNode) keep(task *engine.Task, messages []value.Message, calling string) (note any, err error) {
	if n.form == asMessage && !task.IsItem() && len(messages) > 0 {
		err = n.into[0].Write(task, messages)
	}
	if n.inPlace {
		return calling, err
	}
	return messages, err
}
