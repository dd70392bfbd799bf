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
	flowFix         = "put it in quotes, or write one entry on each line, without the brackets"
)

// quoteIt returns the fix for a value that YAML cannot take unquoted.
func quoteIt(value string) string {
	const maxShown = 80
	if utf8.RuneCountInString(value) > maxShown || strings.Contains(value, "\n") {
		return `put the whole value in single quotes, or on the lines below a "|"`
	}
	if strings.Contains(value, "'") && !strings.ContainsAny(value, `"\`) {
		return `put it in quotes: "` + value + `"`
	}
	return "put it in quotes: '" + strings.ReplaceAll(value, "'", "''") + "'"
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
		`YAML reads a leading "!" as a tag, not as negation or text; write "not" in its place, or %s`, quoteIt(value))
}

func (p *parser) reportCut(hash int, whole string) {
	p.found.Errorf(p.pos(hash, p.rest(hash)), codeComment, `" #" starts a YAML comment, which cuts the value short; %s`, quoteIt(whole))
}

func (p *parser) reportColon(at int) {
	value := p.valueAt(at)
	p.found.Errorf(p.pos(at, value), codeQuotes, `YAML takes the ":" in this value for the end of a key; %s`, quoteIt(value))
}

func (p *parser) reportCurlyQuotes(pos diag.Pos, value string) {
	p.found.Errorf(pos, codePunctuation,
		`curly quotes do not quote in YAML; use straight ones (" or '), or, if they belong to the text, %s`, quoteIt(value))
}

func (p *parser) reportWideColon(at int) {
	p.found.Errorf(p.pos(at, ""), codePunctuation,
		`a full-width colon "：" does not end a key; write ": " with an ASCII colon and a space, or quote the line if it is text`)
}

func (p *parser) reportTightColon(at int) {
	p.found.Errorf(p.pos(at, ""), codeSyntax, `the ":" after a key needs a space after it`)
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
