package syntax

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/text/spell"
)

const ignoreDirective = "graphrun:ignore"

func (f *File) isIgnored(d diag.Diagnostic, directives map[int][]string) bool {
	if len(directives) == 0 {
		return false
	}
	scalar := f.longScalarAt(d.Line)
	return slices.Contains(directives[d.Line], d.Code) || scalar != nil && slices.Contains(directives[scalar.Pos.Line], d.Code)
}

// directives returns the ignored codes by the line to which they apply.
func (f *File) directives() map[int][]string {
	if !strings.Contains(f.source.text, ignoreDirective) {
		return nil
	}
	byLine := map[int][]string{}
	var above []string
	for number, line := range f.Lines() {
		if list, ok := f.directive(number); ok {
			above = append(above, strings.FieldsFunc(list, func(r rune) bool { return isComma(r) || isBlank(r) || r == ':' })...)
		}
		if len(above) > 0 && !strings.HasPrefix(trimBlanks(line), "#") {
			byLine[number], above = above, nil
		}
	}
	return byLine
}

func isComma(r rune) bool { return r == ',' || r == '，' }

// directive returns what follows "# graphrun:ignore" on a line.
func (f *File) directive(number int) (string, bool) {
	before, list, ok := strings.Cut(f.source.line(number), ignoreDirective)
	if !ok || !strings.HasSuffix(strings.TrimRight(before, " \t"), "#") {
		return "", false
	}
	scalar := f.longScalarAt(number)
	isText := scalar != nil && f.source.starts[number-1]+len(before) < f.endOf(scalar)
	return list, !isText
}

// CheckIgnores reports the comments that name something other than a warning's
// code. Codes are set off by commas; other words after one are a remark.
func (f *File) CheckIgnores() (findings diag.List) {
	if !strings.Contains(f.source.text, ignoreDirective) {
		return nil
	}
	for number := range f.Lines() {
		list, ok := f.directive(number)
		if !ok || len(findings) >= maxFindings {
			continue
		}
		end := f.source.end(number)
		if trimBlanks(list) == "" {
			findings.Warnf(f.source.pos(end-len(list)-len(ignoreDirective), ignoreDirective), codeIgnore,
				"this comment names no code, and silences nothing; write the code that stands in brackets after the warning")
		}
		for more := trimBlanks(list) != ""; more && len(findings) < maxFindings; {
			list = strings.TrimLeft(list, " \t:,，")
			code := list[:strings.IndexAny(list+" ", " \t,，")]
			if code != "" && !slices.Contains(diag.WarningCodes(), code) {
				findings.Warnf(f.source.pos(end-len(list), code), codeIgnore,
					"no warning has the code %q, and errors cannot be silenced%s", code, spell.Hint(code, diag.WarningCodes()))
			}
			list = trimBlanks(list[len(code):])
			more = strings.IndexFunc(list, isComma) == 0
		}
	}
	return findings
}
