package syntax

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// value reads the value, if any, that starts at or after an offset of the current line.
func (s *scanner) value(at int) scanResult {
	rest := trimBlanks(s.rest(at))
	if strings.HasPrefix(rest, "&") && anchorName(rest) != "" && startsWord(rest, "&"+anchorName(rest)) {
		rest = trimBlanks(rest[1+len(anchorName(rest)):])
	}
	s.inText = false
	if text, _ := cutComment(rest); text == "" || text == "!!map" || text == "!!seq" {
		return goOn
	}
	at = s.end(s.number) - len(rest)
	s.inText = rest[0] == '|' || rest[0] == '>'
	last := s.lastLine()
	// yaml.v3 lets quotes and brackets close at any indentation.
	if size := closing(s.text[at:]); size > 0 {
		closed := s.lineOf(at + size)
		closesAlone := closed == last+1 && len(strings.TrimSpace(s.line(closed))) == 1
		if closesAlone || closed > last && s.problem(at, closed) == "" {
			last = closed
		}
	}
	if s.broken && s.unknownAlias(at) {
		return s.skip(at, last)
	}
	if problem := s.problem(at, last); problem != "" {
		if !s.explain(at, s.text[at:s.end(last)], problem) {
			return s.clearEmptyLines(at, last)
		}
		return s.skip(at, last)
	}
	s.number, s.open = last, false
	return goOn
}

// lastLine returns the last line of a value that starts on the current one.
func (s *scanner) lastLine() int {
	last := s.number
	for number := last + 1; number <= len(s.starts); number++ {
		if line := s.line(number); trimAllSpaces(line) != "" {
			if indentOf(line) <= s.parent {
				break
			}
			last = number
		}
	}
	return last
}

func (s *scanner) skip(at, last int) scanResult {
	s.replace(at, s.end(last), placeholder)
	s.number, s.open = last, false
	return goOn
}

// clearEmptyLines repairs a value whose only mistake is tabs or odd spaces on its
// empty lines. Any other value that cannot be explained stops the scan.
func (s *scanner) clearEmptyLines(at, last int) scanResult {
	lines := strings.Split(s.text[at:s.end(last)], "\n")
	for i, line := range lines {
		if trimAllSpaces(line) == "" {
			lines[i] = ""
		}
	}
	cleaned := strings.Join(lines, "\n")
	if s.problemIn(cleaned) != "" {
		return handOver
	}
	s.repaired.WriteString(s.text[s.copied:at] + cleaned)
	s.copied, s.number, s.open = s.end(last), last, false
	return goOn
}

// problem returns why the value from an offset to the end of a line does not parse, or "".
func (s *scanner) problem(at, last int) string {
	value := s.text[at:s.end(last)]
	isOnePhrase := isOptionName(value[:1]) && !strings.ContainsAny(value, ":\n")
	if !s.broken || isOnePhrase {
		return ""
	}
	return s.problemIn(value)
}

func (s *scanner) problemIn(value string) string {
	_, err := decode(strings.Repeat(" ", max(s.parent, 0)) + "k: " + value + "\n")
	if err == nil || strings.Contains(err.Error(), unknownAnchor) {
		return ""
	}
	return problemOf(err)
}

// unknownAlias reports a value that starts as an alias, but names no anchor.
func (s *scanner) unknownAlias(at int) bool {
	if s.text[at] != '*' {
		return false
	}
	if s.anchors == nil {
		s.anchors = anchorsIn(s.text)
	}
	switch value := s.valueAt(at); {
	case value != "*"+anchorName(value) || value == "*":
		s.reportIndicator(at)
	case !s.anchors[value[1:]]:
		s.reportUnknownAnchor(at, value[1:])
	default:
		return false
	}
	return true
}

func anchorsIn(text string) map[string]bool {
	anchors := map[string]bool{}
	for at := range len(text) {
		if text[at] == '&' {
			anchors[anchorName(text[at:])] = true
		}
	}
	return anchors
}

func (p *parser) reportUnknownAnchor(at int, name string) {
	hint := cmp.Or(diag.Spelling(name, slices.Collect(maps.Keys(anchorsIn(p.text[:at]))), ""), diag.Advice("; if this is text, put it in quotes"))
	p.found.Errorf(p.pos(at, "*"+name), codeSyntax, "no anchor &%s is defined above this alias%s", name, hint)
}

func (s *scanner) reportIndicator(at int) {
	value := s.valueAt(at)
	s.found.Errorf(s.pos(at, value), codeQuotes, "a value that starts with %q has a meaning of its own in YAML; %s", value[:1], s.quoteIt(at, value, strings.ContainsAny(value[:1], "@%`")))
}

// explain reports why value, which stands at an offset, does not parse. It returns false if it cannot tell.
func (s *scanner) explain(at int, value, problem string) bool {
	text, comment := cutComment(s.rest(at))
	switch first := value[0]; {
	case strings.HasPrefix(problem, maxDepthProblem):
		s.found.Errorf(s.pos(at, ""), codeLimit, tooDeep, maxDepth)
	case first == '"' || first == '\'':
		return s.explainQuoted(at, value)
	case first == '[' || first == '{':
		return s.explainFlow(at, value)
	case continuesInComment(text, comment):
		s.reportCut(s.end(s.number)-len(comment), s.valueAt(at))
	case s.problemIn(s.rest(at)) == "":
		return false // the mistake is on a later line
	case first == '!':
		s.reportTag(at)
	case isCurlyQuoted(text):
		s.reportCurlyQuotes(s.pos(at, text), text)
	case strings.IndexByte("|>&@`%,]}", first) >= 0, s.startsItem(at):
		s.reportIndicator(at)
	default:
		s.reportColon(at)
	}
	return true
}

func (s *scanner) explainQuoted(at int, value string) bool {
	end := closingQuote(value)
	if end < 0 {
		if curly := strings.LastIndexAny(s.rest(at), "“”‘’"); curly >= 0 && isEmpty(s.rest(at+curly+len("”"))) {
			s.found.Errorf(s.pos(at+curly, ""), codePunctuation, "a curly quote cannot close a straight one; write %s", diag.Replace(s.text[at+curly:][:len("”")], value[:1], false))
		} else {
			s.found.Errorf(s.pos(at, ""), codeSyntax, "this quote is never closed; add %c at the end of the value", value[0])
		}
		return true
	}
	return s.explainEscape(at, value[:end]) || s.explainTrailing(at, end, "quote")
}

// explainTrailing reports text after a value's closing quote or bracket.
func (s *scanner) explainTrailing(at, size int, closer string) bool {
	after := s.rest(at + size)
	if isEmpty(after) {
		return false
	}
	if next := at + size + len(after) - len(trimBlanks(after)); startsOddSpace(s.text[next:]) {
		s.reportOddSpace(next)
	} else {
		s.found.Errorf(s.pos(at, s.valueAt(at)), codeQuotes,
			"a value that starts with %c ends at its closing %s, but more follows; %s", s.text[at], closer,
			s.quoteIt(at, s.text[at:next]+s.valueAt(next), closer == "quote" && strings.ContainsFunc(s.valueAt(next), unicode.IsLetter) && !strings.Contains(after, ": ")))
	}
	return true
}

// explainEscape reports the first backslash in a quoted scalar that starts no escape.
func (p *parser) explainEscape(at int, quoted string) bool {
	for i := 1; quoted[0] == '"' && i < len(quoted)-1; i++ {
		if quoted[i] != '\\' {
			continue
		}
		_, _, _, err := strconv.UnquoteChar(quoted[i:], '"')
		isCode := strings.IndexByte("xuU", quoted[i+1]) >= 0 && (err == nil || isJSONEscape(quoted, i))
		if !isCode && strings.IndexByte("0abt\tnvfre \"'/\\N_LP\n", quoted[i+1]) < 0 {
			escape := `\` + string([]rune(quoted[i+1 : min(i+5, len(quoted))])[0])
			p.found.Errorf(p.pos(at+i, escape), codeSyntax,
				`%s is not a valid escape inside double quotes; use single quotes, which keep backslashes, or write \\`, escape)
			return true
		}
		i++
	}
	return false
}

func (s *scanner) explainFlow(at int, value string) bool {
	reported := len(s.found)
	end := walkFlow(value, func(i int) {
		if len(s.found) == reported {
			s.explainInFlow(at, value, i)
		}
	})
	switch {
	case len(s.found) > reported:
	case end < 0:
		s.found.Errorf(s.pos(at, ""), codeSyntax, "this %q is never closed; close it, or, if it starts text, put that in quotes", value[:1])
	default:
		return s.explainTrailing(at, end, "bracket")
	}
	return true
}

// explainInFlow reports what cannot stand unquoted at value[i], inside [ ] or { }.
func (s *scanner) explainInFlow(at int, value string, i int) {
	switch rest := value[i:]; {
	case strings.HasPrefix(rest, "${"):
		template := rest[:max(closing(rest[1:])+1, 2)]
		s.found.Errorf(s.pos(at+i, template), codeQuotes, "inside [ ] or { }, a value with ${…} needs quotes; %s", s.quoteInFlow(at+i))
	case rest[0] == '?' && !endsInWord(s.text[:at+i]):
		s.found.Errorf(s.pos(at+i, ""), codeQuotes, `inside [ ] or { }, a value with "?" needs quotes; %s`, s.quoteInFlow(at+i))
	case strings.HasPrefix(rest, "!include "):
		s.reportTag(at + i)
	case rest[0] == '!' && strings.ContainsAny(value[i-1:i], " [{,") && !strings.HasPrefix(rest, "!="):
		s.found.Errorf(s.pos(at+i, ""), codeTag, `YAML reads a leading "!" as a tag, not as negation; write "not" in its place, or %s`, s.quoteInFlow(at+i))
	case rest[0] == '#' && isBlank(rune(value[i-1])) && continuesInComment(value[:i], s.rest(at+i)):
		s.found.Errorf(s.pos(at+i, s.rest(at+i)), codeComment, `" #" starts a YAML comment, which cuts the value short; %s`, s.quoteInFlow(at+i))
	case rest[0] == '"' && strings.ContainsAny(value[i-1:i], " [{,"):
		s.explainEscape(at+i, rest[:max(closingQuote(rest), 1)])
	case strings.HasPrefix(rest, "，") && (strings.ContainsAny(value[i-1:i], `"']}`) || startsEntry(rest[len("，"):])):
		s.found.Errorf(s.pos(at+i, ""), codePunctuation, "a full-width comma does not separate items; use %s", diag.Replace("，", ", ", true).Saying(`","`))
	case strings.HasPrefix(rest, "：") && strings.ContainsAny(value[i-1:i], `"'`):
		s.reportWideColon(at + i)
	}
}

func startsEntry(text string) bool {
	name, colon := cutName(trimBlanks(text))
	return name != "" && strings.HasPrefix(colon, ": ")
}
