package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// This file finds text that yaml.v3 accepts, but reads differently from what the author meant.

// misread checks an unquoted scalar that ends at an offset, and reports whether it is unusable.
func (b *builder) misread(n *Node, end int) bool {
	if isCurlyQuoted(n.Text) {
		b.reportCurlyQuotes(n.Pos, n.Text)
		return true
	}
	after := trimBlanks(b.text[end:])
	if !strings.HasPrefix(after, "#") {
		return false
	}
	at := len(b.text) - len(after)
	comment := strings.TrimRight(b.rest(at), " \t")
	whole := strings.TrimSpace(n.Text + b.text[end:at] + comment)
	switch {
	case continuesInComment(n.Text, comment):
		b.reportCut(at, whole)
		return true
	case len(comment) < 2 || strings.Contains(comment, ignoreDirective):
	case n.Text == "" && !strings.ContainsAny(comment[1:2], " \t#"), n.Kind == String && at == end+1 && unicode.IsDigit(rune(comment[1])):
		b.found.Warnf(b.pos(at, comment), codeComment,
			`" #" starts a comment, so this is not part of the value; to keep it, %s; for a comment, put a space after the "#"`, b.quoteIt(at, whole, false))
	}
	return false
}

// continuesInComment reports whether comment is plainly the rest of text: it closes what text opened.
func continuesInComment(text, comment string) bool {
	for _, pair := range []string{"()", "[]", "{}"} {
		if unclosedBrackets(text, pair) > 0 && unclosedBrackets(comment, pair) < 0 {
			return true
		}
	}
	quote := openQuote(text)
	return quote != "" && strings.Contains(comment, quote) || strings.HasPrefix(comment, "#${")
}

// unclosedBrackets counts the brackets of one kind that s opens and does not close.
func unclosedBrackets(s, pair string) int {
	return strings.Count(s, pair[:1]) - strings.Count(s, pair[1:])
}

// openQuote returns the quote of a string that s leaves open. An apostrophe or an inch mark opens none.
func openQuote(s string) string {
	for _, quote := range []string{`"`, `'`} {
		if last := strings.LastIndex(s, quote); last > 0 && strings.Count(s, quote)%2 == 1 && strings.IndexByte(" ([,=", s[last-1]) >= 0 {
			return quote
		}
	}
	return ""
}

// isUnfinished reports whether s is the first part of an expression.
func isUnfinished(s string) bool {
	return strings.ContainsAny(s, `([{?"'`) && (unclosedBrackets(s, "()") > 0 && !strings.HasSuffix(s, ":(") ||
		unclosedBrackets(s, "[]") > 0 || unclosedBrackets(s, "{}") > 0 || openQuote(s) != "" || strings.Contains(s, " ? "))
}

// isCurlyQuoted reports whether s is wrapped as a whole, unlike prose that quotes someone.
func isCurlyQuoted(s string) bool {
	first, size := utf8.DecodeRuneInString(s)
	last, lastSize := utf8.DecodeLastRuneInString(s)
	if first < utf8.RuneSelf || len(s) < size+lastSize {
		return false
	}
	inner := s[size : len(s)-lastSize]
	for _, quotes := range []string{"“”„＂", "‘’＇"} {
		if strings.ContainsRune(quotes, first) && strings.ContainsRune(quotes+`"'`, last) {
			return !strings.ContainsAny(inner, "“”‘"+string(first)) && (last >= utf8.RuneSelf || !strings.ContainsRune(inner, last))
		}
	}
	return false
}

// unquoted returns what follows n in the file, if n is an unquoted scalar on one line.
func (n *Node) unquoted() (after string, ok bool) {
	if !n.IsScalar() || n.written == nil || n.written.style != 0 {
		return "", false
	}
	after, ok = strings.CutPrefix(n.written.source, n.Text)
	return trimBlanks(after), ok
}

// notAKey reports a key which shows that the author meant text, not a mapping.
func (b *builder) notAKey(key *Node, isAlias bool) bool {
	after, unquoted := key.unquoted()
	switch {
	case key.Kind == List || key.Kind == Map:
		b.found.Errorf(key.Pos, codeQuotes, "a key must be text, not %s; %s", key.Kind, templateHint)
	case !unquoted || isAlias:
		return false
	case !b.inFlow && isUnfinished(key.Text):
		b.reportColon(len(b.text) - len(key.written.source))
	case !b.inFlow || strings.HasPrefix(skipBlanksAndComments(after), ":"):
		return false
	case strings.Contains(key.Text, "："):
		b.reportWideColon(len(b.text) - len(key.written.source) + strings.Index(key.Text, "："))
	case strings.Contains(key.Text, ":"):
		b.reportTightColon(len(b.text) - len(key.written.source) + strings.Index(key.Text, ":"))
	default:
		b.found.Errorf(key.Pos, codeQuotes,
			"%q is read as a key with no value: inside { } a comma ends a value, so text with commas needs quotes; %s", key.Text, templateHint)
	}
	return true
}

// cutAtComma reports an expression inside [ ] or { } that a comma split in two.
func (b *builder) cutAtComma(n *Node) bool {
	if !b.inFlow {
		return false
	}
	after, unquoted := n.unquoted()
	if !unquoted || !strings.HasPrefix(after, ",") || !isUnfinished(n.Text) {
		return false
	}
	b.found.Errorf(n.Pos, codeQuotes, "inside [ ] or { } a comma ends the value, which leaves only %q; %s", n.Text, b.quoteInFlow(len(b.text)-len(n.written.source)))
	return true
}

// checkWideComma warns of a list such as [低，中，高], which has one item.
func (b *builder) checkWideComma(list *Node) {
	if !b.inFlow {
		return
	}
	for _, item := range list.Items {
		_, unquoted := item.unquoted()
		if at := strings.IndexAny(item.Text, "，、"); unquoted && at >= 0 && !strings.ContainsAny(item.Text, "。！？") {
			b.found.Warnf(item.Span(at, 1), codePunctuation, `a full-width comma does not separate items, so %q is one item; use %s, or put the item in quotes`,
				item.Text, diag.Replace(item.Text, strings.NewReplacer("，", ", ", "、", ", ").Replace(item.Text), false).Saying(`","`))
		}
	}
}

// MapHint returns words to append to a message that n should be a mapping, if
// n is text only because its colon is full-width or has no space after it.
func (n *Node) MapHint() diag.Hint {
	if n == nil || n.Kind != String || n.written == nil || n.written.style != 0 {
		return diag.Hint{}
	}
	switch name, colon := cutName(n.Text); {
	case strings.HasPrefix(colon, "："):
		return diag.Replace(name+"：", name+": ", false).Saying(`; the colon after "` + name + `" is full-width: write ": " with an ASCII colon and a space`)
	case strings.HasPrefix(colon, ":"):
		return diag.Replace(name+":", name+": ", false).Saying(`; put a space after "` + name + `:"`)
	default:
		return diag.Hint{}
	}
}
