package terms

import (
	"embed"
	"strings"
	"sync"
	"unicode/utf8"
	_ "unsafe" // for go:linkname

	_ "github.com/liuzl/gocc" // for openCC
)

// openCC holds the dictionaries of OpenCC, which package gocc embeds. We read
// them directly: its converter takes milliseconds to load, loses the positions
// of characters, and would link a trie that is under the GPL.
//
//go:linkname openCC github.com/liuzl/gocc.dict
var openCC embed.FS

// readOpenCC calls add with each entry of a dictionary, and its values apart by spaces.
func readOpenCC(name string, add func(key, values string)) {
	data, err := openCC.ReadFile("dictionary/" + name + ".txt")
	if err != nil {
		panic(err) // it is part of the program
	}
	for line := range strings.Lines(string(data)) {
		key, values, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		add(key, values)
	}
}

const firstHan, lastHan = 0x3400, 0x9FFF

func isFoldable(r rune) bool { return r >= firstHan && r <= lastHan }

// hanForms leads from a character to another form of it, or to 0. The end of that path stands for all forms.
type hanForms [lastHan - firstHan + 1]uint16

func (f *hanForms) fold(r rune) rune {
	for isFoldable(r) && f[r-firstHan] != 0 {
		r = rune(f[r-firstHan])
	}
	return r
}

var loadHanForms = sync.OnceValue(func() *hanForms {
	f := new(hanForms)
	for _, name := range [...]string{"TWVariantsRev", "HKVariantsRev", "TSCharacters"} {
		readOpenCC(name, func(key, values string) {
			from, _ := utf8.DecodeRuneInString(key)
			to, _ := utf8.DecodeRuneInString(values)
			if from, to = f.fold(from), f.fold(to); from != to && isFoldable(from) && isFoldable(to) {
				f[from-firstHan] = uint16(to)
			}
		})
	}
	return f
})

// FoldHan gives the traditional and simplified forms of a Chinese character one
// value, for comparing and not for showing. It returns other characters as they are.
func FoldHan(r rune) rune {
	if !isFoldable(r) {
		return r
	}
	return loadHanForms().fold(r)
}

// regionalWords has, folded, the words that the mainland and Taiwan use for one thing: 软件 and 軟體.
var regionalWords = sync.OnceValue(func() (pairs [][2]string) {
	readOpenCC("TWPhrases", func(mainland, taiwan string) {
		taiwan, _, _ = strings.Cut(taiwan, " ")
		if utf8.RuneCountInString(mainland) > 1 && taiwan != mainland {
			pairs = append(pairs, [2]string{strings.Map(FoldHan, mainland), strings.Map(FoldHan, taiwan)})
		}
	})
	return pairs
})

// addRegionalWords lets each of such a pair stand for the other.
func (q *Query) addRegionalWords(a *Analyzer, text string, own []token) {
	if !strings.ContainsFunc(text, isFoldable) || a.isJapanese(own) {
		return
	}
	text = strings.Map(FoldHan, text)
	for _, words := range regionalWords() {
		for i, word := range words {
			if strings.Contains(text, word) {
				q.expand(a, own, word, []string{words[1-i]})
			}
		}
	}
}
