package model

import (
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/text/tokens"
)

// A Price is what a million tokens cost, in any one currency.
type Price struct{ Input, Cached, Output float64 }

// cacheWriteFactor is what Anthropic and OpenAI charge for input that is written to their cache.
const cacheWriteFactor = 1.25

// tokenCounts are those of one request. cached and cacheWrite are parts of input.
type tokenCounts struct{ input, cached, cacheWrite, output int }

func (p *Price) of(t tokenCounts) float64 {
	const million = 1e6
	uncached := float64(max(t.input-t.cached-t.cacheWrite, 0)) + cacheWriteFactor*float64(t.cacheWrite)
	return (uncached*p.Input + float64(t.cached)*p.Cached + float64(t.output)*p.Output) / million
}

// chatUsage returns the usage of an answered request. p may be nil.
func (p *Price) chatUsage(t tokenCounts) engine.Usage {
	u := engine.Usage{Calls: 1, InputTokens: t.input, CachedTokens: t.cached, OutputTokens: t.output}
	if p != nil {
		u.Cost, u.PricedCalls = p.of(t), 1
	}
	return u
}

// searchUsage returns the usage of a request to embed or rerank, by its response or else by an estimate. p may be nil.
func (p *Price) searchUsage(response []byte, texts []string) engine.Usage {
	if p == nil {
		return engine.Usage{UnpricedSearches: 1}
	}
	usage := gjson.GetBytes(response, "usage")
	input := int(max(usage.Get("total_tokens").Int(), usage.Get("prompt_tokens").Int()))
	if input <= 0 {
		input = tokens.Count(strings.Join(texts, "\n"))
	}
	return engine.Usage{Cost: p.of(tokenCounts{input: input})}
}

// countTokens takes the largest counts of a response's choices, because
// langchaingo's Anthropic client repeats them in each. If the server gave none
// they are estimated, so that no call is free.
func countTokens(prompt modelapi.Prompt, files attachments, response *llms.ContentResponse) (t tokenCounts) {
	for _, choice := range response.Choices {
		info := choice.GenerationInfo
		t.input = max(t.input, count(info, "PromptTokens", "InputTokens", "input_tokens"))
		t.output = max(t.output, count(info, "CompletionTokens", "OutputTokens", "output_tokens"))
		t.cached, t.cacheWrite = max(t.cached, count(info, "PromptCachedTokens")), max(t.cacheWrite, count(info, cacheWriteKey))
	}
	if t.input == 0 {
		t.input = estimateInput(prompt, files)
	}
	if t.output == 0 {
		t.output = estimateOutput(response)
	}
	t.cached = min(t.cached, t.input)
	return t
}

// count returns the first of keys that info has. Each client has its own name for a token count.
func count(info map[string]any, keys ...string) int {
	for _, key := range keys {
		switch n := info[key].(type) {
		case int:
			return n
		case int32:
			return int(n)
		}
	}
	return 0
}

func estimateInput(p modelapi.Prompt, files attachments) int {
	total := tokens.Count(string(p.Schema))
	for _, m := range p.Messages {
		for _, file := range m.Files {
			total += files.tokens(file)
		}
		m.Files = nil
		total += tokens.Message(m)
	}
	for _, tool := range p.Tools {
		total += tokens.Count(tool.Name) + tokens.Count(tool.Description) + tokens.Count(string(tool.Parameters))
	}
	return total
}

func estimateOutput(response *llms.ContentResponse) (total int) {
	for _, choice := range response.Choices {
		total += tokens.Count(choice.Content)
		for _, call := range choice.ToolCalls {
			if f := call.FunctionCall; f != nil {
				total += tokens.Count(f.Name) + tokens.Count(f.Arguments)
			}
		}
	}
	return total
}
