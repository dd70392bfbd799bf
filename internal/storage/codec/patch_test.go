package codec

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// checkedDiff returns a patch that gives v exactly, and changes old only where that is allowed.
func checkedDiff(t testing.TB, old, v any) Patch {
	t.Helper()
	patch, _ := Diff(old, v)
	if patch == "" {
		return ""
	}
	before, want := string(Encode(nil, old)), string(Encode(nil, v))
	for reuse := range ReuseMaps + 1 {
		base, _ := Decode(before)
		got, err := new(Patcher).Apply("", base, patch, reuse)
		if err != nil || string(Encode(nil, got)) != want {
			t.Fatalf("from %.200s, got %.200s and %v; want %.200s", value.JSON(old), value.JSON(got), err, value.JSON(v))
		}
		if reuse < ReuseMaps && string(Encode(nil, base)) != before {
			t.Fatalf("%.200s was changed", value.JSON(old))
		}
	}
	return patch
}

func TestAPatchIsAsSmallAsTheChange(t *testing.T) {
	type object = map[string]any
	// Lines that differ only in a number are the hardest to tell apart.
	line := func(i int) string { return fmt.Sprintf("%s %d\n", strings.Repeat("all alike ", 10), i) }
	random := rand.New(rand.NewPCG(1, 2))
	var lines, flags []any
	var messages []value.Message
	var documents []value.Document
	entries := object{}
	for i := range 1000 {
		lines, flags, entries[fmt.Sprint(i)] = append(lines, line(i)), append(flags, random.IntN(3)), line(i)
		messages = append(messages, value.Message{ID: fmt.Sprint(i), Role: value.RoleUser, Content: line(i)})
	}
	text := strings.Join(lists.Map(lines, value.Text), "")
	documents = append(documents, value.Document{ID: "d", Text: text})
	edited := slices.Clone(messages)
	edited[500].Shown = true
	with := func(m object, key string, v any) object {
		m = maps.Clone(m)
		m[key] = v
		return m
	}
	for name, c := range map[string][2]any{
		"the same text":            {text, text},
		"the same list":            {lines, lines},
		"the same map":             {entries, entries},
		"a text that grows":        {text, text + line(1000)},
		"a text that slides":       {text, text[len(line(0)):] + line(1000)},
		"a text with two new ends": {"1" + text + "1", "22" + text + "22"},
		"a list that grows":        {lines[:999], lines},
		"a list with a new start":  {lines[1:], lines},
		"a list that slides":       {lines[:997], lines[1:998]},
		"small numbers that slide": {flags[:997], flags[3:]},
		"a list with a new middle": {slices.Concat(lines[:400], lines[401:]), lines},
		"a list that is filtered":  {lines, slices.Concat(lines[:100], lines[200:700], lines[900:])},
		"a list whose halves swap": {lines, slices.Concat(lines[500:], lines[:500])},
		"a message that is marked": {messages, edited},
		"a passage with new score": {documents, []value.Document{{ID: "d", Text: text, Score: 1}}},
		"a map that gains a key":   {entries, with(entries, "new", 1)},
		"a map that loses a key":   {with(entries, "old", 1), entries},
		"one key of a map":         {with(entries, "page", text), object{"page": text}},
		"a record's other member":  {object{"page": text, "n": 0.0}, object{"page": text, "n": math.Copysign(0, -1)}},
		"a list inside records":    {object{"a": object{"b": lines[:999]}}, object{"a": object{"b": lines}}},
		"a list inside an element": {[]any{object{"b": lines[:999]}}, []any{object{"b": lines}}},
	} {
		if patch := checkedDiff(t, c[0], c[1]); patch == "" || len(patch) > 200 {
			t.Errorf("%s: the patch has %d bytes", name, len(patch))
		}
	}
}

type editor struct{ *rand.Rand }

func (e editor) value(depth int) any {
	switch n := e.IntN(12); e.IntN(min(3+2*depth, 6)) {
	case 0:
		return e.IntN(3)
	case 1:
		return nil
	case 2:
		return strings.Repeat([]string{"a", "好 b", "\x05\x01"}[e.IntN(3)], 5*n) + fmt.Sprint(e.IntN(5))
	case 3:
		entries := map[string]any{}
		for range n {
			entries[fmt.Sprint(e.IntN(9))] = e.value(depth - 1)
		}
		return entries
	default:
		return lists.Map(make([]any, n), func(any) any { return e.value(depth - 1) })
	}
}

// shuffled returns some stretches of list, which may overlap.
func shuffled[T any](e editor, list []T) []T {
	out := []T{}
	for range e.IntN(4) {
		rest := list[e.IntN(len(list)+1)*e.IntN(2):]
		out = append(out, rest[:len(rest)-e.IntN(len(rest)+1)*e.IntN(2)]...)
	}
	return out
}

func (e editor) edit(v any) any {
	if e.IntN(10) == 0 {
		return e.value(2)
	}
	sometimes := func(v any) any {
		if e.IntN(4) == 0 {
			return e.edit(v)
		}
		return v
	}
	switch v := v.(type) {
	case string:
		return string(shuffled(e, []byte(v))) + value.Text(e.value(0))
	case []any:
		return append(lists.Map(shuffled(e, v), sometimes), e.value(1))
	case map[string]any:
		entries := map[string]any{fmt.Sprint(e.IntN(9)): e.value(1)}
		for _, key := range shuffled(e, slices.Sorted(maps.Keys(v))) {
			entries[key] = sometimes(v[key])
		}
		return entries
	}
	return v
}

func TestRandomEditsArePatchedExactlyAndDamageIsAnError(t *testing.T) {
	e, patches := editor{rand.New(rand.NewPCG(3, 4))}, 0
	for range 3000 {
		old := e.value(3)
		damaged := []byte(checkedDiff(t, old, e.edit(old)))
		if len(damaged) == 0 {
			continue
		}
		patches++
		if _, err := new(Patcher).Apply("", old, Patch(damaged[:len(damaged)-1]), ReuseNothing); err == nil {
			t.Fatalf("%x applies without its last byte", damaged)
		}
		damaged[e.IntN(min(len(damaged), 12))] = byte(e.IntN(256))
		_, _ = new(Patcher).Apply("", old, Patch(damaged), ReuseNothing) // it may apply, but must not panic
	}
	if patches < 1000 {
		t.Errorf("only %d edits gave a patch", patches)
	}
}

func TestAPatchNeverCutsTheIDOfAFile(t *testing.T) {
	page := strings.Repeat("A page of the usual length. ", 20)
	middle := func(digit string) string { return strings.Repeat(digit, 62) }
	for name, holding := range map[string]func(id string) any{
		"a text": func(id string) any { return page + `{"id":"` + id + `"}` + page },
		"a list": func(id string) any { return []any{map[string]any{"a": page, "id": id, "z": page}} },
		"message": func(id string) any {
			return []value.Message{{Content: page, Files: []value.File{{Name: page, ID: id}}}}
		},
	} {
		for _, id := range []string{"a" + middle("2") + "c", "c" + middle("2") + "b", "a" + middle("1") + "c"} {
			if patch := checkedDiff(t, holding("a"+middle("1")+"b"), holding(id)); !strings.Contains(string(patch), id) || len(patch) > len(page) {
				t.Errorf("%s: the patch for %s is %q", name, id, patch)
			}
		}
	}
}
