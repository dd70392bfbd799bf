// Package clause splits English and Chinese text into clauses, and tells which ask something.
package clause

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Split returns the parts of text between punctuation marks and line breaks. A
// question mark stays with its clause. A point or comma inside 3.5 or a.com ends none.
func Split(text string) []string {
	clauses, start := []string{}, 0
	add := func(end int) {
		if clause := strings.TrimSpace(text[start:end]); strings.Trim(clause, "?？") != "" {
			clauses = append(clauses, clause)
		}
	}
	for i, r := range text {
		after := i + utf8.RuneLen(r)
		switch next, _ := utf8.DecodeRuneInString(text[min(max(after, i+1), len(text)):]); {
		case r == '?' || r == '？':
			add(after)
		case r == '.' && next < utf8.RuneSelf && !unicode.IsSpace(next) && next != '.' && i > start, r == ',' && unicode.IsDigit(next):
			continue
		case strings.ContainsRune(",.;!\n，。；！…", r):
			add(i)
		default:
			continue
		}
		start = after
	}
	add(len(text))
	return clauses
}

var (
	questionWords = strings.Fields("how what what's whats where when why who which")
	auxiliaries   = strings.Fields("am is are was were do does did can could may should will would have has")
	subjects      = strings.Fields("i you we it they there this that my your the")
	chineseMarks  = strings.Fields("吗 嗎 什么 什麼 怎么 怎麼 怎样 如何 为何 多少 多久 哪 谁 啥 几点 几天 能否 可否 是否 能不能 可不可 是不是 有没有")
)

// Asks reports whether any clause of text is a question, by its mark or else by its words.
func Asks(text string) bool { return slices.ContainsFunc(Split(text), asks) }

func asks(clause string) bool {
	last, _ := utf8.DecodeLastRuneInString(clause)
	if strings.ContainsRune("?？呢么不没", last) || slices.ContainsFunc(chineseMarks, func(mark string) bool { return strings.Contains(clause, mark) }) {
		return true
	}
	for runes := []rune(clause); len(runes) > 2; runes = runes[1:] {
		if (runes[1] == '不' || runes[1] == '没') && runes[0] == runes[2] && runes[0] != runes[1] { // 贵不贵
			return true
		}
	}
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(clause, "’", "'")))
	for i, word := range words {
		isLast := i == len(words)-1
		switch {
		case slices.Contains(questionWords, word) && (i == 0 || !isLast && slices.Contains(auxiliaries, words[i+1])):
			return true
		case isLast || !slices.Contains(auxiliaries, word):
		case i == 0 && slices.Contains(subjects, words[1]), slices.Contains(subjects[:3], words[i+1]): // the verb comes before its subject
			return true
		}
	}
	return false
}
