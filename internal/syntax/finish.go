package syntax

import (
	"slices"
	"sort"
	"strings"

	"github.com/graphrun/graphrun/internal/diag"
)

const ignoreDirective = "graphrun:ignore"

// Finish returns list sorted and ready to print. The diagnostics of this file
// gain their source lines, and its warnings are dropped where a comment
// "# graphrun:ignore CODE, CODE" ends their line or stands alone above it. A
// comment on a scalar of several lines covers them all.
func (f *File) Finish(list diag.List) diag.List {
	directives := f.directives()
	finished := make(diag.List, 0, len(list))
	for _, d := range list {
		if d.File == f.Name {
			d.Source = f.source.line(d.Line)
			if d.Severity == diag.Warning && f.silenced(d, directives) {
				continue
			}
		}
		finished = append(finished, d)
	}
	return finished.Sorted()
}

func (f *File) silenced(d diag.Diagnostic, directives map[int][]string) bool {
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
	for number := 1; number <= len(f.source.starts); number++ {
		line := f.source.line(number)
		above = append(above, f.ignoredCodes(number)...)
		if len(above) > 0 && !strings.HasPrefix(trimBlanks(line), "#") {
			byLine[number], above = above, nil
		}
	}
	return byLine
}

func (f *File) ignoredCodes(number int) []string {
	before, codes, ok := strings.Cut(f.source.line(number), ignoreDirective)
	if !ok || !strings.HasSuffix(strings.TrimRight(before, " \t"), "#") {
		return nil
	}
	if scalar := f.longScalarAt(number); scalar != nil && f.source.starts[number-1]+len(before) < f.endOf(scalar) {
		return nil // it is part of the text
	}
	return strings.FieldsFunc(codes, func(r rune) bool { return r == ',' || r == '，' || isBlank(r) })
}

// longScalarAt returns the scalar that starts above a line and reaches it, or nil.
func (f *File) longScalarAt(line int) *Node {
	i := sort.Search(len(f.long), func(i int) bool { return f.long[i].Pos.Line >= line })
	if i > 0 && f.source.lineOf(f.endOf(f.long[i-1])) >= line {
		return f.long[i-1]
	}
	return nil
}

func (f *File) endOf(scalar *Node) int {
	written := scalar.aligned()
	return len(f.source.text) - len(written.source) + written.end
}
