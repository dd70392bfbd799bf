package model

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tmc/langchaingo/llms"
)

// The API requires max_tokens. This default is added to any thinking budget.
const anthropicMaxTokens = 8192

// The API rejects an enum beside a list of types, but takes the enum alone.
// The schema is edited as text, which keeps the order of its properties.
var nullableEnum = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"type":\["\w+","null"\],((?:"description":"(?:[^"\\]|\\.)*",)?"enum":)`)
})

// anthropicChat is the llms.Model for Anthropic's Messages API. Each call makes one request.
type anthropicChat struct{ client *Client }

func (m anthropicChat) Call(ctx context.Context, prompt string, options ...llms.CallOption) (string, error) {
	return llms.GenerateFromSinglePrompt(ctx, m, prompt, options...)
}

func (m anthropicChat) GenerateContent(ctx context.Context, contents []llms.MessageContent, options ...llms.CallOption) (*llms.ContentResponse, error) {
	system, turns, err := m.conversation(contents)
	if err != nil {
		return nil, err
	}
	reader := anthropicReader{request: m.client.newChatRequest(options)}
	if err := m.client.post(ctx, "messages", m.body(reader.request, system, turns), reader.read); err != nil {
		return nil, err
	}
	return reader.response(), nil
}

type anthropicTool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	InputSchema any    `json:"input_schema"`
}

func (m anthropicChat) body(r *chatRequest, system []string, turns []anthropicTurn) members {
	tools := make([]anthropicTool, len(r.Tools))
	for i, tool := range r.Tools {
		tools[i] = anthropicTool{tool.Function.Name, tool.Function.Description, tool.Function.Parameters}
	}
	body := members{"messages": turns, "tools": tools}
	if len(system) > 0 {
		body["system"] = strings.Join(system, "\n\n")
	}
	r.finishBody(body)
	if r.MaxTokens > 0 {
		body["max_tokens"] = r.MaxTokens
	} else if body["max_tokens"] == nil {
		body["max_tokens"] = anthropicMaxTokens + gjson.GetBytes(m.client.extra["thinking"], "budget_tokens").Int()
	}
	if r.schema != nil {
		output := object{}
		if extra := m.client.extra["output_config"]; present(extra) {
			_ = json.Unmarshal(extra, &output) // keeps an effort that it sets
		}
		schema := json.RawMessage(nullableEnum().ReplaceAll(r.schema, []byte("$1")))
		output["format"] = encode(members{"type": "json_schema", "schema": schema})
		body["output_config"] = output
	}
	return body
}

type anthropicTurn struct {
	Role    string `json:"role"`
	Content []any  `json:"content"`
}

type anthropicText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// conversation follows the API's rules: system text stands apart, no text is
// blank, the roles alternate, and the user speaks first and last.
func (m anthropicChat) conversation(contents []llms.MessageContent) (system []string, turns []anthropicTurn, err error) {
	var thinking []json.RawMessage // waits for the first block of its message
	add := func(role string, block any) {
		if len(turns) == 0 || turns[len(turns)-1].Role != role {
			turns = append(turns, anthropicTurn{Role: role})
		}
		turn := &turns[len(turns)-1]
		for _, earlier := range thinking {
			turn.Content = append(turn.Content, earlier)
		}
		turn.Content, thinking = append(turn.Content, block), nil
	}
	for _, content := range contents {
		role := "user"
		if content.Role == llms.ChatMessageTypeAI {
			role = "assistant"
		}
		for _, part := range content.Parts {
			switch part := part.(type) {
			case llms.TextContent:
				switch {
				case strings.TrimSpace(part.Text) == "":
				case content.Role == llms.ChatMessageTypeSystem:
					system = append(system, part.Text)
				default:
					add(role, anthropicText{"text", part.Text})
				}
			case llms.ToolCall:
				add(role, members{
					"type": "tool_use", "id": anthropicID(part.ID), "name": part.FunctionCall.Name,
					"input": json.RawMessage(part.FunctionCall.Arguments),
				})
			case llms.ToolCallResponse:
				add(role, members{"type": "tool_result", "tool_use_id": anthropicID(part.ToolCallID), "content": part.Content})
			case providerPart:
				if data := m.client.decodeProviderData(part); data != nil {
					thinking = data.Blocks
				}
			default:
				return nil, nil, unsupportedPart(part)
			}
		}
		thinking = nil
	}
	if len(turns) == 0 || turns[0].Role != "user" {
		turns = slices.Insert(turns, 0, anthropicTurn{"user", []any{anthropicText{"text", "Begin."}}})
	}
	if turns[len(turns)-1].Role != "user" {
		add("user", anthropicText{"text", "Continue."})
	}
	return system, turns, nil
}

// anthropicID adapts an id that another provider made, such as "functions.f:0".
func anthropicID(id string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, id)
}
