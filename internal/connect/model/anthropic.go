package model

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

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
	r := m.client.newChatRequest(options)
	if err := m.writeBody(r, contents); err != nil {
		return nil, err
	}
	reader := anthropicReader{request: r}
	if err := m.client.post(ctx, "messages", r.body, reader.read); err != nil {
		return nil, err
	}
	return reader.response(), nil
}

type anthropicTool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	InputSchema any    `json:"input_schema"`
}

func (m anthropicChat) writeBody(r *chatRequest, contents []llms.MessageContent) error {
	system, turns, err := m.conversation(contents)
	if err != nil {
		return err
	}
	body := r.body
	if len(system) > 0 {
		body.set("system", strings.Join(system, "\n\n"))
	}
	tools := make([]anthropicTool, len(r.Tools))
	for i, tool := range r.Tools {
		tools[i] = anthropicTool{tool.Function.Name, tool.Function.Description, tool.Function.Parameters}
	}
	if err := r.fill(turns, tools); err != nil {
		return err
	}
	if r.MaxTokens > 0 {
		body.set("max_tokens", r.MaxTokens)
	} else if body["max_tokens"] == nil {
		var thinking struct {
			Budget int `json:"budget_tokens"`
		}
		_ = json.Unmarshal(body["thinking"], &thinking) // usually absent
		body.set("max_tokens", anthropicMaxTokens+thinking.Budget)
	}
	if r.schema != nil {
		output := object{}
		_ = json.Unmarshal(body["output_config"], &output) // extra may have set an effort
		output.set("format", object{"type": encode("json_schema"), "schema": nullableEnum().ReplaceAll(r.schema, []byte("$1"))})
		body.set("output_config", output)
	}
	return nil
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
				add(role, map[string]any{
					"type": "tool_use", "id": anthropicID(part.ID), "name": part.FunctionCall.Name,
					"input": json.RawMessage(part.FunctionCall.Arguments),
				})
			case llms.ToolCallResponse:
				add(role, map[string]any{"type": "tool_result", "tool_use_id": anthropicID(part.ToolCallID), "content": part.Content})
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
