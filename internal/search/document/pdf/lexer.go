package pdf

import (
	"bytes"
	"encoding/hex"
	"iter"
	"strconv"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

type tokenKind int

const (
	operatorToken tokenKind = iota
	numberToken
	stringToken
	nameToken
	bracketToken // of an array or dictionary, whose members are simply further operands
)

type token struct {
	kind   tokenKind
	text   string
	number float64
}

const maxOperands = 1 << 18

// instructions yields each operator of a content stream or CMap with its operands, which last until the next.
func instructions(data []byte) iter.Seq2[string, []token] {
	return func(yield func(string, []token) bool) {
		var operands []token
		for l := (lexer{string(data)}); l.skipSpace(); {
			t := l.next()
			if t.kind != operatorToken {
				if len(operands) < maxOperands {
					operands = append(operands, t)
				}
				continue
			}
			if t.text == "ID" {
				l.skipImage()
			}
			if !yield(t.text, operands) {
				return
			}
			operands = operands[:0]
		}
	}
}

type lexer struct{ rest string }

func isSpace(c byte) bool { return c <= ' ' }

// skipSpace passes white space and comments, and reports whether anything is left.
func (l *lexer) skipSpace() bool {
	for comment := false; l.rest != ""; l.rest = l.rest[1:] {
		c := l.rest[0]
		if comment = c == '%' || comment && c != '\n' && c != '\r'; !comment && !isSpace(c) {
			return true
		}
	}
	return false
}

func (l *lexer) take(n int) string {
	taken := l.rest[:n]
	l.rest = l.rest[n:]
	return taken
}

func (l *lexer) next() token {
	switch c := l.rest[0]; {
	case c == '(':
		return token{kind: stringToken, text: l.literal()}
	case strings.HasPrefix(l.rest, "<<"):
		return token{kind: bracketToken, text: l.take(2)}
	case c == '<':
		var digits string
		digits, l.rest, _ = strings.Cut(l.rest[1:], ">")
		data, _ := hex.DecodeString(strings.Join(strings.Fields(digits), "") + "0") // the 0 completes an odd digit, or is dropped
		return token{kind: stringToken, text: string(data)}
	case c == '[', c == ']', c == '>', c == '{', c == '}', c == ')':
		return token{kind: bracketToken, text: l.take(1)}
	}
	n := 1
	for n < len(l.rest) && !isSpace(l.rest[n]) && strings.IndexByte("()<>[]{}/%", l.rest[n]) < 0 {
		n++
	}
	switch word := l.take(n); {
	case word[0] == '/':
		name, _ := types.DecodeName(word[1:])
		return token{kind: nameToken, text: name}
	case '+' <= word[0] && word[0] <= '9':
		number, _ := strconv.ParseFloat(word, 64)
		return token{kind: numberToken, number: number}
	case word == "true", word == "false", word == "null":
		return token{kind: nameToken, text: word}
	default:
		return token{text: word}
	}
}

func (l *lexer) literal() string {
	depth, end := 0, 0
	for ; end < len(l.rest); end++ {
		switch l.rest[end] {
		case '\\':
			end++
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			break
		}
	}
	end = min(end, len(l.rest))
	text := l.rest[1:end]
	l.take(min(end+1, len(l.rest)))
	if strings.Contains(text, `\`) {
		return unescape(text)
	}
	return text
}

func unescape(text string) string {
	var out bytes.Buffer
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			i++
			c = text[i]
			digits := text[i:min(i+3, len(text))]
			octal := len(digits) - len(strings.TrimLeft(digits, "01234567"))
			switch control := strings.IndexByte("nrtbf", c); {
			case octal > 0:
				c, i = types.ByteForOctalString(digits[:octal]), i+octal-1
			case control >= 0:
				c = "\n\r\t\b\f"[control]
			case strings.HasPrefix(digits, "\r\n"):
				i++
				continue
			case c == '\n', c == '\r':
				continue
			}
		}
		out.WriteByte(c)
	}
	return out.String()
}

// skipImage passes the data of an inline image. That has no length, so it ends at an EI that plain text follows.
func (l *lexer) skipImage() {
	for found := true; found; {
		_, l.rest, found = strings.Cut(l.rest, "EI")
		after := l.rest[:min(len(l.rest), 10)]
		binary := strings.ContainsFunc(after, func(r rune) bool { return r > '~' || r < '\t' })
		if after == "" || isSpace(after[0]) && !binary {
			return
		}
	}
}
