package dsl

import (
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
		return spell.HintOrList(word, names(), lead)
	}
}

// namesIn returns the keys of m, and more, for a hint.
func namesIn[V any](m map[string]V, more ...string) func() []string {
	return func() []string { return append(sortedKeys(m), more...) }
}
