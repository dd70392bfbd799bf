package syntax

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// yaml.v3 refuses some of what JSON and YAML 1.2 allow in a string: the escapes
// \/ and \ud83d\ude00, a question mark inside { }, and a few characters, three
// of which it takes for line ends.
// Each offending character is therefore moved into a private-use plane
// before parsing and back afterwards, which keeps every column in place.
const (
	maskPlane         = 0x100000
	maskedBackslash   = string(rune(maskPlane + '\\'))
	surrogatePairSize = len(`\ud83d\ude00`)
)

func isRefused(r rune) bool {
	return 0x7F <= r && r <= 0x9F || r == '\u2028' || r == '\u2029' || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF'
}

func mask(text string) string {
	if strings.Contains(text, "\t") && json.Valid([]byte(text)) {
		text = strings.ReplaceAll(text, "\t", " ")
	}
	if before, after, ok := strings.Cut(text, "%YAML 1.2"); ok && onlyComments(before) {
		text = before + "%YAML 1.1" + after
	}
	var out strings.Builder
	copied, escaping := 0, false
	for i, r := range text {
		escaping = r == '\\' && !escaping
		if isRefused(r) || r == '?' && endsInWord(text[:i]) || escaping && isJSONEscape(text, i) {
			out.WriteString(text[copied:i])
			out.WriteRune(maskPlane + r)
			copied = i + len(string(r))
		}
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// endsInWord reports whether a "?" after text is plainly punctuation.
func endsInWord(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(text)
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == ')'
}

func onlyComments(text string) bool {
	for line := range strings.SplitSeq(text, "\n") {
		if !isEmpty(line) {
			return false
		}
	}
	return true
}

func isJSONEscape(text string, at int) bool {
	const half = surrogatePairSize / 2
	return strings.HasPrefix(text[at:], `\/`) || surrogatePair(text[at:]) != 0 ||
		at >= half && surrogatePair(text[at-half:]) != 0
}

// surrogatePair returns the character for two \u escapes at the start of s, or 0.
func surrogatePair(s string) rune {
	if len(s) < surrogatePairSize || s[:2] != `\u` || s[6:8] != `\u` {
		return 0
	}
	high, _ := strconv.ParseUint(s[2:6], 16, 16)
	low, _ := strconv.ParseUint(s[8:12], 16, 16)
	if r := utf16.DecodeRune(rune(high), rune(low)); r != unicode.ReplacementChar {
		return r
	}
	return 0
}

// unmask restores a scalar's text, and reads the masked escapes if it has any.
func unmask(text string, doubleQuoted bool) string {
	if strings.IndexByte(text, maskedBackslash[0]) < 0 {
		return text
	}
	if doubleQuoted {
		text = readMaskedEscapes(text)
	}
	return strings.Map(func(r rune) rune {
		if original := r - maskPlane; original == '\\' || original == '?' || isRefused(original) {
			return original
		}
		return r
	}, text)
}

// readMaskedEscapes reads the two escapes that are masked: \/ and a surrogate pair.
func readMaskedEscapes(text string) string {
	parts := strings.Split(text, maskedBackslash)
	for i := 1; i+1 < len(parts); i++ {
		pair := `\` + parts[i] + `\` + parts[i+1]
		if r := surrogatePair(pair); r != 0 {
			parts[i], parts[i+1] = string(r), pair[surrogatePairSize:]
			i++
		}
	}
	return strings.Join(parts, "")
}
