package terms

import (
	"slices"
	"strings"
	"sync"
)

// Scripts without spaces have roles only in a query. Texts are indexed without
// them, since only a dictionary could tell the 的 of 目的 from the particle.

// longestPhrase is the number of characters in the longest entry of their lists.
const longestPhrase = 5

var (
	chinesePhrases  = sync.OnceValue(func() map[string]role { return phrasesOf(&chineseWords, &koreanWords) })
	japanesePhrases = sync.OnceValue(func() map[string]role { return phrasesOf(&japaneseWords) })
)

func phrasesOf(lists ...*wordLists) map[string]role {
	phrases := make(map[string]role, 200)
	for _, list := range lists {
		for w, r := range list.all() {
			phrases[strings.Map(FoldHan, w)] = r
		}
	}
	return phrases
}

// queryTokens is scan with roles for characters too. It leaves out variants, which would count a word twice.
func (a *Analyzer) queryTokens(text string) []token {
	var tokens []token
	a.scan(text, func(t token) {
		if t.kind != variant {
			tokens = append(tokens, t)
		}
	})
	phrases := chinesePhrases
	if a.isJapanese(tokens) {
		phrases = japanesePhrases
	}
	for i := 0; i < len(tokens); i++ {
		if tokens[i].kind == character {
			i = markPhrase(phrases(), tokens, i)
		}
	}
	markInflections(tokens)
	for i, t := range tokens {
		if t.kind == pair {
			tokens[i].role = max(tokens[i-1].role, tokens[i+1].role)
		}
	}
	return tokens
}

// isJapanese tells which list applies: the 会 of 会社 is no Chinese "can". Chinese borrows の, but no other kana.
func (a *Analyzer) isJapanese(tokens []token) bool {
	return a.Language.has(&japaneseGrammar) && !a.Language.has(&chineseGrammar) && !a.Language.has(&koreanGrammar) ||
		slices.ContainsFunc(tokens, func(t token) bool {
			return t.kind == character && t.term >= 'ぁ' && t.term <= 'ヺ' && t.term != 'の'
		})
}

// markPhrase gives its role to the longest listed phrase that starts with the
// character tokens[first], and returns the place of the phrase's last token.
func markPhrase(phrases map[string]role, tokens []token, first int) int {
	run := append(make([]rune, 0, longestPhrase), rune(tokens[first].term))
	for i := first + 1; len(run) < longestPhrase && i < len(tokens) && tokens[i].kind == pair; i += 2 {
		run = append(run, rune(tokens[i+1].term))
	}
	for n := len(run); n > 0; n-- {
		if r, ok := phrases[string(run[:n])]; ok {
			last := first + 2*(n-1)
			for i := first; i <= last; i++ {
				tokens[i].role = r
			}
			return last
		}
	}
	return first
}

// markInflections makes fillers of the hiragana that no list has, where they
// stand alone or follow a kanji or an ending. Elsewhere they are a word, as りんご is.
func markInflections(tokens []token) {
	unlisted := func(i int) bool {
		t := tokens[i]
		return t.kind == character && t.role == content && t.term >= 'ぁ' && t.term <= 'ゖ'
	}
	for first := 0; first < len(tokens); first++ {
		if !unlisted(first) {
			continue
		}
		last := first
		for last+2 < len(tokens) && tokens[last+1].kind == pair && unlisted(last+2) {
			last += 2
		}
		inflects := first >= 2 && tokens[first-1].kind == pair && (isFoldable(rune(tokens[first-2].term)) || tokens[first-2].role == ending)
		for i := first; i <= last && (inflects || first == last); i++ {
			tokens[i].role = filler
		}
		first = last
	}
}
