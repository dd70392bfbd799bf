package flowtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// asJSON returns v after a round trip through JSON, so that values compare by content
// and not by Go type.
func asJSON(v any) any {
	parsed, _ := value.ParseJSON(value.JSON(v))
	return parsed
}

// member returns what a JSON object holds under key, or nil.
func member(v any, key string) any {
	entries, _ := v.(map[string]any)
	return entries[key]
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// show returns a value for a message, cut if it is very long.
func show(v any) string {
	const maxShown = 600
	text := []rune(value.JSON(v))
	if len(text) > maxShown {
		return fmt.Sprintf("%s… (%d more characters)", string(text[:maxShown]), len(text)-maxShown)
	}
	return string(text)
}

// A difference is the first place at which two values differ.
type difference struct {
	path      string
	want, got string
}

const nothing = "nothing"

// firstDifference compares JSON values. It returns nil if they are equal.
func firstDifference(path string, want, got any) *difference {
	switch want := want.(type) {
	case string:
		if got, ok := got.(string); ok {
			return differText(path, want, got)
		}
	case []any:
		if got, ok := got.([]any); ok {
			return differLists(path, want, got)
		}
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			return differMaps(path, want, got)
		}
	}
	if value.JSON(want) == value.JSON(got) {
		return nil
	}
	return &difference{path, show(want), show(got)}
}

func differLists(path string, want, got []any) *difference {
	for i := range max(len(want), len(got)) {
		at := fmt.Sprintf("%s[%d]", path, i)
		switch {
		case i >= len(want):
			return &difference{at, nothing, show(got[i])}
		case i >= len(got):
			return &difference{at, show(want[i]), nothing}
		}
		if d := firstDifference(at, want[i], got[i]); d != nil {
			return d
		}
	}
	return nil
}

func differMaps(path string, want, got map[string]any) *difference {
	both := maps.Clone(want)
	maps.Copy(both, got)
	for _, name := range sortedKeys(both) {
		if d := firstDifference(path+"."+name, want[name], got[name]); d != nil {
			return d
		}
	}
	return nil
}

// differText shows only the part of long texts where they begin to differ.
func differText(path, wantText, gotText string) *difference {
	if wantText == gotText {
		return nil
	}
	const before, width = 40, 160
	want, got := []rune(wantText), []rune(gotText)
	same := 0
	for same < min(len(want), len(got)) && want[same] == got[same] {
		same++
	}
	from := 0
	if max(len(want), len(got)) > width {
		from = max(same-before, 0)
	}
	excerpt := func(text []rune) string {
		part := string(text[from:min(from+width, len(text))])
		if from > 0 {
			part = "…" + part
		}
		if from+width < len(text) {
			part += "…"
		}
		return show(part)
	}
	return &difference{path, excerpt(want), excerpt(got)}
}

// String returns "" for a nil difference.
func (d *difference) String() string {
	if d == nil {
		return ""
	}
	return fmt.Sprintf("%s differs\nwant: %s\ngot:  %s", d.path, d.want, d.got)
}
