package exprs

import (
	"fmt"
	"unicode/utf8"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// nonNil turns a nil list or map into an empty one, since expr would take it for null.
func nonNil(v any) any {
	switch list := v.(type) {
	case []any:
		return orEmpty(v, list)
	case []value.Message:
		return orEmpty(v, list)
	case []value.Document:
		return orEmpty(v, list)
	case []value.Memory:
		return orEmpty(v, list)
	case []string:
		return boxed(list)
	case map[string]any:
		if list == nil {
			return map[string]any{}
		}
	}
	return v
}

func orEmpty[T any](v any, list []T) any {
	if list == nil {
		return []T{}
	}
	return v
}

func boxed[T any](list []T) []any {
	result := make([]any, len(list))
	for i, element := range list {
		result[i] = element
	}
	return result
}

// size returns the length of a list or map.
func size(v any) (int, bool) {
	switch v := v.(type) {
	case []any:
		return len(v), true
	case map[string]any:
		return len(v), true
	case []value.Message:
		return len(v), true
	case []value.Document:
		return len(v), true
	case []value.Memory:
		return len(v), true
	default:
		return 0, false
	}
}

// length is len(v), which counts a text's runes.
func length(v any) int {
	if text, isText := v.(string); isText {
		return utf8.RuneCountInString(text)
	}
	if n, ok := size(v); ok {
		return n
	}
	return len(recordNames(v))
}

func elements(list any) []any {
	result, _ := value.Elements(list)
	return result
}

// entries returns a map as it is, and a record as a map.
func entries(v any) map[string]any {
	if m, isMap := v.(map[string]any); isMap {
		return m
	}
	m := map[string]any{}
	for _, name := range recordNames(v) {
		m[name], _ = recordField(v, name)
	}
	return m
}

// mapKey returns v as a key. Keys are text, as in JSON, so m[1] is m["1"].
func mapKey(v any) string {
	if key, isText := v.(string); isText {
		return key
	}
	requireKind(v, kindOrdered|kindBool|kindNull)
	return value.Text(v)
}

// index is from[key] and from.key. A key that a map lacks gives null.
func index(from, key any) any {
	if m, isMap := from.(map[string]any); isMap {
		return nonNil(m[mapKey(key)])
	}
	v, found := lookUp(from, key)
	switch name, isName := key.(string); {
	case found:
	case from == nil:
		fail(fmt.Errorf("cannot read %s of null; write ?. or test for null first", shorten(value.JSON(key), maxMessage)))
	case isName:
		fail(fmt.Errorf("%s has no field %q%s", kindOf(from), name, spell.Hint(name, recordNames(from))))
	case kindOf(from)&(kindList|kindText) != 0:
		fail(fmt.Errorf("index %d is out of range: the length is %d", asInt(key), length(from)))
	default:
		fail(fmt.Errorf("%s has no elements", kindOf(from)))
	}
	return v
}

// lookUp is get(from, key). A negative index counts from the end.
func lookUp(from, key any) (any, bool) {
	if m, isMap := from.(map[string]any); isMap {
		v, found := m[mapKey(key)]
		return nonNil(v), found
	}
	if name, isName := key.(string); isName {
		return recordField(from, name)
	}
	if kindOf(from)&(kindList|kindText) == 0 {
		return nil, false
	}
	i, n := asInt(key), length(from)
	if i < 0 {
		i += n
	}
	if i < 0 || i >= n {
		return nil, false
	}
	switch list := from.(type) {
	case []any:
		return nonNil(list[i]), true
	case []value.Message:
		return list[i], true
	case []value.Document:
		return list[i], true
	case []value.Memory:
		return list[i], true
	default:
		return slice(from, i, i+1), true
	}
}

// slice is v[from:to], with the bounds clamped to the length. Text is counted in
// runes.
func slice(v any, from, to int) any {
	requireKind(v, kindList|kindText)
	n := length(v)
	fit := func(i int) int {
		if i < 0 {
			i += n
		}
		return clamp(i, 0, n)
	}
	to = fit(to)
	from = min(fit(from), to)
	switch v := v.(type) {
	case []value.Message:
		return v[from:to:to]
	case []value.Document:
		return v[from:to:to]
	case []value.Memory:
		return v[from:to:to]
	case []any:
		return v[from:to:to]
	}
	text := as[string](v)
	text = text[runeOffset(text, from):]
	return text[:runeOffset(text, to-from)]
}
