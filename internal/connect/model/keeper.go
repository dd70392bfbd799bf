package model

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/timeout"
)

// A Keeper keeps answers, so that an equal request to the same server is not paid for again.
type Keeper interface {
	// Budget returns what bounds the requests that are really made.
	Budget() *engine.SharedBudget
	// Answer returns the answer that is kept under key, or else that of ask.
	Answer(ctx context.Context, key string, ask func() (Answer, error)) (Answer, error)
	// Count is told what an answer took, whether it was kept or not.
	Count(engine.Usage, time.Duration)
}

// An Answer is what a model gave for one request, with what that took. Its JSON is stored.
type Answer struct {
	Value json.RawMessage
	Usage engine.Usage
	Time  time.Duration // without waiting for the rate limit
	Price *Price        // by which Usage has its cost
}

type keeperKey struct{}

// WithKeeper returns a context in which every Client's requests go through k.
func WithKeeper(ctx context.Context, k Keeper) context.Context {
	return context.WithValue(ctx, keeperKey{}, k)
}

// kept returns the result of ask, or what the context's Keeper has for the request.
// For an answer that was kept at another price, reprice gives the usage.
func kept[T any](ctx context.Context, c *Client, request func() any, reprice func(engine.Usage) engine.Usage, ask func(context.Context) (T, error)) (result T, err error) {
	keeper, _ := ctx.Value(keeperKey{}).(Keeper)
	if keeper == nil {
		return ask(ctx)
	}
	asked := false
	answer, err := keeper.Answer(ctx, c.keyOf(request()), func() (a Answer, err error) {
		metered, meter := keeper.Budget().Meter(ctx)
		a.Time = timeout.Measure(metered, func(ctx context.Context) { result, err = ask(ctx) })
		if asked, a.Usage, a.Price = true, meter.Used(), c.price; err == nil {
			a.Value, err = json.Marshal(result)
		}
		return a, err
	})
	if !asked && err == nil {
		if value.JSON(answer.Price) != value.JSON(c.price) {
			answer.Usage = reprice(answer.Usage)
		}
		engine.MeterOf(ctx).Add(answer.Usage)
		err = json.Unmarshal(answer.Value, &result)
	}
	keeper.Count(answer.Usage, answer.Time)
	return result, err
}

// keyOf is the same however the address was given, and whatever password it holds.
func (c *Client) keyOf(request any) string {
	config := c.config
	if base := c.endpoint.base; base != nil {
		config.BaseURL = base.Redacted()
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []any{config.Fingerprint(), value.JSON(request)}))
	return hex.EncodeToString(sum[:])
}

// A keptReply is a Reply with its message in parts, since a message's own JSON leaves out the provider's data.
type keptReply struct {
	Content, ProviderData     string
	Calls                     string // as JSON, whose whole numbers value.ParseJSON keeps exact
	InputTokens, OutputTokens int
}

func (c *Client) generateOrRecall(ctx context.Context, prompt modelapi.Prompt, onText func(string)) (modelapi.Reply, error) {
	reprice := func(u engine.Usage) engine.Usage {
		priced := c.price.chatUsage(tokenCounts{input: u.InputTokens, cached: u.CachedTokens, output: u.OutputTokens})
		priced.Calls, priced.PricedCalls = u.Calls, priced.PricedCalls*u.Calls
		return priced
	}
	k, err := kept(ctx, c, func() any { return requestOf(prompt) }, reprice, func(ctx context.Context) (keptReply, error) {
		r, err := c.generate(ctx, prompt, onText)
		onText = nil // it has had the text
		return keptReply{r.Message.Content, r.Message.ProviderData, value.JSON(append([]value.ToolCall{}, r.Message.ToolCalls...)), r.InputTokens, r.OutputTokens}, err
	})
	if err != nil {
		return modelapi.Reply{}, err
	}
	calls, _ := value.ParseJSON(k.Calls)
	message, err := value.ToMessage(map[string]any{"role": value.RoleAssistant, "content": k.Content, "tool_calls": calls})
	if message.ProviderData = k.ProviderData; onText != nil && k.Content != "" {
		onText(k.Content)
	}
	return modelapi.Reply{Message: message, Model: c.name, InputTokens: k.InputTokens, OutputTokens: k.OutputTokens}, err
}

// requestOf leaves out what a model never sees, and what differs from run to run: ids and times.
func requestOf(p modelapi.Prompt) any {
	messages := lists.Map(p.Messages, func(m value.Message) any { return []any{m.Role, m.Content, m.ToolCalls, m.ToolCallID, m.Files} })
	tools := lists.Map(p.Tools, func(t modelapi.ToolSpec) any { return []any{t.Name, t.Description, string(t.Parameters)} })
	return []any{messages, tools, p.ToolChoice, string(p.Schema), p.Temperature, p.MaxTokens}
}

// keptSearch is kept for a request to embed or rerank texts.
func keptSearch[T any](ctx context.Context, c *Client, query any, texts []string, ask func(context.Context) (T, error)) (T, error) {
	return kept(ctx, c, func() any { return []any{query, texts} }, func(engine.Usage) engine.Usage { return c.price.searchUsage(nil, texts) }, ask)
}

// embedOrRecall keeps the vectors of queries and facts. Those of many texts are for
// an index, which keeps them itself, and whose making is no part of any one run.
func (c *Client) embedOrRecall(ctx context.Context, texts []string) ([][]float32, error) {
	const mostKept = 8
	if keeper, ok := ctx.Value(keeperKey{}).(Keeper); ok && len(texts) > mostKept {
		ctx, _ = keeper.Budget().Meter(ctx)
		return c.EmbedDocuments(ctx, texts)
	}
	return keptSearch(ctx, c, nil, texts, func(ctx context.Context) ([][]float32, error) { return c.EmbedDocuments(ctx, texts) })
}
