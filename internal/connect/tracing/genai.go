package tracing

import (
	"cmp"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

type object = map[string]any

// describeRequest names a call's span. It reports false for a kind of call that is not traced.
func (c *config) describeRequest(s *span, call *engine.Call) bool {
	body, _ := call.Body.(object)
	operation, subject := "", call.Name
	switch call.Kind {
	case engine.ModelCall:
		operation, subject, s.kind = "chat", c.describePrompt(s, call.Name, body), kindClient
	case engine.ToolCall:
		operation = "execute_tool"
		s.set("gen_ai.tool.name", call.Name)
		s.set("gen_ai.tool.type", "function")
		s.set("graphrun.idempotency_key", call.Key)
		if c.content {
			s.set("gen_ai.tool.call.arguments", value.JSON(body))
		}
	case engine.SearchCall:
		operation, s.kind = "retrieval", kindClient
		s.set("gen_ai.data_source.id", call.Name)
	default:
		return false
	}
	s.name = operation + " " + subject
	s.set("gen_ai.operation.name", operation)
	return true
}

func (c *config) describePrompt(s *span, name string, prompt object) (model string) {
	provider, model := splitModel(name)
	s.set("gen_ai.provider.name", provider)
	s.set("gen_ai.system", provider) // earlier conventions use this attribute instead
	s.set("gen_ai.request.model", model)
	s.set("gen_ai.request.temperature", prompt["temperature"])
	s.set("gen_ai.request.max_tokens", prompt["max_tokens"])
	if prompt["schema"] != nil {
		s.set("gen_ai.output.type", "json")
	}
	if c.content {
		messages, _ := prompt["messages"].([]value.Message)
		s.set("gen_ai.input.messages", inputMessages(messages))
		if tools, ok := prompt["tools"].([]any); ok {
			s.set("gen_ai.tool.definitions", toolDefinitions(tools))
		}
	}
	return model
}

// splitModel returns the provider by the name that the conventions give it.
func splitModel(name string) (provider, model string) {
	provider, model, found := strings.Cut(name, "/")
	switch {
	case !found:
		return "", name
	case provider == "azure":
		return "azure.ai.openai", model
	case provider == "gemini":
		return "gcp.gemini", model
	default:
		return provider, model
	}
}

func (c *config) describeResponse(s *span, call *engine.Call, response *engine.Response) {
	if call.Kind == engine.ToolCall && c.content {
		s.set("gen_ai.tool.call.result", value.Text(response.Value))
	}
	replies, _ := response.Value.([]value.Message)
	if call.Kind != engine.ModelCall || len(replies) != 1 {
		return
	}
	_, model := splitModel(cmp.Or(response.Model, call.Name))
	s.set("gen_ai.response.model", model)
	s.set("gen_ai.response.finish_reasons", []string{finishReason(replies[0])})
	s.set("gen_ai.usage.input_tokens", response.Usage.InputTokens)
	s.set("gen_ai.usage.cache_read.input_tokens", response.Usage.CachedTokens)
	s.set("gen_ai.usage.output_tokens", response.Usage.OutputTokens)
	if cost := response.Usage.KnownCost(); cost != nil {
		s.set("graphrun.usage.cost", *cost)
	}
	if c.content {
		s.set("gen_ai.output.messages", outputMessage(replies[0]))
	}
}

// finishReason has only two results, since a reply that ends in any other way is an error.
func finishReason(reply value.Message) string {
	if len(reply.ToolCalls) > 0 {
		return "tool_call"
	}
	return "stop"
}

func inputMessages(messages []value.Message) string {
	list := make([]object, len(messages))
	for i, m := range messages {
		list[i] = object{"role": m.Role, "parts": parts(m)}
	}
	return value.JSON(list)
}

func outputMessage(m value.Message) string {
	return value.JSON([]object{{"role": value.RoleAssistant, "parts": parts(m), "finish_reason": finishReason(m)}})
}

func parts(m value.Message) []object {
	list := []object{}
	if m.Role == value.RoleTool {
		list = append(list, object{"type": "tool_call_response", "id": m.ToolCallID, "response": m.Content})
	} else if m.Content != "" {
		list = append(list, object{"type": "text", "content": m.Content})
	}
	for _, file := range m.Files {
		modality, _, _ := strings.Cut(file.MediaType, "/")
		list = append(list, object{"type": "file", "modality": modality, "mime_type": file.MediaType, "file_id": file.ID, "name": file.Name})
	}
	for _, call := range m.ToolCalls {
		list = append(list, object{"type": "tool_call", "id": call.ID, "name": call.Name, "arguments": call.Args})
	}
	return list
}

func toolDefinitions(tools []any) string {
	list := make([]object, len(tools))
	for i := range tools {
		tool, _ := tools[i].(object)
		parameters, _ := value.ParseJSON(value.Text(tool["parameters"]))
		list[i] = object{"type": "function", "name": tool["name"], "description": tool["description"], "parameters": parameters}
	}
	return value.JSON(list)
}
