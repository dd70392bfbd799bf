package nodes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

// generate asks a model through the task's journal. onText may be nil.
func generate(ctx context.Context, task *engine.Task, model Model, prompt Prompt, onText func(string)) (value.Message, error) {
	request := engine.Request{Kind: engine.ModelCall, Name: model.Name(), Body: prompt.asValue()}
	if addressed, ok := model.(interface{ Address() string }); ok {
		request.Target = addressed.Address()
	}
	answer, err := task.Do(ctx, request, func(ctx context.Context, _ engine.Call) (engine.Response, error) {
		reply, err := model.Generate(ctx, prompt.withWireNames(), onText)
		if err != nil {
			return engine.Response{}, err
		}
		reply.Message.ToolCalls = renamed(reply.Message.ToolCalls, prompt.ownName)
		usage := engine.Usage{Calls: 1, InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens}
		return engine.Response{Value: []value.Message{reply.Message}, Model: reply.Model, Usage: usage}, nil
	})
	if err != nil {
		return value.Message{}, err
	}
	messages, _ := answer.([]value.Message)
	if len(messages) != 1 {
		return value.Message{}, modelError{errors.New("the model's answer is not one message")}
	}
	return messages[0], nil
}

// asValue returns what identifies the prompt. Ids and times are left out, since
// the model never sees them and the cache should not either.
func (p Prompt) asValue() map[string]any {
	messages := make([]value.Message, len(p.Messages))
	for i, m := range p.Messages {
		messages[i] = value.Message{Role: m.Role, Content: m.Content, ToolCalls: m.ToolCalls, ToolCallID: m.ToolCallID}
	}
	body := map[string]any{"messages": messages}
	if len(p.Tools) > 0 {
		tools := make([]any, len(p.Tools))
		for i, tool := range p.Tools {
			tools[i] = map[string]any{"name": tool.Name, "description": tool.Description, "parameters": string(tool.Parameters)}
		}
		body["tools"] = tools
	}
	if p.Schema != nil {
		body["schema"] = string(p.Schema)
	}
	if p.Temperature != nil {
		body["temperature"] = *p.Temperature
	}
	if p.MaxTokens > 0 {
		body["max_tokens"] = p.MaxTokens
	}
	return body
}

// A modelError is a reply that cannot be used.
type modelError struct{ error }

func (modelError) ErrorKind() string { return "model" }

const maxCorrections = 2

// generateObject asks for a JSON object with the given fields, and sends an
// invalid reply back with its fault. Keys beyond the fields are dropped.
func generateObject(ctx context.Context, task *engine.Task, model Model, prompt Prompt, fields []value.Field) (map[string]any, error) {
	shape := value.Type{Kind: value.Object, Fields: fields}
	// Providers' strict modes demand that every field be asked for.
	prompt.Schema = requiring(shape, func(value.Field) bool { return true }).Schema()
	for corrections := 0; ; corrections++ {
		reply, err := generate(ctx, task, model, prompt, nil)
		if err != nil {
			return nil, err
		}
		object, fault := readObject(reply.Content, shape)
		if fault == nil {
			return object, nil
		}
		if corrections == maxCorrections {
			return nil, modelError{fmt.Errorf("model %s gave no valid reply in %d tries: %w", model.Name(), corrections+1, fault)}
		}
		prompt.Messages = append(slices.Clip(prompt.Messages), reply, value.Message{
			Role:    value.RoleUser,
			Content: fmt.Sprintf("That reply is not valid: %v. Reply again, with only a JSON object of this schema:\n%s", fault, prompt.Schema),
		})
	}
}

func readObject(text string, shape value.Type) (map[string]any, error) {
	parsed, err := value.ParseJSON(text)
	if err != nil {
		return nil, fmt.Errorf("it is not JSON (%w)", err)
	}
	if entries, ok := parsed.(map[string]any); ok && len(entries) > 0 {
		known := maps.Clone(entries)
		maps.DeleteFunc(known, func(key string, _ any) bool {
			_, declared := shape.Field(key)
			return !declared
		})
		if len(known) > 0 { // else the model misnamed the fields, and must be told
			parsed = known
		}
	}
	object, err := shape.Coerce(parsed)
	entries, _ := object.(map[string]any)
	return entries, err
}

// requiring returns t with the fields that needed picks required, at any depth.
func requiring(t value.Type, needed func(value.Field) bool) value.Type {
	if t.Elem != nil {
		t.Elem = new(requiring(*t.Elem, needed))
	}
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i].Required, t.Fields[i].Type = f.Required || needed(f), requiring(f.Type, needed)
	}
	return t
}
