// Package spell suggests the name that a mistyped word was meant to be.
package spell

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// maxWord is the length, in runes, past which a word is prose and no name.
const maxWord = 128

// Hint returns a suggestion to append to a message, such as
// `; did you mean "docs"?`, or "" if no candidate is close to word.
func Hint(word string, candidates []string) string {
	nearest, ok := Nearest(word, candidates)
	if !ok {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

// HintOrList is like Hint, but with no close candidate it lists them all after
// lead, if they are few.
func HintOrList(word string, candidates []string, lead string) string {
	const maxListed = 24
	if hint := Hint(word, candidates); hint != "" || len(candidates) == 0 || len(candidates) > maxListed {
		return hint
	}
	return "; " + lead + " " + strings.Join(candidates, ", ")
}

// Nearest returns the candidate closest to word, if one is close enough to be
// what was meant. Case and the separators "-", "_" and " " are ignored. The
// word itself is never suggested, and the candidates' order does not matter.
func Nearest(word string, candidates []string) (string, bool) {
	typed := fold(nil, word)
	if len(typed) == 0 || len(typed) > maxWord {
		return "", false
	}
	var (
		best     string
		bestRank rank
		found    bool
		name     []rune
	)
	table := newTable(len(typed))
	limit := tolerance(typed)
	for _, candidate := range candidates {
		if candidate == word {
			continue
		}
		name = fold(name[:0], candidate)
		r := rank{edits: table.distance(typed, name, limit), prefix: commonPrefix(typed, name)}
		if r.edits > limit || r.edits >= max(len(typed), len(name)) {
			if !extends(typed, name, r.prefix) {
				continue
			}
			r.edits = maxWord + abs(len(typed)-len(name))
		}
		if !found || r.beats(bestRank) || r == bestRank && candidate < best {
			best, bestRank, found = candidate, r, true
			limit = min(limit, r.edits)
		}
	}
	return best, found
}

// IsSlip reports whether word can only be a slip of the finger for meant, which Nearest chose.
// Names that people choose to tell things apart are none: step2 and step3, draft_a and draft_b,
// approved and unapproved, or two Chinese words with one character changed.
func IsSlip(word, meant string, candidates []string) bool {
	others := slices.DeleteFunc(slices.Clone(candidates), func(c string) bool { return c == meant })
	typed, name := fold(nil, word), fold(nil, meant)
	table := newTable(len(typed))
	edits, same := table.distance(typed, name, 1), commonPrefix(typed, name)
	if rival, ok := Nearest(word, others); edits > 1 || ok && table.distance(typed, fold(nil, rival), 1) <= edits {
		return false
	}
	if edits == 0 {
		return true
	}
	longest := max(len(typed), len(name))
	changed := slices.Concat(typed[same:min(same+1, len(typed))], name[same:min(same+1, len(name))])
	return longest >= 4 && same > 0 && (same < longest-1 || len(typed) != len(name)) &&
		!slices.ContainsFunc(changed, func(r rune) bool { return !unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek) })
}

// rank orders candidates. People rarely mistype the start of a word.
type rank struct{ edits, prefix int }

func (r rank) beats(other rank) bool {
	return r.edits < other.edits || r.edits == other.edits && r.prefix > other.prefix
}

// tolerance is how many edits a typing slip may account for.
func tolerance(word []rune) int {
	return min(max(len(word)/3, 1), 3)
}

// extends reports whether one word abbreviates the other, as "desc" does "description".
func extends(a, b []rune, prefix int) bool {
	return prefix >= 4 && prefix == min(len(a), len(b))
}

func fold(dst []rune, word string) []rune {
	for _, r := range word {
		if r != '-' && r != '_' && r != ' ' {
			dst = append(dst, unicode.ToLower(r))
		}
	}
	return dst
}

func commonPrefix(a, b []rune) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func abs(n int) int { return max(n, -n) }

// table holds the last three rows of an edit-distance matrix, for reuse.
type table struct{ older, previous, current []int }

func newTable(n int) *table {
	return &table{make([]int, n+1), make([]int, n+1), make([]int, n+1)}
}

// distance counts the insertions, deletions, substitutions and swaps of
// neighbours that turn a into b. It gives up with limit+1 as soon as a whole
// row is past the limit, which makes most candidates cost a few comparisons.
func (t *table) distance(a, b []rune, limit int) int {
	if abs(len(a)-len(b)) > limit {
		return limit + 1
	}
	for i := range t.previous {
		t.previous[i] = i
	}
	for j := range b {
		t.current[0] = j + 1
		least := j + 1
		for i := range a {
			d := t.previous[i]
			if a[i] != b[j] {
				d = min(d, t.previous[i+1], t.current[i]) + 1
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				d = min(d, t.older[i-1]+1)
			}
			t.current[i+1] = d
			least = min(least, d)
		}
		if least > limit {
			return limit + 1
		}
		t.older, t.previous, t.current = t.previous, t.current, t.older
	}
	return t.previous[len(a)]
}
