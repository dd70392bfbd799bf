package classify

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/graphrun/graphrun/internal/search/terms"
)

// fold removes the differences of case, width, apostrophe and Chinese script, and invisible characters.
func fold(text string) string {
	if terms.IsASCII(text) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '’':
			return '\''
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		}
		return terms.FoldHan(unicode.ToLower(unicode.ToUpper(r))) // Greek has two small sigmas
	}, norm.NFKC.String(text))
}

// Key is the same for texts that differ only in case, width, Chinese script, spacing and
// end punctuation. It is "" for a blank text.
func Key(text string) string {
	kept := make([]byte, 0, 256) // on the stack, for all but long texts
	for _, r := range fold(text) {
		if !unicode.IsSpace(r) {
			kept = utf8.AppendRune(kept, r)
		}
	}
	key := string(kept)
	if trimmed := strings.TrimRightFunc(key, endsSentence); trimmed != "" {
		return trimmed
	}
	return key // "?" is an example like any other
}

func endsSentence(r rune) bool { return r == '~' || unicode.Is(unicode.Terminal_Punctuation, r) }

// wordsOf yields the words of a text. An emoji counts as one, and so does each character
// of a script without spaces. Stop words stay, since "not" or "my" may decide a label.
func wordsOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		rest := strings.ReplaceAll(fold(text), "n't", " not")
		for rest != "" {
			r, size := utf8.DecodeRuneInString(rest)
			isWord := true
			if !isSpelling(r) {
				isWord = standsAlone(r)
			} else if size = strings.IndexFunc(rest, func(r rune) bool { return !isSpelling(r) }); size < 0 {
				size = len(rest)
			}
			if isWord && !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// isSpelling reports the characters of which longer words are made.
func isSpelling(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r && r <= 'z' || '0' <= r && r <= '9'
	}
	return !terms.IsUnspaced(r) && unicode.In(r, unicode.L, unicode.N, unicode.M)
}

func standsAlone(r rune) bool {
	return r >= utf8.RuneSelf && (terms.IsUnspaced(r) || unicode.Is(unicode.So, r))
}
