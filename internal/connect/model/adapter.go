package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

// An adapter sends a Prompt to an llms.Model, and makes a Reply of its
// response. Every chat request goes through one.
type adapter struct {
	name  string
	llm   llms.Model
	price *Price // nil if none is known
	rules historyRules
	files attachments // of the prompt, already open
	// builtIn says that llm is one of this package's models. Only they accept a
	// providerPart, and only they can be relied on to stream when tools are
	// offered: langchaingo's own clients stream the calls' JSON as if it were text.
	builtIn        bool
	schemaMode     schemaMode
	describeSchema bool // the schema is also written into the system message
}

func (a adapter) generate(ctx context.Context, prompt modelapi.Prompt, text *reasoningFilter) (modelapi.Reply, error) {
	messages := prompt.Messages
	if a.describeSchema && prompt.Schema != nil {
		messages = withSchema(messages, prompt.Schema)
	}
	history, meter := a.rules.shape(messages, a.files), engine.MeterOf(ctx)
	if err := meter.AdmitChat(ctx); err != nil {
		return modelapi.Reply{}, &failure{problem: "the call was not made", quote: err.Error(), cause: err, unsent: true}
	}
	response, err := a.llm.GenerateContent(ctx, a.contents(history.messages), a.callOptions(prompt, history.stable, text)...)
	if response == nil && err != nil {
		return modelapi.Reply{}, err
	}
	response = cmp.Or(response, &llms.ContentResponse{})
	t := countTokens(prompt, a.files, response)
	reply := modelapi.Reply{Model: a.name, InputTokens: t.input, OutputTokens: t.output}
	if meter.Add(a.price.chatUsage(t)); err == nil {
		reply.Message, err = toReply(prompt, response, text)
	}
	if err != nil {
		f := asFailure(err)
		f.answered = true
		return modelapi.Reply{}, f
	}
	return reply, nil
}

func (a adapter) callOptions(prompt modelapi.Prompt, stable int, text *reasoningFilter) []llms.CallOption {
	options := []llms.CallOption{llms.WithTools(toTools(prompt.Tools))}
	if prompt.ToolChoice != "" && len(prompt.Tools) > 0 {
		options = append(options, llms.WithToolChoice(toolChoiceOf(prompt)))
	}
	if prompt.Temperature != nil {
		options = append(options, llms.WithTemperature(*prompt.Temperature))
	}
	if prompt.MaxTokens > 0 {
		options = append(options, llms.WithMaxTokens(prompt.MaxTokens))
	}
	if a.builtIn {
		metadata := map[string]any{stableKey: stable}
		if options = append(options, llms.WithMetadata(metadata)); a.schemaMode == asSchema {
			metadata[schemaKey] = prompt.Schema
		}
	}
	if a.schemaMode == asObject {
		options = append(options, llms.WithJSONMode())
	}
	// A reply that must be a call is shown only once it is known to be one.
	if text.onText != nil && (a.builtIn || len(prompt.Tools) == 0) && !forces(prompt) {
		options = append(options, streamTo(text))
	}
	return options
}

// streamTo passes on whole characters only, since a chunk may end inside one.
func streamTo(text *reasoningFilter) llms.CallOption {
	var pending []byte
	return llms.WithStreamingFunc(func(_ context.Context, chunk []byte) error {
		pending = append(pending, chunk...)
		whole := 0
		for whole < len(pending) && utf8.FullRune(pending[whole:]) {
			_, size := utf8.DecodeRune(pending[whole:])
			whole += size
		}
		text.write(string(pending[:whole]))
		pending = append(pending[:0], pending[whole:]...)
		return nil
	})
}

func toTools(specs []modelapi.ToolSpec) []llms.Tool {
	var tools []llms.Tool
	for _, spec := range specs {
		tools = append(tools, llms.Tool{Type: "function", Function: &llms.FunctionDefinition{
			Name: spec.Name, Description: spec.Description, Parameters: parametersOf(spec),
		}})
	}
	return tools
}

func parametersOf(tool modelapi.ToolSpec) json.RawMessage {
	if !present(tool.Parameters) {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return tool.Parameters
}

// contents returns one MessageContent for each message.
func (a adapter) contents(messages []value.Message) []llms.MessageContent {
	contents := make([]llms.MessageContent, len(messages))
	toolNames := map[string]string{}
	for i, m := range messages {
		switch m.Role {
		case value.RoleSystem:
			contents[i] = llms.TextParts(llms.ChatMessageTypeSystem, m.Content)
		case value.RoleAssistant:
			var parts []llms.ContentPart
			if a.builtIn && m.ProviderData != "" {
				parts = append(parts, providerPart{stored: m.ProviderData})
			}
			if m.Content != "" || len(m.ToolCalls) == 0 {
				parts = append(parts, llms.TextPart(m.Content))
			}
			for _, call := range m.ToolCalls {
				toolNames[call.ID] = call.Name
				parts = append(parts, functionCall(call.ID, call.Name, arguments(call)))
			}
			contents[i] = llms.MessageContent{Role: llms.ChatMessageTypeAI, Parts: parts}
		case value.RoleTool:
			contents[i] = llms.MessageContent{Role: llms.ChatMessageTypeTool, Parts: a.resultParts(m, toolNames[m.ToolCallID])}
		default:
			contents[i] = llms.MessageContent{Role: llms.ChatMessageTypeHuman, Parts: a.userParts(m)}
		}
	}
	return contents
}

func (a adapter) userParts(m value.Message) []llms.ContentPart {
	switch {
	case len(m.Files) == 0:
		return []llms.ContentPart{llms.TextPart(m.Content)}
	case a.builtIn:
		return a.files.parts(m)
	default:
		return pluggedParts(a.llm, a.files.parts(m))
	}
}

// resultParts ends with the result as text. If it has pictures or PDFs, all its parts come before that.
func (a adapter) resultParts(m value.Message, tool string) (parts []llms.ContentPart) {
	if len(m.Files) > 0 {
		parts = a.files.parts(m)
		if m.Content = textOf(parts); len(parts) == 1 {
			parts = nil
		}
	}
	return append(parts, llms.ToolCallResponse{ToolCallID: m.ToolCallID, Name: tool, Content: m.Content})
}

func functionCall(id, name, arguments string) llms.ToolCall {
	return llms.ToolCall{ID: id, Type: "function", FunctionCall: &llms.FunctionCall{Name: name, Arguments: arguments}}
}

// arguments is always a JSON object, because servers reject a history with anything else.
func arguments(call value.ToolCall) string {
	if len(call.Args) == 0 {
		return "{}"
	}
	return value.JSON(call.Args)
}

// FromLangChain makes a Model of any llms.Model. Retries and timeouts are left
// to that model, and a schema is written into the prompt. price may be nil.
func FromLangChain(name string, llm llms.Model, price *Price) modelapi.Model {
	return plugged{adapter{name: name, llm: llm, price: price, schemaMode: inPrompt, describeSchema: true}}
}

type plugged struct{ adapter }

func (p plugged) Name() string { return p.name }

func (p plugged) Generate(ctx context.Context, prompt modelapi.Prompt, onText func(string)) (reply modelapi.Reply, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = &failure{problem: "its client panicked", quote: fmt.Sprint(r)}
		} else if ctx.Err() != nil { // some clients then return the text so far, and no error
			err = interrupted(ctx)
		}
		if err != nil {
			f := asFailure(err)
			p.files.explain(f, p.name, prompt.Messages)
			f = suggestTrim(f)
			f.model, f.quote = p.name, excerpt(f.quote)
			reply, err = modelapi.Reply{}, f
		}
	}()
	// Nothing tells whether its client takes a PDF. p is a copy, so its files are this call's.
	if err := p.files.open(ctx, prompt, pdfAsText); err != nil {
		return reply, err
	}
	return p.generate(ctx, prompt, &reasoningFilter{onText: onText})
}
