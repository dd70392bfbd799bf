package syntax

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// The messages that more than one phase gives.

const (
	tooDeep         = "lists and mappings are nested more than %d levels deep"
	tooManyFindings = "the rest of the file was not checked, after %d findings"
	templateHint    = `text that starts with "{" needs quotes, and a template is written ${name}`
)

// quoteIt returns the fix for a value that YAML cannot take unquoted, and that reaches an offset.
func (p *parser) quoteIt(at int, value string, certain bool) diag.Hint {
	const maxShown = 80
	hint := diag.Replace(value, quoted(value), certain).After("put it in quotes: ")
	if p.goesOnBelow(p.lineOf(at)) {
		hint.Fix = diag.Fix{}
	}
	if utf8.RuneCountInString(value) > maxShown || strings.Contains(value, "\n") {
		return hint.Saying(`put the whole value in single quotes, or on the lines below a "|"`)
	}
	return hint
}

// quoteInFlow is quoteIt for the value around an offset inside [ ] or { }.
func (p *parser) quoteInFlow(at int) diag.Hint {
	const advice = "put it in quotes, or write one entry on each line, without the brackets"
	number := p.lineOf(at)
	value, closed := plainAround(p.line(number), at-p.starts[number-1])
	if !closed {
		return diag.Advice(advice)
	}
	return diag.Replace(value, quoted(value), true).Saying(advice)
}

func quoted(value string) string {
	if strings.Contains(value, "'") && !strings.ContainsAny(value, `"\`) {
		return `"` + value + `"`
	}
	return "'" + strings.ReplaceAll(value, "'", "''") + "'"
}

// valueAt returns the unquoted value at an offset, up to its line's end or a true comment.
func (p *parser) valueAt(at int) string {
	line := strings.TrimRight(p.rest(at), " \t")
	if text, comment := cutComment(line); !continuesInComment(text, comment) {
		return text
	}
	return line
}

func (p *parser) reportTag(at int) {
	at += max(strings.IndexByte(p.rest(at), '!'), 0)
	value := p.valueAt(at)
	if tag, path, _ := strings.Cut(value, " "); slices.Contains([]string{"!include", "!import", "!inc", "!file"}, strings.ToLower(tag)) {
		path = cmp.Or(strings.TrimRight(strings.TrimSpace(strings.Split(path, ",")[0]), "]} "), "PATH")
		p.found.Errorf(p.pos(at, tag), codeTag,
			"there is no %s; for text from a file, write {file: %s}; for shared vars, types, models, knowledge or tools, write `use: [%[2]s]` at the top", tag, path)
		return
	}
	p.found.Errorf(p.pos(at, value), codeTag,
		`YAML reads a leading "!" as a tag, not as negation or text; write "not" in its place, or %s`,
		p.quoteIt(at, value, strings.HasPrefix(value, "! ") || strings.ContainsAny(strings.Fields(value)[0], ".(")))
}

func (p *parser) reportCut(hash int, whole string) {
	p.found.Errorf(p.pos(hash, p.rest(hash)), codeComment, `" #" starts a YAML comment, which cuts the value short; %s`, p.quoteIt(hash, whole, true))
}

func (p *parser) reportColon(at int) {
	value := p.valueAt(at)
	first, _, _ := strings.Cut(value, ":")
	// In "type: llm" or "llm prompt: x", a line break may be what is missing.
	words := strings.Fields(first)
	mayBeKey := len(words) > 0 && len(words) <= 2 && isOptionName(words[0]) && isOptionName(words[len(words)-1])
	p.found.Errorf(p.pos(at, value), codeQuotes, `YAML takes the ":" in this value for the end of a key; %s`, p.quoteIt(at, value, !mayBeKey))
}

func (p *parser) reportCurlyQuotes(pos diag.Pos, value string) {
	p.found.Errorf(pos, codePunctuation,
		`curly quotes do not quote in YAML; use straight ones (" or '), or, if they belong to the text, %s`,
		diag.Replace(value, quoted(strings.Trim(value, "“”„＂‘’＇\"'")), false).Saying(p.quoteIt(p.starts[pos.Line-1], value, false).Text))
}

func (p *parser) reportWideColon(at int) {
	colon := ": "
	if startsWord(p.rest(at+len("：")), "") {
		colon = ":"
	}
	p.found.Errorf(p.pos(at, ""), codePunctuation, `a full-width colon "：" does not end a key; write %s with an ASCII colon and a space, or quote the line if it is text`,
		diag.Replace("：", colon, true).Saying(`": "`))
}

func (p *parser) reportTightColon(at int) {
	p.found.Errorf(p.pos(at, ""), codeSyntax, `the ":" after a key needs %s`, diag.Replace(":", ": ", true).Saying("a space after it"))
}

// reportOddSpace reports a tab or a look-alike of a space, where only a space will do.
func (p *parser) reportOddSpace(at int) {
	r, _ := utf8.DecodeRuneInString(p.text[at:])
	name := "a no-break or typographic space"
	switch r {
	case '\t':
		name = "a tab"
	case '\u3000':
		name = "a full-width space"
	case '\u00a0':
		name = "a no-break space"
	case '\u200b', '\uFEFF':
		name = "an invisible character"
	}
	p.found.Errorf(p.pos(at, ""), codeIndent,
		"%s (%U) cannot indent or separate in YAML; use ordinary spaces, here and wherever else the file does this", name, r)
}
