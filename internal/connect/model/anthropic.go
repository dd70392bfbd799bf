package model

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/anthropic"

	"github.com/graphrun/graphrun/engine/value"
)

// The API demands a limit. This one comes on top of any thinking budget.
const anthropicMaxTokens = 8192

// The API rejects an enum beside a list of types, and takes the enum alone.
// Editing the text keeps the order of the properties.
var nullableEnum = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"type":\["\w+","null"\],((?:"description":"(?:[^"\\]|\\.)*",)?"enum":)`)
})

// anthropicFormat is the Messages API.
type anthropicFormat struct{}

type anthropicTurn struct {
	Role    string            `json:"role"`
	Content []json.RawMessage `json:"content"`
}

func (anthropicFormat) path() string { return "messages" }

func (anthropicFormat) llm(x *exchange) (llms.Model, error) {
	return anthropic.New(anthropic.WithHTTPClient(x), anthropic.WithToken(unusedToken), anthropic.WithBaseURL(unusedURL),
		anthropic.WithModel(x.client.model))
}

// arrange makes a message of each content block, because langchaingo sends only
// a message's first part; patch joins them again. The API has one system text,
// rejects blank blocks, and wants the user to speak first and last.
func (anthropicFormat) arrange(messages []value.Message) []value.Message {
	var system []string
	var blocks []value.Message
	for _, m := range messages {
		blank := strings.TrimSpace(m.Content) == ""
		switch {
		case m.Role == value.RoleSystem && !blank:
			system = append(system, m.Content)
		case m.Role == value.RoleTool:
			m.ToolCallID = anthropicID(m.ToolCallID)
			blocks = append(blocks, m)
		case !blank:
			blocks = append(blocks, value.Message{Role: m.Role, Content: m.Content, ProviderData: m.ProviderData})
			m.ProviderData = ""
		}
		for _, call := range m.ToolCalls {
			call.ID = anthropicID(call.ID)
			blocks = append(blocks, value.Message{Role: value.RoleAssistant, ToolCalls: []value.ToolCall{call}, ProviderData: m.ProviderData})
			m.ProviderData = ""
		}
	}
	if len(blocks) == 0 || blocks[0].Role == value.RoleAssistant {
		blocks = slices.Insert(blocks, 0, value.Message{Role: value.RoleUser, Content: "Begin."})
	}
	if blocks[len(blocks)-1].Role == value.RoleAssistant {
		blocks = append(blocks, value.Message{Role: value.RoleUser, Content: "Continue."})
	}
	// Last, so that the blocks have the same positions in the request.
	return append(blocks, value.Message{Role: value.RoleSystem, Content: strings.Join(system, "\n\n")})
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

func (anthropicFormat) patch(x *exchange, body object) error {
	var blocks []anthropicTurn
	if err := json.Unmarshal(body["messages"], &blocks); err != nil {
		return err
	}
	body.set("messages", joinTurns(x, blocks))
	x.addExtra(body)

	if x.prompt.MaxTokens > 0 {
		body.set("max_tokens", x.prompt.MaxTokens)
	} else if body["max_tokens"] == nil {
		var thinking struct {
			Budget int `json:"budget_tokens"`
		}
		_ = json.Unmarshal(body["thinking"], &thinking) // usually absent
		body.set("max_tokens", anthropicMaxTokens+thinking.Budget)
	}
	if x.schemaMode() == asSchema {
		output := object{}
		_ = json.Unmarshal(body["output_config"], &output) // extra may have set an effort
		output.set("format", object{"type": encode("json_schema"), "schema": nullableEnum().ReplaceAll(x.prompt.Schema, []byte("$1"))})
		body.set("output_config", output)
	}
	return nil
}

func joinTurns(x *exchange, blocks []anthropicTurn) []anthropicTurn {
	var turns []anthropicTurn
	for i, block := range blocks {
		if calls := x.sent[i].ToolCalls; len(calls) > 0 { // langchaingo rounds large integers
			block.Content[0] = object{
				"type": encode("tool_use"), "id": encode(calls[0].ID), "name": encode(calls[0].Name),
				"input": json.RawMessage(arguments(calls[0])),
			}.bytes()
		}
		if len(turns) == 0 || turns[len(turns)-1].Role != block.Role {
			turns = append(turns, anthropicTurn{Role: block.Role})
		}
		turn := &turns[len(turns)-1]
		keep, _ := x.client.keepsakeOf(x.sent[i])
		turn.Content = append(append(turn.Content, keep.Blocks...), block.Content...)
	}
	return turns
}
