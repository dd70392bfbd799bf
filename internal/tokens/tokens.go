// Package tokens estimates how many tokens a text costs a model, with no
// vocabulary to load or download.
package tokens

import (
	"math"
	"unicode/utf8"

	"github.com/graphrun/graphrun/engine/value"
)

// What a chat format adds around a message's role and content, and around a tool call.
const (
	messageOverhead = 4
	callOverhead    = 3
)

// Count estimates the tokens of text under o200k_base.
func Count(text string) int {
	total := 0.0
	for _, r := range text {
		if r < utf8.RuneSelf {
			total += 0.22
		} else {
			total += 0.85
		}
	}
	return int(math.Ceil(total))
}

// Message estimates the tokens that m takes in a request.
func Message(m value.Message) int {
	total := messageOverhead + Count(m.Content)
	for _, call := range m.ToolCalls {
		total += callOverhead + Count(call.Name) + Count(value.JSON(call.Args))
	}
	return total
}
