package syntax

import (
	"slices"
	"strings"
)

// A lineState is what is open at a place in one line, as its author meant it. Unlike for YAML,
// an unquoted value goes on while one of its own brackets or quotes is open, as in {n: ${max(a, b)}}.
type lineState struct {
	closers []byte // of the lists and mappings that the line has opened
	quote   byte   // of a quoted scalar
	plain   int    // where an unquoted scalar began, or -1
	inner   []byte // what that has opened
}

// readLine reads a line until stop, which is asked before each byte, returns true.
// With inFlow it takes the line to be inside [ ] or { }, even if it opens none itself.
func readLine(line string, inFlow bool, stop func(at int, s *lineState) bool) *lineState {
	s := &lineState{plain: -1}
	for i := 0; i < len(line) && !stop(i, s); i++ {
		c, flow := line[i], inFlow || len(s.closers) > 0
		switch {
		case s.quote != 0:
			if c == '\\' && s.quote == '"' || s.quote == '\'' && strings.HasPrefix(line[i:], "''") {
				i++
			} else if c == s.quote {
				s.quote = 0
			}
		case len(s.inner) > 0:
			s.readInner(line, i)
		case c == '#' && (i == 0 || isBlank(rune(line[i-1]))):
			return &lineState{plain: -1} // a comment
		case flow && (c == ']' || c == '}'):
			s.closers, s.plain = s.closers[:max(len(s.closers)-1, 0)], -1
		case flow && c == ',', startsWord(line[i:], ":") && !s.isChoice(line[:i]), s.plain < 0 && startsWord(line[i:], "-"):
			s.plain = -1
		case s.plain >= 0:
			s.readInner(line, i)
		case c == '[' || c == '{':
			s.closers = append(s.closers, closerOf(c))
		case c == '"' || c == '\'':
			s.quote = c
		case !isBlank(rune(c)) && c != ':':
			s.plain = i
			s.readInner(line, i)
		}
	}
	return s
}

// isChoice reports whether a colon after the text belongs to a ? b : c.
func (s *lineState) isChoice(before string) bool {
	return s.plain >= 0 && strings.Contains(before[s.plain:], " ? ") && strings.HasSuffix(before, " ")
}

func (s *lineState) readInner(line string, i int) {
	c, last := line[i], len(s.inner)-1
	switch {
	case last >= 0 && c == s.inner[last]:
		s.inner = s.inner[:last]
	case last >= 0 && isQuote(s.inner[last]):
	case closerOf(c) != 0:
		s.inner = append(s.inner, closerOf(c))
	case isQuote(c) && i > 0 && strings.IndexByte(" ([{,=", line[i-1]) >= 0: // and so no apostrophe
		s.inner = append(s.inner, c)
	}
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func closerOf(c byte) byte {
	if i := strings.IndexByte("([{", c); i >= 0 {
		return ")]}"[i]
	}
	return 0
}

// plainAround returns the unquoted value around an offset of a line inside [ ] or { },
// and whether a comma or a bracket on that line ends it.
func plainAround(line string, offset int) (value string, closed bool) {
	start, end := -1, 0
	s := readLine(line, true, func(at int, s *lineState) bool {
		if at > offset && s.plain < 0 {
			return true
		}
		start, end = s.plain, at
		return false
	})
	if start < 0 || s.plain >= 0 || strings.IndexByte(",]}", line[end]) < 0 {
		return "", false
	}
	return strings.TrimRight(line[start:end], " \t"), true
}

// closeLine returns the start of a line with all that it has opened closed again. With asKey, it ends in a key.
func closeLine(line string, asKey bool) string {
	s := readLine(line, false, func(int, *lineState) bool { return false })
	if s.quote != 0 {
		line += string(s.quote)
	} else if s.plain >= 0 {
		line = line[:s.plain] + quoted(line[s.plain:])
	}
	if asKey {
		line += ": "
	}
	slices.Reverse(s.closers)
	return line + string(s.closers)
}
