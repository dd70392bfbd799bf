package syntax

import (
	"iter"
	"slices"
	"strings"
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
	start, end := strings.LastIndexByte(before, '\n')+1, strings.IndexByte(after+"\n", '\n')
	finished := finishLine(before[start:]+Cursor, strings.TrimLeftFunc(after[:end], isNameRune))
	return func(yield func(string, bool) bool) {
		yieldAll := func(above, below string) bool {
			return !slices.ContainsFunc(finished, func(line finishedLine) bool { return !yield(above+line.text+below, line.isKey) })
		}
		if !yieldAll(before[:start], after[end:]) {
			return
		}
		// Another line may be unfinished too.
		text := before[:start] + finished[0].text + after[end:]
		if readable := Readable(text); readable != text {
			if above, below, kept := strings.Cut(readable, finished[0].text); kept {
				yieldAll(above, below)
			}
		}
	}
}

// Readable empties the few lines, if any, that keep the rest of a file from being read.
func Readable(text string) string {
	const mostEmptied = 3
	for range mostEmptied {
		file, found := Parse("", []byte(text))
		if file.Root != nil || len(found) == 0 {
			break
		}
		lines := strings.Split(file.source.text, "\n")
		lines[min(max(found[len(found)-1].Line, 1), len(lines))-1] = ""
		text = strings.Join(lines, "\n")
	}
	return text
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
