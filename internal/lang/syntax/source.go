package syntax

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// A source is a file's decoded text, indexed by line.
type source struct {
	name   string
	text   string
	starts []int // the offset of each line
}

func newSource(name, text string) *source {
	starts := make([]int, 1, strings.Count(text, "\n")+1)
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, "\n") {
			starts = append(starts, starts[len(starts)-1]+len(line))
		}
	}
	return &source{name, text, starts}
}

// line returns the text of a line, counted from 1, or "" if there is none.
func (s *source) line(number int) string {
	if number < 1 || number > len(s.starts) {
		return ""
	}
	return s.text[s.starts[number-1]:s.end(number)]
}

// end returns the offset at which a line's text ends.
func (s *source) end(number int) int {
	if number >= len(s.starts) {
		return len(s.text)
	}
	return s.starts[number] - 1
}

func (s *source) lineOf(offset int) int {
	number, _ := slices.BinarySearch(s.starts, offset+1)
	return number
}

// rest returns the text from offset to the end of its line.
func (s *source) rest(offset int) string { return s.text[offset:s.end(s.lineOf(offset))] }

// pos returns the place of marked, which stands at offset.
func (s *source) pos(offset int, marked string) diag.Pos {
	number := s.lineOf(offset)
	column := utf8.RuneCountInString(s.text[s.starts[number-1]:offset]) + 1
	return diag.Pos{File: s.name, Line: number, Column: column, Length: max(utf8.RuneCountInString(marked), 1)}
}

// A cursor turns lines and columns into offsets. It goes on from where it
// stopped, so a file of one long line is still read in linear time.
type cursor struct {
	*source
	atLine, atColumn, at int
}

func (c *cursor) seek(line, column int) int {
	if line < 1 || line > len(c.starts) {
		return len(c.text)
	}
	if line != c.atLine {
		c.atLine, c.atColumn, c.at = line, 1, c.starts[line-1]
	}
	for ; c.atColumn > max(column, 1); c.atColumn-- {
		_, size := utf8.DecodeLastRuneInString(c.text[:c.at])
		c.at -= size
	}
	for end := c.end(line); c.atColumn < column && c.at < end; c.atColumn++ {
		_, size := utf8.DecodeRuneInString(c.text[c.at:])
		c.at += size
	}
	return c.at
}

func trimBlanks(s string) string { return strings.TrimLeft(s, " \t") }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// isEmpty reports whether a line, or its rest, holds a comment at most.
func isEmpty(s string) bool {
	s = trimBlanks(s)
	return s == "" || s[0] == '#'
}

// startsWord reports whether s is word, alone or followed by a blank.
func startsWord(s, word string) bool {
	rest, ok := strings.CutPrefix(s, word)
	return ok && (rest == "" || rest[0] == ' ' || rest[0] == '\t')
}

// cutComment splits an unquoted line where YAML would start a comment.
func cutComment(s string) (text, comment string) {
	for i := range len(s) {
		if s[i] == '#' && (i == 0 || s[i-1] == ' ' || s[i-1] == '\t') {
			return strings.TrimRight(s[:i], " \t"), s[i:]
		}
	}
	return strings.TrimRight(s, " \t"), ""
}

// goesOnBelow reports whether the next line with any text is indented further than a line's key.
func (s *source) goesOnBelow(number int) bool {
	line := s.line(number)
	indent := len(line) - len(strings.TrimLeft(line, " -"))
	for number++; number <= len(s.starts); number++ {
		if next := s.line(number); !isEmpty(next) {
			return indentOf(next) > indent
		}
	}
	return false
}
