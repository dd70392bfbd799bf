package terms

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A clause is the part of a query between two marks of punctuation.
type clause struct {
	tokens []token
	stop   rune // the mark that ends it; 0 at the end of the text
}

func (c clause) endsSentence() bool { return c.stop != ',' && c.stop != '，' }

func (c clause) asks() bool {
	return c.stop == '?' || c.stop == '？' || slices.ContainsFunc(c.tokens, func(t token) bool { return t.role == interrogative })
}

// isRemark reports a remark such as "I live in Leeds".
func (c clause) isRemark() bool { return !c.asks() && c.tokens[0].role == personal }

// clauses cuts text at its punctuation. None of them is empty.
func (a *Analyzer) clauses(text string) []clause {
	var list []clause
	tokens := a.queryTokens(text)
	first := 0
	for i, t := range tokens {
		next := len(text)
		if i+1 < len(tokens) {
			next = tokens[i+1].start
		}
		if next < t.end {
			continue // a pair overlaps its characters
		}
		stop := stopIn(text[t.end:next])
		if stop == 0 && i+1 < len(tokens) && tokens[first].role == personal && tokens[i+1].kind == word && tokens[i+1].role == interrogative {
			stop = ',' // i live in leeds how do returns work
		}
		if stop != 0 || i+1 == len(tokens) {
			list = append(list, clause{tokens[first : i+1], stop})
			first = i + 1
		}
	}
	return list
}

// stopIn returns the mark that ends a clause in the gap between two words, or 0.
func stopIn(gap string) rune {
	if i := strings.IndexAny(gap, "?？!！。;；\n,，"); i >= 0 {
		r, _ := utf8.DecodeRuneInString(gap[i:])
		return r
	}
	if strings.Contains(gap, ". ") {
		return '.'
	}
	return 0
}

// Count returns how many terms text would have as a query, with repeats.
func (a *Analyzer) Count(text string) int {
	return len(slices.DeleteFunc(a.queryTokens(text), func(t token) bool { return !t.role.searched() }))
}

// queryTokens is scan with roles for Chinese too. Texts are indexed without
// them, since only a dictionary could tell the 的 of 目的 from the particle.
// It leaves out compounds, which would count their parts twice.
func (a *Analyzer) queryTokens(text string) []token {
	var tokens []token
	a.scan(text, func(t token) {
		if t.kind != compound {
			tokens = append(tokens, t)
		}
	})
	for i := 0; i < len(tokens); i++ {
		if tokens[i].kind == character {
			i = markPhrase(text, tokens, i)
		}
	}
	for i, t := range tokens {
		if t.kind == pair {
			tokens[i].role = max(tokens[i-1].role, tokens[i+1].role)
		}
	}
	return tokens
}

// markPhrase gives its role to the longest listed phrase that starts with the
// character tokens[first], and returns the place of the phrase's last token.
func markPhrase(text string, tokens []token, first int) int {
	last := first
	for n := 1; n < longestChinesePhrase && last+1 < len(tokens) && tokens[last+1].kind == pair; n++ {
		last += 2
	}
	for ; last >= first; last -= 2 {
		if r, ok := chinesePhrases()[text[tokens[first].start:tokens[last].end]]; ok {
			for i := first; i <= last; i++ {
				tokens[i].role = r
			}
			return last
		}
	}
	return first
}
