package syntax

import (
	"iter"
	"sort"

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
