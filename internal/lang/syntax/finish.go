package syntax

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// maxShown is the length, in bytes, of the longest line that a finding quotes.
const maxShown = 16 << 10

// Finish returns list sorted and ready to print. The diagnostics of this file
// gain their source lines, and its warnings are dropped where a comment
// "# graphrun:ignore CODE, CODE" ends their line or stands alone above it. A
// comment on a scalar of several lines covers them all.
func (f *File) Finish(list diag.List) diag.List {
	ignored := f.ignoredCodes()
	finished := make(diag.List, 0, len(list))
	for _, d := range list {
		if d.File == f.Name {
			if line := f.source.line(d.Line); len(line) <= maxShown {
				d.Source = line
			}
			if d.Severity == diag.Warning && f.isIgnored(d, ignored) {
				continue
			}
		}
		finished = append(finished, d)
	}
	return finished.Sorted()
}

// Silences reports whether a comment silences a code on a line.
func (f *File) Silences(line int, code string) bool {
	return slices.Contains(f.ignoredCodes()[line], code)
}

// Lines yields each line of the decoded text, with its number.
func (f *File) Lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number := 1; number <= len(f.source.starts); number++ {
			if !yield(number, f.source.line(number)) {
				return
			}
		}
	}
}

// multilineAt returns the scalar that starts above a line and reaches it, or nil.
func (f *File) multilineAt(line int) *Node {
	i := sort.Search(len(f.multiline), func(i int) bool { return f.multiline[i].Pos.Line >= line })
	if i > 0 && f.source.lineOf(f.endOf(f.multiline[i-1])) >= line {
		return f.multiline[i-1]
	}
	return nil
}

func (f *File) endOf(scalar *Node) int {
	written := scalar.aligned()
	return len(f.source.text) - len(written.source) + written.end
}

const ignoreDirective = "graphrun:ignore"

func (f *File) isIgnored(d diag.Diagnostic, codes map[int][]string) bool {
	if len(codes) == 0 {
		return false
	}
	scalar := f.multilineAt(d.Line)
	return slices.Contains(codes[d.Line], d.Code) || scalar != nil && slices.Contains(codes[scalar.Pos.Line], d.Code)
}

// ignoredCodes returns the codes that comments silence, by the line to which they apply.
func (f *File) ignoredCodes() map[int][]string {
	byLine := map[int][]string{}
	target := 0
	for number, list := range f.directives {
		target = max(target, number)
		for strings.HasPrefix(trimBlanks(f.source.line(target)), "#") {
			target++
		}
		byLine[target] = append(byLine[target], strings.FieldsFunc(list, func(r rune) bool { return isComma(r) || isBlank(r) || r == ':' })...)
	}
	return byLine
}

func isComma(r rune) bool { return r == ',' || r == '，' }

// directives yields the line of each comment "# graphrun:ignore", and the rest of that line.
func (f *File) directives(yield func(number int, list string) bool) {
	if !strings.Contains(f.source.text, ignoreDirective) {
		return
	}
	for number, line := range f.Lines() {
		before, list, ok := strings.Cut(line, ignoreDirective)
		if !ok || !strings.HasSuffix(strings.TrimRight(before, " \t"), "#") {
			continue
		}
		scalar := f.multilineAt(number)
		isText := scalar != nil && f.source.starts[number-1]+len(before) < f.endOf(scalar)
		if !isText && !yield(number, list) {
			return
		}
	}
}

// CheckIgnores reports the comments that name something other than a warning's
// code. Codes are set off by commas; other words after one are a remark.
func (f *File) CheckIgnores() (findings diag.List) {
	for number, list := range f.directives {
		end := f.source.end(number)
		if trimBlanks(list) == "" && len(findings) < maxFindings {
			findings.Warnf(f.source.pos(end-len(list)-len(ignoreDirective), ignoreDirective), codeIgnore,
				"this comment names no code, and silences nothing; write the code that stands in brackets after the warning")
		}
		for more := true; more && len(findings) < maxFindings; {
			list = strings.TrimLeft(list, " \t:,，")
			code := list[:strings.IndexAny(list+" ", " \t,，")]
			if code != "" && !slices.Contains(diag.WarningCodes(), code) {
				findings.Warnf(f.source.pos(end-len(list), code), codeIgnore,
					"no warning has the code %q, and errors cannot be silenced%s", code, diag.Spelling(code, diag.WarningCodes(), ""))
			}
			list = trimBlanks(list[len(code):])
			more = strings.IndexFunc(list, isComma) == 0
		}
	}
	return findings
}
