package syntax

import (
	"iter"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// Cursor is put into a file's text where an editor asks what may be written.
const Cursor = "GraphrunCursor0"

// HoldsCursor reports whether a scalar at or under n does.
func (n *Node) HoldsCursor() bool {
	return n != nil && (strings.Contains(n.Text, Cursor) || slices.ContainsFunc(n.Items, (*Node).HoldsCursor) ||
		slices.ContainsFunc(n.Pairs, func(pair Pair) bool { return pair.Key.HoldsCursor() || pair.Value.HoldsCursor() }))
}

// WithCursor yields the ways to finish the line that is being typed between two texts, whose lines end in \n, the likeliest
// first. Each is a whole file with Cursor in it, and says whether a colon was added to make that a key.
func WithCursor(before, after string) iter.Seq2[string, bool] {
	const mostBlanked = 3
	start, end := strings.LastIndexByte(before, '\n')+1, strings.IndexByte(after+"\n", '\n')
	finished := finishLine(before[start:]+Cursor, strings.TrimLeftFunc(after[:end], isNameRune))
	return func(yield func(string, bool) bool) {
		above, below := before[:start], after[end:]
		for range mostBlanked + 1 {
			for _, line := range finished {
				if !yield(above+line.text+below, line.isKey) {
					return
				}
			}
			// Another line may be unfinished too, and keep the file from being read.
			file, found := Parse("", []byte(above+finished[0].text+below))
			own := strings.Count(above, "\n") + 1
			if found = slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return d.Line == own || d.Line == 0 }); file.Root != nil || len(found) == 0 {
				return
			}
			lines := strings.Split(above+below, "\n")
			lines[found[len(found)-1].Line-1] = ""
			above, below = strings.Join(append(lines[:own-1:own-1], ""), "\n"), "\n"+strings.Join(lines[own:], "\n")
		}
	}
}

type finishedLine struct {
	text  string
	isKey bool
}

func finishLine(start, rest string) (lines []finishedLine) {
	lead := strings.TrimRight(start[:strings.LastIndexAny(start, " {[,")+1], " ")
	mayBeKey := strings.Trim(lead, " -") == "" || strings.HasSuffix(lead, "{") && !strings.HasSuffix(lead, "${") || strings.HasSuffix(lead, ",")
	kept, closed := []finishedLine{{text: start + rest}}, []finishedLine{{text: closeLine(start, false)}}
	if mayBeKey && !strings.HasPrefix(strings.TrimLeft(rest, `"' `), ":") {
		kept, closed = slices.Insert(kept, 0, finishedLine{start + ": " + rest, true}), slices.Insert(closed, 0, finishedLine{closeLine(start, true), true})
	}
	if whole := readLine(start+rest, false, func(int, *lineState) bool { return false }); whole.quote != 0 || len(whole.closers) > 0 {
		return append(closed, kept...)
	}
	return append(kept, closed...)
}
