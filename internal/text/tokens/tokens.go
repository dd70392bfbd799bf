// Package tokens estimates how many tokens a text costs a model, with no
// vocabulary to load or download.
package tokens

import (
	"github.com/graphrun/graphrun/engine/value"
)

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
	total := messageOverhead + countAgain(m.Content)
	for _, call := range m.ToolCalls {
		total += callOverhead + Count(call.Name) + Count(value.JSON(call.Args))
	}
	for _, file := range m.Files {
		total += OfFile(file)
	}
	return total
}

// A feature is something about a text that costs tokens.
type feature int

const (
	piece          feature = iota // what is always one token: three digits, a line break, a run of spaces
	word                          // a run of Latin letters, cut before each new capital
	longLetter                    // each letter past the sixth of a lower-case word after a space
	nameLetter                    // each past the third of a capitalized word
	joinedLetter                  // each past the third of a lower-case word that follows no space
	capitalLetter                 // each capital after a capital
	clusterLetter                 // each consonant past the third in a row, as in a hash or key
	foreignEnding                 // a longer word that ends in a, i, o or u, which few English words do
	accentedLetter                // in the Latin script
	punctuation                   // a run of ASCII punctuation
	contraction                   // the apostrophe of it's, whose ending joins the word before
	widePunctuation
	symbol
	emoji
	foreignWord // a run of letters of any other script
	han
	kana
	hangul
	cyrillic
	greek
	arabic // and Hebrew and Armenian
	indic
	thai
	otherLetter
	rareLetter // of a script that the vocabulary spells out byte by byte
	featureCount
)

// costs are in hundredths of a token. Those of words and punctuation are
// fixed, and the rest are a least-squares fit to o200k_base over English and
// Chinese prose, chat, source code, and software messages in many languages.
var costs = [featureCount]int{
	piece:           100,
	word:            95,
	longLetter:      14,
	nameLetter:      6,
	joinedLetter:    14,
	capitalLetter:   24,
	clusterLetter:   168,
	foreignEnding:   75,
	accentedLetter:  35,
	punctuation:     100,
	contraction:     -80,
	widePunctuation: 100,
	symbol:          100,
	emoji:           142,
	foreignWord:     50,
	han:             75,
	kana:            63,
	hangul:          53,
	cyrillic:        21,
	greek:           30,
	arabic:          27,
	indic:           29,
	thai:            38,
	otherLetter:     28,
	rareLetter:      220,
}

// letterFeature returns the feature of a letter outside the Latin script.
func letterFeature(r rune) feature {
	switch {
	case r >= 0x4E00 && r <= 0x9FFF:
		return han
	case r >= 0x3040 && r <= 0x30FF:
		return kana
	case r >= 0xAC00 && r <= 0xD7AF:
		return hangul
	case r >= 0x0400 && r <= 0x052F:
		return cyrillic
	case r >= 0x0370 && r <= 0x03FF:
		return greek
	case r >= 0x0530 && r <= 0x06FF:
		return arabic
	case r >= 0x0900 && r <= 0x0DFF:
		return indic
	case r >= 0x0E00 && r <= 0x0E7F:
		return thai
	case r >= 0x1000 && r <= 0x10FF, r >= 0x1780 && r <= 0x17FF: // Burmese, Georgian, Khmer
		return otherLetter
	default:
		return rareLetter
	}
}
