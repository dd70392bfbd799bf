package syntax

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"
)

// Parts of yaml.v3's errors, which have no types.
const (
	unknownAnchor   = "unknown anchor '"
	maxDepthProblem = "exceeded max depth"
)

// problemOf returns an error of yaml.v3 without its line, which is often wrong.
func problemOf(err error) string {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(problem, "line ") {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	return problem
}

// reportFailure reports the error that yaml.v3 gave for text, a repaired copy of the file.
func (p *parser) reportFailure(text string, err error) {
	problem := problemOf(err)
	if strings.HasPrefix(problem, maxDepthProblem) {
		p.found.Errorf(p.pos(0, ""), codeLimit, tooDeep, maxDepth)
		return
	}
	if p.reportJSON() {
		return
	}
	number := failingLine(newSource(p.name, text), err)
	line := p.line(number)
	at := p.starts[number-1] + indentOf(line)
	content := line[indentOf(line):]
	if name, ok := strings.CutPrefix(problem, unknownAnchor); ok {
		name, _, _ = strings.Cut(name, "'")
		p.reportUnknownAnchor(at+max(strings.Index(content, "*"+name), 0), name)
		return
	}
	if strings.HasPrefix(content, "\t") {
		p.reportOddSpace(at)
		return
	}
	code, message := describe(problem, content)
	if culprit, indent, ok := p.misindented(number); ok && code == codeIndent && culprit.line < number {
		at = p.starts[culprit.line-1] + culprit.indent
		message = fmt.Sprintf("the indentation of this line is %d, so line %d no longer lines up; make it %d", culprit.indent, number, indent)
	}
	p.found.Errorf(p.pos(at, p.valueAt(at)), code, "%s", message)
}

// reportJSON lets encoding/json locate the mistake in a JSON file, as it gives an exact offset.
func (p *parser) reportJSON() bool {
	start, isObject := strings.CutPrefix(strings.TrimLeftFunc(p.text, isBlank), "{")
	if !strings.HasSuffix(p.name, ".json") && (!isObject || !strings.HasPrefix(strings.TrimLeftFunc(start, isBlank), `"`)) {
		return false
	}
	bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(p.text), new(json.RawMessage)))
	if !ok {
		return false
	}
	before := strings.ToValidUTF8(p.text[:max(bad.Offset-1, 0)], "")
	if rest := p.text[len(before):]; rest != "" && rest[0] >= 0x80 {
		p.found.Errorf(p.pos(len(before), ""), codePunctuation, "invalid JSON: %q cannot stand outside quotes; use ASCII punctuation", string([]rune(p.rest(len(before)))[0]))
	} else {
		p.found.Errorf(p.pos(len(before), ""), codeSyntax, "invalid JSON: %v", bad)
	}
	return true
}

// failingLine returns the last line of the shortest prefix of src that fails in the
// same way as the whole. That is seldom far above where yaml.v3 stopped reading, so
// the search goes up from there in growing steps, and then bisects.
func failingLine(src *source, whole error) int {
	failsBy := func(line int) bool {
		_, err := decode(src.text[:src.starts[line]])
		return err != nil && err.Error() == whole.Error()
	}
	reader := lineReader{rest: mask(src.text)}
	_, _ = decodeFrom(&reader)
	failing, stride := min(reader.lines+1, len(src.starts)), 1
	for ; failing > stride && failsBy(failing-stride); stride *= 2 {
		failing -= stride
	}
	first := max(failing-stride+1, 1)
	return first + sort.Search(failing-first, func(i int) bool { return failsBy(first + i) })
}

// A lineReader returns at most one line from each Read, and counts the lines.
type lineReader struct {
	rest  string
	lines int
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.rest == "" {
		return 0, io.EOF
	}
	n := copy(p, r.rest)
	if end := strings.IndexByte(r.rest[:n], '\n'); end >= 0 {
		n, r.lines = end+1, r.lines+1
	}
	r.rest = r.rest[n:]
	return n, nil
}

// describe puts one of yaml.v3's problems in words that name the likely cause.
func describe(problem, line string) (code, message string) {
	switch problem {
	case "mapping values are not allowed in this context":
		return codeIndent, `this line is indented as if it went on with the value above, but it holds a ":"; ` +
			`if it is a key, it or the line above is out of line with its siblings; if it is text, start the value with "|"`
	case "did not find expected key", "did not find expected '-' indicator", "did not find expected <document start>",
		"block sequence entries are not allowed in this context", "could not find expected ':'":
		if startsWord(line, "-") {
			return codeIndent, `this item does not line up with a list; indent it like the other items, below a key that has no other value`
		}
		return codeIndent, `this line does not line up with the entries above it; indent it like its siblings, with a "- " if they have one`
	case "did not find expected ',' or ']'", "did not find expected ',' or '}'", "did not find expected node content":
		return codeSyntax, `a comma, a value or a closing bracket is missing here; inside [ ] or { }, text with any of , : [ ] { } needs quotes`
	case "found unexpected end of stream", "found unexpected document indicator":
		return codeSyntax, "a quote on this line is never closed"
	default:
		return codeSyntax, "invalid YAML: " + problem
	}
}

// The line on which parsing fails is often not the one that is wrongly indented:
// the first key of a block sets its indentation, and the error comes at the second.
// So the failing line, and each line that opens a block around it, is tried at
// other indentations. The one reported is the one whose move makes the file most
// regular, measured by the file's usual step of indentation.

// A row is a line that starts an entry or an item.
type row struct {
	line   int
	indent int
	dashes int  // the width of any "- " before its key
	opens  bool // whether its value is on the lines below
}

func (s *source) outline() []row {
	var rows []row
	textBelow := -1 // the indentation of the key of an open block scalar
	for number := 1; number <= len(s.starts); number++ {
		line := s.line(number)
		r := row{line: number, indent: indentOf(line)}
		if isEmpty(line) || textBelow >= 0 && r.indent > textBelow {
			continue
		}
		rest := line[r.indent:]
		for startsWord(rest, "-") {
			rest = trimBlanks(rest[1:])
		}
		r.dashes, textBelow = len(line)-r.indent-len(rest), -1
		colon := keyColon(rest)
		if colon < 0 && r.dashes == 0 {
			continue
		}
		value, _ := cutComment(trimBlanks(rest[colon+1:]))
		r.opens = value == "" || value[0] == '&' && !strings.Contains(value, " ")
		if strings.HasPrefix(value, "|") || strings.HasPrefix(value, ">") {
			textBelow = r.indent + r.dashes
		}
		rows = append(rows, r)
	}
	return rows
}

// usualStep returns by how much most blocks are indented.
func usualStep(rows []row) int {
	var counts [9]int
	for i := 1; i < len(rows); i++ {
		if step := rows[i].indent - rows[i-1].indent - rows[i-1].dashes; rows[i-1].opens && step > 0 && step < len(counts) {
			counts[step]++
		}
	}
	if most := slices.Max(counts[:]); counts[2] < most {
		return slices.Index(counts[:], most)
	}
	return 2
}

// irregularity counts the rows whose indentation fits no block that is open above
// them.
func irregularity(rows []row, step int) int {
	count := 0
	levels := []int{0}
	for i, r := range rows {
		var fits bool
		if i > 0 && rows[i-1].opens {
			deeper := r.indent - rows[i-1].indent - rows[i-1].dashes
			fits = deeper == step || deeper == 0 && r.dashes > 0
		} else {
			fits = slices.Contains(levels, r.indent)
		}
		if !fits {
			count++
		}
		for len(levels) > 0 && levels[len(levels)-1] >= r.indent {
			levels = levels[:len(levels)-1]
		}
		levels = append(levels, r.indent, r.indent+r.dashes)
	}
	return count
}

// misindented returns the row whose indentation best explains a failure on a
// line, and the indentation that it should have.
func (s *source) misindented(failing int) (culprit row, indent int, ok bool) {
	rows := s.outline()
	last := slices.IndexFunc(rows, func(r row) bool { return r.line == failing })
	if last < 0 {
		return row{}, 0, false
	}
	step := usualStep(rows)
	least := irregularity(rows, step)
	for _, i := range suspects(rows[:last+1]) {
		original := rows[i]
		for _, shift := range []int{-1, 1, -2, 2, -3, 3, -4, 4} {
			rows[i].indent = max(original.indent+shift, 0)
			if count := irregularity(rows, step); count < least {
				least, culprit, indent, ok = count, original, rows[i].indent, true
			}
		}
		rows[i] = original
	}
	return culprit, indent, ok
}

// suspects returns the last row, then the one before it and the rows that enclose that.
func suspects(rows []row) []int {
	const most = 8
	found := []int{len(rows) - 1}
	for i := len(rows) - 2; i >= 0 && len(found) < most; i-- {
		if len(found) == 1 || rows[i].indent < rows[found[len(found)-1]].indent || rows[i].opens && rows[i].indent == rows[i+1].indent {
			found = append(found, i)
		}
	}
	return found
}
