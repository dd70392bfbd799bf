package value

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// maxDepth bounds nesting, so that no value can exhaust the stack.
const maxDepth = 200

// exactFloats is the size up to which a float64 holds every integer.
const exactFloats = 1 << 53

// Coerce checks v against t and returns it in canonical form: a whole float
// becomes an int, an object gains its missing fields, a map becomes a message.
// No fraction is cut off, and no number is turned into text.
func (t Type) Coerce(v any) (any, error) {
	if t.isUnsetDate(v) {
		return v, nil
	}
	return t.coerce(v, 0)
}

func (f Field) coerce(v any, depth int) (any, error) {
	if !f.Required && f.Type.isUnsetDate(v) {
		return v, nil
	}
	return f.Type.coerce(v, depth)
}

// isUnsetDate reports whether v is what a date that cannot be null starts as.
func (t Type) isUnsetDate(v any) bool { return t.Date && !t.Nullable && v == "" }

func (t Type) coerce(v any, depth int) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if v == nil {
		if t.Nullable || t.Kind == Any {
			return nil, nil
		}
		return nil, t.mismatch(v)
	}
	switch t.Kind {
	case List:
		return coerceList(t, v, func(e any) (any, error) { return t.Elem.coerce(e, depth+1) })
	case Map, Object:
		return t.coerceMap(v, depth)
	case Messages:
		return coerceList(t, v, ToMessage)
	case Documents:
		return coerceList(t, v, toDocument)
	case Memories:
		return coerceList(t, v, toMemory)
	case Any:
		return coerceAny(v, depth)
	default:
		return t.coerceScalar(v)
	}
}

func (t Type) coerceScalar(v any) (any, error) {
	if instant, isTime := v.(time.Time); isTime && t.Date {
		v = instant.Format(time.DateOnly)
	}
	scalar, err := toScalar(v)
	if text, isText := scalar.(string); isText && t.Date && err == nil {
		scalar, err = parseDate(text)
	}
	if err != nil {
		return nil, err
	}
	fits := false
	switch s := scalar.(type) {
	case string:
		fits = t.Kind == String
	case bool:
		fits = t.Kind == Bool
	case int:
		fits = t.Kind == Int || t.Kind == Number
		if t.Kind == Number {
			scalar = float64(s)
		}
	case float64:
		fits = t.Kind == Number
		if t.Kind == Int && s == math.Trunc(s) && math.Abs(s) <= exactFloats {
			scalar, fits = int(s), true
		}
	}
	if !fits {
		return nil, t.mismatch(v)
	}
	if len(t.Enum) > 0 && !slices.Contains(t.Enum, scalar) {
		return nil, fmt.Errorf("%s is not one of %s", JSON(scalar), JSON(t.Enum))
	}
	return scalar, nil
}

// toScalar returns v as a canonical scalar, or nil if it is none.
func toScalar(v any) (any, error) {
	switch s := v.(type) {
	case bool, int:
		return v, nil
	case string:
		return v, checkText(s)
	case float64:
		return v, checkFinite(s)
	case time.Time:
		return s.Format(time.RFC3339Nano), nil
	case time.Duration:
		return s.String(), nil
	}
	switch r := reflect.ValueOf(v); {
	case r.CanInt():
		return int(r.Int()), nil
	case r.CanUint() && r.Uint() <= math.MaxInt64:
		return int(r.Uint()), nil
	case r.CanFloat():
		return toScalar(r.Float())
	}
	return nil, nil
}

func checkFinite(f float64) error {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return fmt.Errorf("%v is not a finite number", f)
	}
	return nil
}

func checkText(s string) error {
	if !utf8.ValidString(s) {
		return errInvalidText
	}
	return nil
}

func coerceList[T any](t Type, v any, convert func(any) (T, error)) (any, error) {
	elements, ok := Elements(v)
	if !ok {
		return nil, t.mismatch(v)
	}
	list := make([]T, len(elements))
	for i, element := range elements {
		var err error
		if list[i], err = convert(element); err != nil {
			return nil, within(fmt.Sprintf("[%d]", i), err)
		}
	}
	return list, nil
}

func (t Type) coerceMap(v any, depth int) (any, error) {
	entries, ok := toEntries(v)
	if !ok {
		return nil, t.mismatch(v)
	}
	switch v.(type) {
	case Message, Document:
		maps.DeleteFunc(entries, func(key string, _ any) bool {
			_, declared := t.Field(key)
			return t.Kind == Object && !declared && IsOccasional(key)
		})
	}
	result := make(map[string]any, len(entries))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		entry, err := t.entry(key)
		if err != nil {
			return nil, err
		}
		if result[key], err = entry.coerce(entries[key], depth+1); err != nil {
			return nil, within("."+key, err)
		}
	}
	for _, f := range t.Fields {
		if _, given := result[f.Name]; given {
			continue
		}
		if f.Required {
			return nil, fmt.Errorf("the required field %q is missing", f.Name)
		}
		result[f.Name] = f.Start()
	}
	return result, nil
}

func (t Type) entry(key string) (Field, error) {
	if t.Kind == Map {
		return Field{Type: *t.Elem, Required: true}, checkText(key)
	}
	if f, ok := t.Field(key); ok {
		return f, nil
	}
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return Field{}, fmt.Errorf("unknown field %q; the fields are %s", key, strings.Join(names, ", "))
}

func coerceAny(v any, depth int) (any, error) {
	if scalar, err := toScalar(v); scalar != nil || err != nil {
		return scalar, err
	}
	if reflect.TypeOf(v).Kind() == reflect.Slice {
		return ListOf(Type{}).coerce(v, depth)
	}
	if entries, ok := toEntries(v); ok {
		return MapOf(Type{}).coerce(entries, depth)
	}
	return nil, fmt.Errorf("a Go %T is not a JSON value", v)
}

// Elements returns the elements of any kind of list.
func Elements(v any) ([]any, bool) {
	if list, ok := v.([]any); ok {
		return list, true
	}
	r := reflect.ValueOf(v)
	if r.Kind() != reflect.Slice {
		return nil, false
	}
	list := make([]any, r.Len())
	for i := range list {
		list[i] = r.Index(i).Interface()
	}
	return list, true
}

// toEntries returns the entries of any kind of map, or the fields of a record.
func toEntries(v any) (map[string]any, bool) {
	switch v := v.(type) {
	case map[string]any:
		return v, true
	case File:
		return v.object(), true
	case Message, ToolCall, Document, Memory:
		parsed, err := ParseJSON(JSON(v))
		entries, ok := parsed.(map[string]any)
		return entries, ok && err == nil
	}
	r := reflect.ValueOf(v)
	if r.Kind() != reflect.Map {
		return nil, false
	}
	entries := make(map[string]any, r.Len())
	for key, entry := range r.Seq2() {
		entries[Text(key.Interface())] = entry.Interface()
	}
	return entries, true
}

var (
	errTooDeep     = fmt.Errorf("the value is nested more than %d levels deep", maxDepth)
	errInvalidText = errors.New("the text is not valid UTF-8")
)

// A pathError says where inside a value the error is.
type pathError struct {
	path  string
	cause error
}

func (e *pathError) Error() string {
	return fmt.Sprintf("at %s: %v", strings.TrimPrefix(e.path, "."), e.cause)
}

func within(step string, err error) error {
	if errors.Is(err, errTooDeep) {
		return err
	}
	if inner, ok := errors.AsType[*pathError](err); ok {
		return &pathError{step + inner.path, inner.cause}
	}
	return &pathError{step, err}
}

func (t Type) mismatch(v any) error {
	return fmt.Errorf("expected %s, got %s", t, describe(v))
}

func describe(v any) string {
	const maxShown = 60
	if v == nil {
		return "null"
	}
	shown := JSON(v)
	if runes := []rune(shown); len(runes) > maxShown {
		shown = string(runes[:maxShown]) + "…"
	}
	if _, isText := v.(string); isText {
		return "the text " + shown
	}
	return shown
}
