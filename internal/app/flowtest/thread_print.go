package flowtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

func (s *threadSource) print(turns []*playedTurn, stop error) (text string, notes []string) {
	thread := s.secrets.redactText(s.End.Thread)
	test := pairs{{"name", "plays the thread " + thread}}
	if s.End.User != engine.DefaultUser {
		test.add("user", s.secrets.redactText(s.End.User))
	}
	test.add("thread", thread)
	sameVars := !slices.ContainsFunc(turns, func(t *playedTurn) bool { return value.JSON(t.vars) != value.JSON(turns[0].vars) })
	if sameVars {
		test.add("vars", turns[0].vars)
	}
	test.add("turns", lists.Map(turns, func(t *playedTurn) any {
		written := slices.Clone(t.input)
		if written.add("now", t.now); !sameVars && t.begins {
			written.add("vars", t.vars)
		}
		written.add("mock", t.mocks)
		written.add("expect", t.expect)
		return written
	}))
	if notes = notesOf(turns); stop != nil {
		notes = append(notes, fmt.Sprintf("the test ends after turn %d, before the thread does: %v", len(turns), stop))
	}
	notes = lists.Map(notes, s.secrets.redactText)
	return "tests:\n" + comments(notes, "  ") + blockYAML([]any{test}, "  "), notes
}

// notesOf says each thing once, with the turns that it is about.
func notesOf(turns []*playedTurn) []string {
	const mostNamed = 5
	var texts []string
	numbers := map[string][]string{}
	for i, t := range turns {
		for _, text := range t.notes {
			if numbers[text] == nil {
				texts = append(texts, text)
			}
			numbers[text] = append(numbers[text], fmt.Sprint(i+1))
		}
	}
	return lists.Map(texts, func(text string) string {
		switch n := numbers[text]; {
		case len(n) == 1:
			return fmt.Sprintf("turn %s: %s", n[0], text)
		case len(n) <= mostNamed:
			return fmt.Sprintf("turns %s: %s", strings.Join(n, ", "), text)
		default:
			return fmt.Sprintf("turn %s and %d more: %s", n[0], len(n)-1, text)
		}
	})
}
