package promptdiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/tokens"
)

// How much of a difference is shown.
const (
	maxLines = 4   // of each side
	maxWidth = 140 // runes
	leadIn   = 40  // of which this many come before the first that differs, if the line is cut
)

// Lines shows, under a title, the lines that only one of two texts has. It is "" if they are equal.
func Lines(title, before, after string) string {
	if before == after {
		return ""
	}
	removed, added := withoutCommonEnds(linesOf(before), linesOf(after), func(a, b *string) bool { return *a == *b })
	if onlyRemoved, onlyAdded := without(removed, added), without(added, removed); len(onlyRemoved)+len(onlyAdded) > 0 {
		removed, added = onlyRemoved, onlyAdded // else they have only moved
	}
	from := 0
	if len(removed) > 0 && len(added) > 0 {
		from = len([]rune(removed[0][:FirstDifference(removed[0], added[0])]))
	}
	return title + ":\n" + marked("- ", removed, from) + marked("+ ", added, from)
}

// FirstDifference returns the offset of the first rune of a that b does not have in its place.
func FirstDifference(a, b string) int {
	for at, r := range a {
		if !strings.HasPrefix(b[at:], string(r)) {
			return at
		}
	}
	return len(a)
}

func linesOf(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

func without(lines, others []string) []string {
	isOther := make(map[string]bool, len(others))
	for _, line := range others {
		isOther[line] = true
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return isOther[line] })
}

func withoutCommonEnds[T any](a, b []T, same func(x, y *T) bool) (_, _ []T) {
	for len(a) > 0 && len(b) > 0 && same(&a[0], &b[0]) {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && same(&a[len(a)-1], &b[len(b)-1]) {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}

// marked cuts a long first line so that the rune at from is shown.
func marked(mark string, lines []string, from int) string {
	var out strings.Builder
	for _, line := range lines[:min(len(lines), maxLines)] {
		runes := []rune(line)
		if from > maxWidth-leadIn {
			runes = append([]rune("…"), runes[from-leadIn:]...)
		}
		if from = 0; len(runes) > maxWidth {
			runes = append(runes[:maxWidth], '…')
		}
		out.WriteString(mark + string(runes) + "\n")
	}
	if len(lines) > maxLines {
		fmt.Fprintf(&out, "%s(and %d more)\n", mark, len(lines)-maxLines)
	}
	return out.String()
}

func outline(m value.Message) string {
	return fmt.Sprintf("%s: (about %d tokens)", m.Role, tokens.Message(m))
}
