package tokens

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A class is a kind of character. A run of one class is one piece of a text.
type class uint8

const (
	edge class = iota // before or after the text
	latin
	letter
	digit
	space
	mark
	other
)

func classOf(r rune) class {
	switch {
	case r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z':
		return latin
	case r >= '0' && r <= '9':
		return digit
	case r == ' ', r == '\n', r == '\t', r == '\r':
		return space
	case r < utf8.RuneSelf:
		return mark
	case r >= 0x4E00 && r <= 0x9FFF: // spares Chinese the table lookups
		return letter
	case !unicode.IsLetter(r) && !unicode.IsMark(r):
		return other
	case r < 0x0370, r >= 0x1E00 && r <= 0x1EFF:
		return latin
	default:
		return letter
	}
}

// counts holds how often each feature occurs.
type counts [featureCount]int

func countFeatures(text string) (c counts) {
	start, before, current := 0, edge, edge
	for i, r := range text {
		if next := classOf(r); next != current {
			c.add(text[start:i], before, current, next)
			start, before, current = i, current, next
		}
	}
	c.add(text[start:], before, current, edge)
	return c
}

func (c *counts) add(run string, before, current, after class) {
	const digitsPerToken = 3
	switch current {
	case latin:
		c.words(run, before == space)
	case letter:
		c[foreignWord]++
		for _, r := range run {
			c[letterFeature(r)]++
		}
	case digit:
		c[piece] += (len(run) + digitsPerToken - 1) / digitsPerToken
	case space:
		c.spaces(run, before, after)
	case mark:
		c.marks(run, before, after)
	case other:
		c.symbols(run)
	case edge:
	}
}

// words cuts camelCase into its words.
func (c *counts) words(run string, spaced bool) {
	start, wasLower := 0, false
	for i, r := range run {
		isUpper := unicode.IsUpper(r)
		if isUpper && wasLower {
			c.word(run[start:i], spaced)
			start, spaced = i, false
		}
		wasLower = !isUpper
	}
	c.word(run[start:], spaced)
}

func (c *counts) word(text string, spaced bool) {
	const short, ordinary = 3, 6 // lengths up to which a word is mostly one token
	letters, capitals, consonants := 0, 0, 0
	for _, r := range text {
		letters++
		if unicode.IsUpper(r) {
			capitals++
		}
		switch consonants++; {
		case r >= utf8.RuneSelf:
			c[accentedLetter]++
			consonants = 0
		case strings.IndexByte("aeiouy", byte(r)|0x20) >= 0:
			consonants = 0
		case consonants > short:
			c[clusterLetter]++
		}
	}
	c[word]++
	if letters > short && strings.IndexByte("aiou", text[len(text)-1]) >= 0 {
		c[foreignEnding]++
	}
	switch {
	case capitals > 1:
		c[capitalLetter] += letters - 1
	case capitals == 1:
		c[nameLetter] += max(0, letters-short)
	case spaced:
		c[longLetter] += max(0, letters-ordinary)
	default:
		c[joinedLetter] += max(0, letters-short)
	}
}

// spaces counts white space. Line breaks join the punctuation before them, and
// the last space joins what follows, unless that is a number.
func (c *counts) spaces(run string, before, after class) {
	const breaksPerToken, spacesPerToken = 16, 64
	breaks := strings.LastIndexAny(run, "\r\n") + 1
	if breaks > 0 && before != mark && before != other {
		c[piece]++
	}
	c[piece] += breaks / breaksPerToken
	indent := len(run) - breaks
	if indent > 1 {
		c[piece] += 1 + indent/spacesPerToken
	}
	if indent > 0 && (after == digit || after == edge && indent == 1) {
		c[piece]++
	}
}

func (c *counts) marks(run string, before, after class) {
	const repeatsPerToken, marksPerToken = 32, 3
	if len(run) == 1 && after == latin && before != space {
		if run == "'" && before == latin {
			c[contraction]++
		}
		return // one mark joins the word after it
	}
	c[punctuation]++
	c[piece] += len(run) / repeatsPerToken
	changes := 0
	for i := 1; i < len(run); i++ {
		if run[i] != run[i-1] {
			changes++
		}
	}
	c[piece] += changes / marksPerToken
}

func (c *counts) symbols(run string) {
	for _, r := range run {
		switch {
		case r > 0xFFFF:
			c[emoji]++
		case unicode.IsPunct(r):
			c[widePunctuation]++
		default:
			c[symbol]++
		}
	}
}
