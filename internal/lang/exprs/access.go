package exprs

import (
	"reflect"
	"unicode/utf8"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// nonNil turns a nil list or map into an empty one, since expr would take it for null.
func nonNil(v any) any {
	switch list := v.(type) {
	case []any, []value.Message, []value.Document, []value.Memory:
		if list := reflect.ValueOf(v); list.IsNil() {
			return reflect.MakeSlice(list.Type(), 0, 0).Interface()
		}
	case []string:
		return boxed(list)
	case map[string]any:
		if list == nil {
			return map[string]any{}
		}
	}
	return v
}

// collect returns convert's result for each element of list.
func collect[T, R any](list []T, convert func(T) R) []R {
	result := make([]R, len(list))
	for i, element := range list {
		result[i] = convert(element)
	}
	return result
}

func boxed[T any](list []T) []any { return collect(list, func(element T) any { return element }) }

// length is len(v), which counts a text's runes.
func length(v any) int {
	switch kindOf(v) {
	case kindText:
		return utf8.RuneCountInString(as[string](v))
	case kindList, kindMap:
		return reflect.ValueOf(v).Len()
	default:
		return len(fieldsOf(v))
	}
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
	for _, field := range fieldsOf(v) {
		m[field.name] = field.read(v)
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
		failf("cannot read %s of null; write ?. or test for null first", shorten(value.JSON(key), maxMessage))
	case isName:
		names := collect(fieldsOf(from), func(field recordField) string { return field.name })
		failf("%s has no field %q%s", kindOf(from), name, spell.Hint(name, names))
	case hasKind(from, kindList|kindText):
		failf("index %d is out of range: the length is %d", asInt(key), length(from))
	default:
		failf("%s has no elements", kindOf(from))
	}
	return v
}

// get is like index, but gives null for whatever is missing.
func get(from, key any) any {
	v, _ := lookUp(from, key)
	return v
}

// lookUp returns an element or a field, and whether there is one. A negative index
// counts from the end.
func lookUp(from, key any) (any, bool) {
	if m, isMap := from.(map[string]any); isMap {
		v, found := m[mapKey(key)]
		return nonNil(v), found
	}
	if name, isName := key.(string); isName {
		for _, field := range fieldsOf(from) {
			if field.name == name {
				return field.read(from), true
			}
		}
		return nil, false
	}
	if !hasKind(from, kindList|kindText) {
		return nil, false
	}
	i, n := asInt(key), length(from)
	if i < 0 {
		i += n
	}
	switch {
	case i < 0 || i >= n:
		return nil, false
	case kindOf(from) == kindText:
		return slice(from, i, i+1), true
	default:
		return nonNil(reflect.ValueOf(from).Index(i).Interface()), true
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
		return max(0, min(i, n))
	}
	to = fit(to)
	from = min(fit(from), to)
	text, isText := v.(string)
	if !isText {
		return reflect.ValueOf(v).Slice3(from, to, to).Interface()
	}
	text = text[runeOffset(text, from):]
	return text[:runeOffset(text, to-from)]
}
