package model

import (
	"context"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/nodes"
)

// FromLangChain makes a model of any langchaingo provider. Retries and
// timeouts are the provider's, and a schema is given in the prompt.
func FromLangChain(name string, m llms.Model) nodes.Model { return plugged{name, m} }

type plugged struct {
	name string
	llm  llms.Model
}

func (p plugged) Name() string { return p.name }

func (p plugged) Generate(ctx context.Context, prompt nodes.Prompt, onText func(string)) (nodes.Reply, error) {
	reply, err := p.generate(ctx, prompt, &speech{onText: onText})
	if err != nil {
		f := suggestTrim(asFailure(err))
		f.model, f.quote = p.name, excerpt(f.quote)
		return nodes.Reply{}, f
	}
	return reply, nil
}

func (p plugged) generate(ctx context.Context, prompt nodes.Prompt, text *speech) (_ nodes.Reply, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = &failure{problem: "its client panicked", quote: fmt.Sprint(r)}
		}
	}()
	messages := prompt.Messages
	if prompt.Schema != nil {
		messages = withSchema(messages, prompt.Schema)
	}
	response, err := p.llm.GenerateContent(ctx, toContents(messages), callOptions(prompt, text)...)
	if ctx.Err() != nil { // some clients return the text so far, and no error
		return nodes.Reply{}, interrupted(ctx)
	} else if err != nil {
		return nodes.Reply{}, err
	}
	return toReply(p.name, prompt, response, text)
}

func callOptions(prompt nodes.Prompt, text *speech) []llms.CallOption {
	options := []llms.CallOption{withTools(prompt.Tools)}
	if prompt.Temperature != nil {
		options = append(options, llms.WithTemperature(*prompt.Temperature))
	}
	if prompt.MaxTokens > 0 {
		options = append(options, llms.WithMaxTokens(prompt.MaxTokens))
	}
	// With tools, clients stream the calls' JSON as if it were text.
	if text.onText != nil && len(prompt.Tools) == 0 {
		var pending []byte // a chunk may end inside a character
		options = append(options, llms.WithStreamingFunc(func(_ context.Context, chunk []byte) error {
			pending = append(pending, chunk...)
			whole := 0
			for whole < len(pending) && utf8.FullRune(pending[whole:]) {
				_, size := utf8.DecodeRune(pending[whole:])
				whole += size
			}
			text.write(string(pending[:whole]))
			pending = pending[whole:]
			return nil
		}))
	}
	return options
}

func withTools(specs []nodes.ToolSpec) llms.CallOption {
	var tools []llms.Tool
	for _, spec := range specs {
		parameters := spec.Parameters
		if !present(parameters) {
			parameters = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		tools = append(tools, llms.Tool{Type: "function", Function: &llms.FunctionDefinition{
			Name: spec.Name, Description: spec.Description, Parameters: parameters,
		}})
	}
	return llms.WithTools(tools)
}

// toContents returns one content for each message.
func toContents(messages []value.Message) []llms.MessageContent {
	contents := make([]llms.MessageContent, len(messages))
	toolNames := map[string]string{}
	for i, m := range messages {
		switch m.Role {
		case value.RoleSystem:
			contents[i] = llms.TextParts(llms.ChatMessageTypeSystem, m.Content)
		case value.RoleAssistant:
			contents[i].Role = llms.ChatMessageTypeAI
			if m.Content != "" || len(m.ToolCalls) == 0 {
				contents[i].Parts = []llms.ContentPart{llms.TextPart(m.Content)}
			}
			for _, call := range m.ToolCalls {
				toolNames[call.ID] = call.Name
				contents[i].Parts = append(contents[i].Parts, llms.ToolCall{
					ID: call.ID, Type: "function",
					FunctionCall: &llms.FunctionCall{Name: call.Name, Arguments: arguments(call)},
				})
			}
		case value.RoleTool:
			contents[i] = llms.MessageContent{Role: llms.ChatMessageTypeTool, Parts: []llms.ContentPart{
				llms.ToolCallResponse{ToolCallID: m.ToolCallID, Name: toolNames[m.ToolCallID], Content: m.Content},
			}}
		default:
			contents[i] = llms.TextParts(llms.ChatMessageTypeHuman, m.Content)
		}
	}
	return contents
}

// arguments is always an object: servers reject a history with broken JSON.
func arguments(call value.ToolCall) string {
	if len(call.Args) == 0 {
		return "{}"
	}
	return value.JSON(call.Args)
}
