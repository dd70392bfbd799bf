// Package phrase words counts and lists for messages, and fits text on a line.
package phrase

import (
	"fmt"
	"strings"
)

// Count returns a number with its noun, as in "1 thread" or "2 threads".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some counts things and names the first few, as in "7 threads (a, b, c, d, e and 2 more)".
func Some(names []string, noun string) string {
	const most = 5
	listed := strings.Join(names[:min(len(names), most)], ", ")
	if len(names) > most {
		listed += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return Count(len(names), noun) + " (" + listed + ")"
}

// OneLine returns text with one space in place of each run of white space, and none at its ends.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
