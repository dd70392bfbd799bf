package dsl

import (
	"strings"

	"github.com/graphrun/graphrun/internal/spell"
)

// maxHinted is the number of findings after which no nearest spelling is sought
// among the flow's own names.
const maxHinted = 200

// hint offers the nearest of the flow's own names, or else all if they are few.
func (c *compiler) hint(word string, names func() []string, lead string) string {
	switch {
	case len(c.List) > maxHinted:
		return ""
	case lead == "":
		return spell.Hint(word, names())
	default:
		return hintOrList(word, names(), lead)
	}
}

// namesIn returns the keys of m, and more, for a hint.
func namesIn[V any](m map[string]V, more ...string) func() []string {
	return func() []string { return append(sortedKeys(m), more...) }
}

// hintOrList offers the nearest spelling, or else all the names if they are few.
func hintOrList(word string, names []string, lead string) string {
	const maxListed = 24
	if hint := spell.Hint(word, names); hint != "" || len(names) == 0 || len(names) > maxListed {
		return hint
	}
	return "; " + lead + " " + strings.Join(names, ", ")
}
