package terms

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/language"
)

// A Language says how words are stemmed, and which are stop words. It may be
// several languages at once. The zero value is English and Chinese.
type Language struct {
	set uint32 // bit i stands for grammars[i]
}

// ParseLanguage reads the English names or ISO codes of one or more languages, as German, de or de-AT.
func ParseLanguage(names ...string) (Language, error) {
	var l Language
	for _, name := range names {
		i := grammarNamed(strings.TrimSpace(name))
		if i < 0 {
			return Language{}, unknownLanguage(name)
		}
		l.set |= 1 << i
	}
	return l, nil
}

func grammarNamed(name string) int {
	code := ""
	if tag, err := language.Parse(name); err == nil {
		if base, confidence := tag.Base(); confidence == language.Exact {
			code = base.String()
		}
	}
	if code == "nb" || code == "nn" {
		code = "no"
	}
	return slices.IndexFunc(grammars[:], func(g *grammar) bool { return g.code == code || strings.EqualFold(g.name, name) })
}

func unknownLanguage(name string) error {
	var known []string
	for _, g := range grammars {
		known = append(known, g.code+" ("+g.name+")")
	}
	slices.Sort(known)
	return fmt.Errorf("there are no stems for the language %q: leave it out, or write one of %s, and several as a list",
		name, strings.Join(known, ", "))
}

// Codes returns what ParseLanguage reads back as the same Language.
func (l Language) Codes() []string {
	var codes []string
	for g := range l.grammars() {
		codes = append(codes, g.code)
	}
	return codes
}

func (l Language) grammars() iter.Seq[*grammar] {
	return func(yield func(*grammar) bool) {
		for set := l.set; set != 0; set &= set - 1 {
			if !yield(grammars[bits.TrailingZeros32(set)]) {
				return
			}
		}
	}
}

func (l Language) has(g *grammar) bool { return l.any(func(other *grammar) bool { return other == g }) }

func (l Language) any(test func(*grammar) bool) bool {
	for g := range l.grammars() {
		if test(g) {
			return true
		}
	}
	return false
}

// appendGrammars appends those that apply to a word with that letter. If no
// language is written in its script, it is read as English, or else stemmed as Russian.
func (l Language) appendGrammars(list []*grammar, letter rune) []*grammar {
	written := scriptOf(letter)
	for g := range l.grammars() {
		if g.script == written {
			list = append(list, g)
		}
	}
	switch {
	case len(list) > 0:
		return list
	case written == cyrillicScript:
		return append(list, &anyCyrillic)
	}
	return append(list, &englishGrammar)
}

type script uint8

const (
	latinScript script = iota // and digits
	cyrillicScript
	arabicScript
	tamilScript
	otherScript
	unspacedScript
)

func scriptOf(r rune) script {
	switch {
	case r < 0x370 || unicode.Is(unicode.Latin, r):
		return latinScript
	case unicode.Is(unicode.Cyrillic, r):
		return cyrillicScript
	case unicode.Is(unicode.Arabic, r):
		return arabicScript
	case unicode.Is(unicode.Tamil, r):
		return tamilScript
	}
	return otherScript
}
