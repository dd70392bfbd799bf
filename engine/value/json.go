package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// JSON returns v as compact JSON with sorted keys and no HTML escapes.
func JSON(v any) string {
	if entries, isMap := v.(map[string]any); isMap && len(entries) == 0 {
		return "{}" // even if it is nil
	}
	data, err := marshal(v)
	if err != nil {
		return fmt.Sprint(v) // only for what is not a value, such as infinity
	}
	return string(data)
}

func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// ParseJSON reads one JSON value, keeping 64-bit integers exact. A longer integer
// is usually an id, so it becomes a string of its digits and is not rounded.
func ParseJSON(text string) (any, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the JSON ends too early")
	} else if err != nil {
		return nil, withWholeCharacter(err, text)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows the JSON value")
	}
	return resolveNumbers(v, 0)
}

// withWholeCharacter corrects encoding/json, which quotes only a character's first byte.
func withWholeCharacter(err error, text string) error {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok || syntax.Offset < 1 || syntax.Offset > int64(len(text)) || text[syntax.Offset-1] < utf8.RuneSelf {
		return err
	}
	whole, _ := utf8.DecodeRuneInString(text[syntax.Offset-1:])
	return errors.New(strings.Replace(err.Error(), strconv.QuoteRune(rune(text[syntax.Offset-1])), strconv.QuoteRune(whole), 1))
}

func resolveNumbers(v any, depth int) (_ any, err error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch v := v.(type) {
	case json.Number:
		if n, err := strconv.Atoi(v.String()); err == nil {
			return n, nil
		}
		f, err := v.Float64()
		if digits := v.String(); !strings.ContainsAny(digits, ".eE") && JSON(f) != digits {
			return digits, nil
		}
		if err != nil {
			return nil, fmt.Errorf("the number %s is too large", v)
		}
		return f, nil
	case []any:
		for i := range v {
			if v[i], err = resolveNumbers(v[i], depth+1); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for key := range v {
			if v[key], err = resolveNumbers(v[key], depth+1); err != nil {
				return nil, err
			}
		}
	}
	return v, nil
}

// Parse reads text as a value of type t: a string as it stands, anything else
// as JSON. For any, text that is not JSON is a string.
func (t Type) Parse(text string) (any, error) {
	if t.Nullable && text == "null" {
		return nil, nil
	}
	if t.Kind == String {
		return t.Coerce(text)
	}
	v, err := ParseJSON(text)
	switch {
	case err == nil:
		return t.Coerce(v)
	case t.Kind == Any:
		return t.Coerce(text)
	case t.Kind == Int || t.Kind == Number || t.Kind == Bool:
		return nil, t.mismatch(text)
	default:
		return nil, fmt.Errorf("expected %s as JSON: %w", t, err)
	}
}
