package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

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
		InRequests:    append([]string{"handoffs", "max_rounds", "concurrency", "max_calls"}, llmRequestOptions...),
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
	// inPlace says that the conversation it reads is the one it adds to, so the rounds
	// are found there. Otherwise the node keeps them in its notes.
	inPlace bool
}

func buildAgent(b Builder) engine.Action {
	n := &agentNode{llmNode: readLLM(b), round: buildRound(b), maxRounds: b.Template("max_rounds")}
	tools := b.OwnTools("tools")
	if n.form == asMessage && !b.Has("for_each") {
		n.inPlace = !b.Has("prompt") && n.conversation.Name == n.into[0].Name
		if agents := b.Handoffs("handoffs"); len(agents) > 0 {
			tools = append(tools, handoffsTo(agents))
		}
	}
	n.offer(b, tools)
	return n.run
}

func (n *agentNode) run(ctx context.Context, task *engine.Task) error {
	var t turn
	for _, note := range task.Notes() {
		t.add(note)
	}
	if t.steps == 0 {
		prompt, err := n.promptText(task)
		if err != nil {
			return err
		}
		t.prompt, t.inPlace = prompt, n.inPlace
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
	prompt, err := n.compose(ctx, task, t.without(n.conversationOf(task, t)), t.prompt, t.messages)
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
	var reply value.Message
	var fields map[string]any
	task.Settle(strconv.Itoa(t.steps), func() bool {
		reply, fields, err = n.askWithTools(ctx, task, prompt)
		return err == nil && len(reply.ToolCalls) > 0
	})
	switch {
	case err != nil:
		return nil, false, err
	case len(reply.ToolCalls) > 0:
		t.calling = reply.ID
		note, err = n.keep(task, t, []value.Message{reply})
		return note, false, err
	case n.form != asObject:
		return nil, true, n.writeReply(task, reply)
	case fields != nil:
		return nil, true, n.writeFields(task, fields)
	}
	prompt.Messages = append(prompt.Messages, reply, value.Message{Role: value.RoleUser, Content: "Now give that answer as JSON."})
	return nil, true, n.askForAnswer(ctx, task, prompt)
}

// conversationOf holds to the way in which the turn began, should the flow have been edited since.
func (n *agentNode) conversationOf(task *engine.Task, t *turn) []value.Message {
	if t.inPlace && n.form == asMessage {
		return n.into[0].messages(task)
	}
	return n.conversation.messages(task)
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
		history = n.conversationOf(task, t)
	}
	if task.IsItem() {
		round.name = fmt.Sprint(t.steps, "-")
	}
	calls := unansweredCalls(history, []value.Message{{ID: t.calling}})
	handsOff, err := answerHandoffs(task, calls)
	if err != nil {
		return nil, false, err
	}
	answers, err := round.run(ctx, task, n.tools, history, calls)
	note, writeErr := n.keep(task, t, answers)
	return note, handsOff, cmp.Or(writeErr, err)
}

// keep adds the messages of a step to the conversation, if they belong there, and returns the step's note.
func (n *agentNode) keep(task *engine.Task, t *turn, messages []value.Message) (note any, err error) {
	if n.form != asMessage || task.IsItem() {
		t.inPlace = false
	} else if len(messages) > 0 {
		err = n.into[0].Write(task, messages)
	}
	return t.note(messages), err
}
