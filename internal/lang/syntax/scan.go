package syntax

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// placeholder is parsed in place of a value that was reported.
const placeholder = "\U0010FFFD"

// A scanner follows the block structure of a file line by line. A value takes
// the rest of its line and every line indented further than its key, so its
// extent is known even if it is broken, and it can be parsed on its own. One
// that fails is explained and replaced, with all else left in its line and column.
type scanner struct {
	*parser
	broken  bool // whether yaml.v3 refused the file; if not, only look-alike characters are sought
	number  int  // of the line being read
	parent  int  // the indentation of the latest key or dash
	open    bool // whether that still waits for its value
	inText  bool // whether the latest value was a block scalar
	anchors map[string]bool

	repaired strings.Builder
	copied   int
}

// A scanResult says how the scan goes on.
type scanResult uint8

const (
	goOn     scanResult = iota
	handOver            // stop, and let yaml.v3 parse the rest
	abandon             // stop: an error was reported that makes the structure uncertain
)

// scan returns the text with its broken values replaced, or false if that cannot be done.
func (p *parser) scan(broken bool) (string, bool) {
	s := scanner{parser: p, broken: broken, parent: -1}
	for s.number = 1; s.number <= len(s.starts); s.number++ {
		if len(s.found) >= maxFindings {
			s.found.Errorf(s.pos(s.starts[s.number-1], ""), codeLimit, tooManyFindings, maxFindings)
			return "", false
		}
		if v := s.scanLine(); v == abandon {
			return "", false
		} else if v == handOver {
			break
		}
	}
	return s.repaired.String() + s.text[s.copied:], true
}

// replace keeps the line ends of what it replaces.
func (s *scanner) replace(from, to int, with string) {
	s.repaired.WriteString(s.text[s.copied:from] + with + strings.Repeat("\n", strings.Count(s.text[from:to], "\n")))
	s.copied = to
}

func (s *scanner) scanLine() scanResult {
	line, start := s.line(s.number), s.starts[s.number-1]
	content := trimAllSpaces(line)
	switch {
	case isEmpty(content):
		if indentOf(line) < len(line)-len(content) {
			s.replace(start, start+len(line), "")
		}
		return goOn
	case startsWord(line, "---"), startsWord(line, "..."):
		s.parent, s.open = -1, false
		if !isEmpty(line[3:]) {
			return handOver
		}
		return goOn
	case s.parent < 0 && line[0] == '%':
		return goOn
	case s.parent < 0 && (content[0] == '{' || content[0] == '['):
		return handOver
	}
	at := start + indentOf(line)
	for ; s.startsItem(at); at += 1 + indentOf(s.rest(at+1)) {
		s.parent, s.open = at-start, true
	}
	rest := s.rest(at)
	if strings.HasPrefix(rest, "-") && startsOddSpace(rest[1:]) {
		return s.abandonAtOddSpace(at + 1)
	}
	if isEmpty(rest) {
		return goOn
	}
	if name, _ := cutName(rest); s.broken && rest[0] == '-' && at == start+indentOf(line) && isOptionName(name[1:]) {
		s.found.Errorf(s.pos(at, ""), codeSyntax, `the "-" of a list item needs %s`, diag.Replace("-", "- ", true).Saying("a space after it"))
		return abandon
	}
	if s.broken && rest[0] == '\t' || startsOddSpace(rest) && (!s.awaitsValue(at) || looksLikeEntry(trimAllSpaces(rest))) {
		return s.abandonAtOddSpace(at)
	}
	return s.entry(at)
}

func (s *scanner) startsItem(at int) bool {
	rest := s.rest(at)
	return startsWord(rest, "-") || startsWord(rest, "?") || startsWord(rest, ":")
}

func (s *scanner) abandonAtOddSpace(at int) scanResult {
	s.reportOddSpace(at)
	return abandon
}

// column returns how many bytes of the current line come before an offset.
func (s *scanner) column(at int) int { return at - s.starts[s.number-1] }

func (s *scanner) awaitsValue(at int) bool { return s.open && s.column(at) > s.parent }

// entry reads what follows a line's indentation and dashes.
func (s *scanner) entry(at int) scanResult {
	rest := s.rest(at)
	colon := keyColon(rest)
	name, afterName := cutName(rest)
	if colon < 0 || isOptionName(name) {
		nameEnd := at + len(rest) - len(afterName)
		switch {
		case strings.HasPrefix(afterName, ":") && startsOddSpace(afterName[1:]) && s.meantAsKey(at):
			return s.abandonAtOddSpace(nameEnd + 1)
		case strings.HasPrefix(afterName, "：") && (colon >= 0 || s.meantAsKey(at)):
			s.reportWideColon(nameEnd)
			return s.repairColon(at, nameEnd, len("："))
		case strings.HasPrefix(afterName, ":") && colon < 0 && s.broken && (!s.awaitsValue(at) || s.keyFollows(at)):
			s.reportTightColon(nameEnd)
			return s.repairColon(at, nameEnd, len(":"))
		}
	}
	if colon >= 0 {
		s.parent, s.open = s.column(at), true
		return s.value(at + colon + 1)
	}
	couldBeKey := isOptionName(name) || name != "" && strings.Count(s.valueAt(at), " ") < 2
	if s.broken && (!s.awaitsValue(at) || couldBeKey && s.keyFollows(at)) {
		s.reportNoEntry(at)
		return abandon
	}
	return s.value(at)
}

// meantAsKey tells "type：llm" from prose such as "注意：请带伞" on a line of its own.
func (s *scanner) meantAsKey(at int) bool {
	return !s.awaitsValue(at) || looksLikeEntry(s.rest(at)) || s.keyFollows(at)
}

// keyFollows reports whether the next line is an entry that the line at an offset would swallow as text.
func (s *scanner) keyFollows(at int) bool {
	for number := s.number + 1; number <= len(s.starts); number++ {
		if line := s.line(number); !isEmpty(line) {
			return indentOf(line) >= s.column(at) && looksLikeEntry(trimBlanks(line))
		}
	}
	return false
}

func looksLikeEntry(line string) bool {
	if keyColon(line) >= 0 || startsWord(line, "-") {
		return true
	}
	name, rest := cutName(line)
	value, ok := strings.CutPrefix(rest, "：")
	if !ok {
		value, ok = strings.CutPrefix(rest, ":")
	}
	value, _ = cutComment(trimAllSpaces(value))
	return ok && (isOptionName(name) && !strings.HasPrefix(value, "//") || strings.HasPrefix(value, "{") || strings.HasPrefix(value, "list<") ||
		slices.Contains([]string{"string", "int", "number", "bool", "messages"}, value))
}

// repairColon continues after a key whose colon was reported. A value right after the
// colon would have to move by a column, so it is not read.
func (s *scanner) repairColon(key, colon, size int) scanResult {
	s.parent, s.open = s.column(key), true
	if startsWord(s.rest(colon+size), "") {
		s.replace(colon, colon+size, ":")
		return s.value(colon + size)
	}
	s.replace(colon, colon+size, ": ")
	return s.skip(colon+size, s.lastLine())
}

func (s *scanner) reportNoEntry(at int) {
	line := s.valueAt(at)
	code, message := codeSyntax, `expected "key: value" or "- item"; is a colon, or a space after the dash, missing?`
	switch {
	case s.inText && !s.open:
		code, message = codeIndent, `expected "key: value"; if this line belongs to the text above, `+
			"indent it further than that text's key, and as far as its first line"
	case strings.HasPrefix(line, "```"):
		message = "a Markdown code fence is not part of YAML; delete it, here and at the end"
	case strings.HasPrefix(line, "//"), strings.HasPrefix(line, "/*"), strings.HasPrefix(line, "＃"):
		message = `a comment starts with an ASCII "#"`
	}
	s.found.Errorf(s.pos(at, line), code, "%s", message)
}
