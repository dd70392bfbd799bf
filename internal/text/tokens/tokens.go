// Package tokens estimates how many tokens a text costs a model, with no
// vocabulary to load or download.
package tokens

import "github.com/graphrun/graphrun/engine/value"

// What a chat format adds around a message's role and content, and around a tool call.
const (
	messageOverhead = 4
	callOverhead    = 3
)

// Count estimates the tokens of text under o200k_base.
//
// A tokenizer first cuts text into words, numbers, punctuation and spaces, and
// no token crosses those cuts. Count makes much the same cuts, and estimates each
// piece's cost from its script and shape instead of looking it up.
func Count(text string) int {
	if text == "" {
		return 0
	}
	hundredths := 0
	for f, n := range countFeatures(text) {
		hundredths += n * costs[f]
	}
	return max(1, (hundredths+50)/100)
}

// Message estimates the tokens that m takes in a request.
func Message(m value.Message) int {
	total := messageOverhead + Count(m.Content)
	for _, call := range m.ToolCalls {
		total += callOverhead + Count(call.Name) + Count(value.JSON(call.Args))
	}
	return total
}
