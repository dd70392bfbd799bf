package terms

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An identifier such as getUserById or get_user_by_id is one word. A text also
// gives its parts, and a link for each two of them. So getUser finds itself
// first, then the identifiers that hold it, then texts that have both words.

const (
	maxIdentifier = 80 // bytes; capitals in anything longer are those of a key or encoded data

	linksLoss = 0.08 // of a match in a longer identifier
	partsLoss = 0.16 // of a match in separate words
)

// joinsIdentifier reports whether text[i] is an underscore between two parts.
func joinsIdentifier(text string, i int) bool {
	return text[i] == '_' && i > 0 && i+1 < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i+1])
}

// appendParts appends the parts of text[start:end], if it has several.
func appendParts(parts []Span, text string, start, end int) []Span {
	from := start
	for i := start + 1; i < end; i++ {
		switch {
		case text[i] == '_':
			parts, from = append(parts, Span{from, i}), i+1
		case i > from && end-start <= maxIdentifier && startsPart(text[:end], i):
			parts, from = append(parts, Span{from, i}), i
		}
	}
	if from == start {
		return parts
	}
	return append(parts, Span{from, end})
}

// startsPart reports the U of getUser, the E of base64Encode and the S of HTTPServer, but not the L of URLs.
func startsPart(text string, i int) bool {
	if !isCapital(text[i]) {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	small := func(i int) bool { return i < len(text) && text[i]-'a' < 26 }
	return unicode.IsLower(before) || small(i+1) && (text[i+1] != 's' || small(i+2))
}

// isName tells names such as JavaScript, PayPal and iPhone from identifiers. Java must not find the first.
func isName(text string, parts []Span) bool {
	start, end := parts[0].Start, parts[len(parts)-1].End
	if len(parts) > 2 || parts[0].End < parts[1].Start || strings.HasPrefix(text[end:], "(") || strings.HasPrefix(text[end:], "`") {
		return false
	}
	return text[start]-'a' >= 26 || parts[0].End-start == 1
}

// scanIdentifier emits the parts and links of the word text[start:end], if it is an identifier.
func (a *Analyzer) scanIdentifier(text string, start, end int, emit func(token)) {
	parts := appendParts(make([]Span, 0, 8), text, start, end)
	if len(parts) == 0 || isName(text, parts) {
		return
	}
	for i, p := range parts {
		if i+1 < len(parts) {
			emit(token{a.link(text, p, parts[i+1]), p.Start, parts[i+1].End, variant, content})
		}
		a.scanVariant(text, p.Start, p.End, emit)
	}
}

// link returns the term of two parts that follow each other.
func (a *Analyzer) link(text string, first, second Span) Term {
	return (a.wordOf(text[first.Start:first.End]).term*fnvPrime ^ a.wordOf(text[second.Start:second.End]).term) | wordBit
}

// addIdentifier lets the links or the parts of the word whole stand for it.
func (q *Query) addIdentifier(a *Analyzer, text string, whole token) {
	spans := appendParts(nil, text, whole.start, whole.end)
	if len(spans) == 0 {
		return
	}
	var links, parts []token
	for i, p := range spans {
		if i > 0 {
			links = append(links, token{term: a.link(text, spans[i-1], p)})
		}
		parts = append(parts, a.wordOf(text[p.Start:p.End]))
	}
	own := []token{whole}
	q.addNearSynonym(own, linksLoss, links...)
	if !isName(text, spans) {
		parts = slices.DeleteFunc(parts, func(t token) bool { return !t.role.searched() })
		q.own = append(q.own, q.add(parts)...)
		q.addSynonym(parts, whole)
	}
	if len(parts) > 1 {
		q.addNearSynonym(own, partsLoss, parts...)
	}
}

// symbolName reads C#, C++ or .NET around the word text[start:end]. It returns
// that name in letters, as people also write it, and its place; or else "".
func symbolName(text string, start, end int) (name string, from, to int) {
	switch first, size := utf8.DecodeRuneInString(text[start:]); {
	case end-start == size && (size == 1 || first >= 'Ａ' && first <= 'ｚ'):
		if end == len(text) || text[end] == ' ' || isDigit(text[start]) {
			break
		}
		for _, s := range [...][2]string{{"#", "sharp"}, {"＃", "sharp"}, {"♯", "sharp"}, {"++", "plusplus"}, {"＋＋", "plusplus"}} {
			if strings.HasPrefix(text[end:], s[0]) {
				return lower(text[start:end]) + s[1], start, end + len(s[0])
			}
		}
	case end-start == len("net"):
		if start > 0 && text[start-1] == '.' && strings.EqualFold(text[start:end], "net") {
			return "dotnet", start - 1, end
		}
	}
	return "", 0, 0
}

// addPlainNames lets cpp and C++ stand for each other, and nodejs and Node.js. own[0] is the word, and the rest follow it.
func (q *Query) addPlainNames(a *Analyzer, text string, own []token) {
	written := lower(text[own[0].start:own[0].end])
	switch name, isScript := strings.CutSuffix(written, "js"); {
	case written == "cpp":
		q.addSynonym(own[:1], token{term: hash("cplusplus")})
	case written == "c++":
		q.addSynonym(own[:1], a.wordOf("cpp"))
	case isScript && len(name) > 1:
		q.addSynonym(own[:1], a.wordOf(name), a.wordOf("js"))
	case len(own) > 1 && own[0].end < own[1].start && strings.EqualFold(text[own[0].end:own[1].end], ".js"):
		q.addSynonym(own[:2], a.wordOf(written+"js"))
	}
}
