package nodes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lists"
)

type (
	// A Model is a chat model, which answers a Prompt with a Reply. Call its Generate
	// inside [engine.Task.Do], so that a resumed run does not pay for a reply twice.
	Model = modelapi.Model
	// A Prompt is one request to a Model: messages, tools and options.
	Prompt = modelapi.Prompt
	// Files opens the files that the messages of a Prompt name. See [TaskFiles].
	Files = modelapi.Files
	// A ToolSpec describes a tool to a model by its Name, Description and Parameters.
	ToolSpec = modelapi.ToolSpec
	// A Reply is a Model's answer, with its token counts.
	Reply = modelapi.Reply
	// An Embedder turns texts into unit vectors.
	Embedder = modelapi.Embedder
	// A Reranker scores how well texts answer a query, from 0 to 1.
	Reranker = modelapi.Reranker
)

// generate asks a model through the task's journal. onText may be nil.
func generate(ctx context.Context, task *engine.Task, model Model, prompt Prompt, onText func(string)) (value.Message, error) {
	if prompt.Files == nil {
		prompt.Files = TaskFiles(task)
	}
	answer, err := task.Do(ctx, modelRequest(model, prompt), func(ctx context.Context, _ engine.Call) (engine.Response, error) {
		reply, err := model.Generate(ctx, withWireNames(prompt), onText)
		if err != nil {
			return engine.Response{}, err
		}
		reply.Message.ToolCalls = renamed(reply.Message.ToolCalls, func(wire string) string { return ownName(prompt.Tools, wire) })
		return engine.Response{Value: []value.Message{reply.Message}, Model: reply.Model}, nil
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

func modelRequest(model Model, prompt Prompt) engine.Request {
	request := engine.Request{Kind: engine.ModelCall, Name: model.Name(), Body: requestBody(prompt)}
	if addressed, ok := model.(interface{ Address() string }); ok {
		request.Target = addressed.Address()
	}
	return request
}

// requestBody returns the prompt as the journal and the cache see it. Stored runs
// find their calls by its hash, so a new member must be absent unless it is used.
// Ids and times are left out, since the model never sees them.
func requestBody(p Prompt) map[string]any {
	body := map[string]any{"messages": lists.Map(toolcall.Paired(p.Messages), func(m value.Message) value.Message {
		return value.Message{Role: m.Role, Content: m.Content, ToolCalls: m.ToolCalls, ToolCallID: m.ToolCallID, Files: m.Files}
	})}
	if len(p.Tools) > 0 {
		body["tools"] = lists.Map(p.Tools, func(tool ToolSpec) any {
			return map[string]any{"name": tool.Name, "description": tool.Description, "parameters": string(tool.Parameters)}
		})
	}
	if p.ToolChoice != "" {
		body["tool_choice"] = p.ToolChoice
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
// invalid reply back with the reason. Keys beyond the fields are dropped.
func generateObject(ctx context.Context, task *engine.Task, model Model, prompt Prompt, fields []value.Field) (map[string]any, error) {
	asked := namesAsAsked(task, fields, func(fields []value.Field) engine.Request {
		prompt.Schema = strictSchema(fields)
		return modelRequest(model, prompt)
	})
	shape := value.Type{Kind: value.Object, Fields: asked}
	prompt.Schema = strictSchema(asked)
	for corrections := 0; ; corrections++ {
		reply, err := generate(ctx, task, model, prompt, nil)
		if err != nil {
			return nil, err
		}
		object, invalid := readObject(reply.Content, shape)
		if invalid == nil {
			return withNames(object, asked, fields), nil
		}
		if corrections == maxCorrections {
			return nil, modelError{fmt.Errorf("model %s gave no valid reply in %d tries: %w", model.Name(), corrections+1, invalid)}
		}
		prompt.Messages = append(slices.Clip(prompt.Messages), reply, value.Message{
			Role:    value.RoleUser,
			Content: fmt.Sprintf("That reply is not valid: %v. Reply again, with only a JSON object of this schema:\n%s", invalid, prompt.Schema),
		})
	}
}

// strictSchema asks for every field, as providers' strict modes demand.
func strictSchema(fields []value.Field) json.RawMessage {
	return withRequired(value.Type{Kind: value.Object, Fields: fields}, func(value.Field) bool { return true }).Schema()
}

// namesAsAsked returns fields under their former names if the step has already asked
// for those, so that renaming a field does not repeat a call.
func namesAsAsked(task *engine.Task, fields []value.Field, request func([]value.Field) engine.Request) []value.Field {
	for _, names := range task.FormerNames(lists.Map(fields, func(f value.Field) string { return f.Name })) {
		former := slices.Clone(fields)
		for i := range former {
			former[i].Name = names[i]
		}
		if task.HasAnswer(request(former)) {
			return former
		}
	}
	return fields
}

func withNames(object map[string]any, from, to []value.Field) map[string]any {
	named := make(map[string]any, len(object))
	for i := range from {
		named[to[i].Name] = object[from[i].Name]
	}
	return named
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
		if len(known) > 0 { // if no key is known, keep them all, so that the error names them
			parsed = known
		}
	}
	object, err := shape.Coerce(parsed)
	entries, _ := object.(map[string]any)
	return entries, err
}

// withRequired returns a copy of t in which every field that needed selects is required, at any depth.
func withRequired(t value.Type, needed func(value.Field) bool) value.Type {
	if t.Elem != nil {
		t.Elem = new(withRequired(*t.Elem, needed))
	}
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i].Required, t.Fields[i].Type = f.Required || needed(f), withRequired(f.Type, needed)
	}
	return t
}

// wireName returns a name that every provider accepts. A flow's names may be in
// any script, and an MCP server's may hold dots, but providers take 64 ASCII
// letters, digits, underscores and hyphens at most.
func wireName(name string) string {
	const maxName, maxKept = 64, 50
	kept := strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') {
			return r
		}
		return -1
	}, name)
	if kept == name && len(name) <= maxName {
		return name
	}
	return fmt.Sprintf("tool_%.*s_%08x", maxKept, kept, crc32.ChecksumIEEE([]byte(name)))
}

// withWireNames returns the prompt with every tool's name replaced by its wireName, and its calls unmarked.
func withWireNames(p Prompt) Prompt {
	p.Tools, p.ToolChoice = slices.Clone(p.Tools), wireName(p.ToolChoice)
	for i, tool := range p.Tools {
		if name := wireName(tool.Name); name != tool.Name {
			p.Tools[i].Name, p.Tools[i].Description = name, tool.Name+": "+tool.Description
		}
	}
	shared := true // the messages are copied only if one must change
	for i, m := range p.Messages {
		if len(m.ToolCalls) == 0 {
			continue
		}
		if shared {
			p.Messages, shared = slices.Clone(p.Messages), false
		}
		p.Messages[i].ToolCalls = lists.Map(renamed(m.ToolCalls, wireName), unmarked)
	}
	return p
}

// ownName returns the name of the offered tool that a provider knows as wire.
func ownName(tools []ToolSpec, wire string) string {
	for _, tool := range tools {
		if wireName(tool.Name) == wire {
			return tool.Name
		}
	}
	return wire
}

func renamed(calls []value.ToolCall, rename func(string) string) []value.ToolCall {
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].Name = rename(calls[i].Name)
	}
	return calls
}
