package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file finds the ends of YAML's tokens in text that may not parse.

// oddSpaces look like a space, or like nothing, but are text to YAML.
const oddSpaces = "\u00a0\u2002\u2003\u2007\u2009\u202f\u3000\u200b\uFEFF"

func trimAllSpaces(s string) string {
	if s = trimBlanks(s); startsOddSpace(s) {
		return strings.TrimLeft(s, " \t"+oddSpaces)
	}
	return s
}

func startsOddSpace(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return r >= utf8.RuneSelf && strings.ContainsRune(oddSpaces, r)
}

// closingQuote returns the length of the quoted scalar at the start of s, or -1 if it never ends.
func closingQuote(s string) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[0] == '"' && s[i] == '\\', s[0] == '\'' && strings.HasPrefix(s[i:], "''"):
			i++
		case s[i] == s[0]:
			return i + 1
		}
	}
	return -1
}

// walkFlow visits the offsets of the [ ] or { } at the start of s that lie outside
// quotes, and of a comment only its "#". It returns their length, or -1 if they never end.
func walkFlow(s string, visit func(at int)) int {
	depth, previous := 0, byte(',')
	for i := 0; i < len(s); i++ {
		visit(i)
		switch c := s[i]; {
		case isBlank(rune(c)):
			continue
		case c == '#' && i > 0 && isBlank(rune(s[i-1])):
			comment, _, _ := strings.Cut(s[i:], "\n")
			i += len(comment) - 1
			continue
		case (c == '"' || c == '\'') && strings.IndexByte("[{,:", previous) >= 0:
			size := closingQuote(s[i:])
			if size < 0 {
				return -1
			}
			i += size - 1
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
		previous = s[i]
	}
	return -1
}

// closing returns the length of the quoted or bracketed value at the start of s, or -1.
func closing(s string) int {
	switch s[0] {
	case '"', '\'':
		return closingQuote(s)
	case '[', '{':
		return walkFlow(s, func(int) {})
	default:
		return -1
	}
}

// keyColon returns the offset of the colon that ends the key at the start of a line, or -1.
func keyColon(line string) int {
	if line == "" || strings.IndexByte("[{|>!%@`", line[0]) >= 0 {
		return -1
	}
	if line[0] == '"' || line[0] == '\'' {
		if end := closingQuote(line); end >= 0 && startsWord(trimBlanks(line[end:]), ":") {
			return len(line) - len(trimBlanks(line[end:]))
		}
		return -1
	}
	text, _ := cutComment(line)
	for i := range len(text) {
		if startsWord(text[i:], ":") {
			if isUnfinished(text[:i]) {
				return -1
			}
			return i
		}
	}
	return -1
}

// cutName splits s after a leading name, quoted or not, and any spaces. Without a name both parts are empty.
func cutName(s string) (name, rest string) {
	end := len(s) - len(strings.TrimLeftFunc(s, isNameRune))
	if strings.HasPrefix(s, `"`) || strings.HasPrefix(s, "'") {
		end = closingQuote(s)
	}
	if end <= 0 {
		return "", ""
	}
	return s[:end], trimBlanks(s[end:])
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-'
}

// isOptionName reports whether name is written like the keys of the language.
func isOptionName(name string) bool {
	return name != "" && name[0] >= 'a' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

// anchorName returns the name after the "&" or "*" at the start of s.
func anchorName(s string) string {
	name := s[1:]
	if end := strings.IndexFunc(name, func(r rune) bool { return r >= utf8.RuneSelf || !isNameRune(r) }); end >= 0 {
		return name[:end]
	}
	return name
}
