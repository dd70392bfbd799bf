// Package answer reads what a person typed, in English or Chinese, as a value
// of the type that was asked for. What is unclear is an error, never a guess.
package answer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/graphrun/graphrun/engine/value"
)

// Parse reads text as a value of type t. Its error says what was expected, in
// words that can be shown to the person.
func Parse(t value.Type, text string) (any, error) {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" {
		return nil, errors.New("the answer is empty")
	}
	if t.Nullable && trimmed == "null" && !slices.Contains(t.Enum, any(trimmed)) {
		return nil, nil
	}
	if t.Date {
		return t.Coerce(trimmed)
	}
	if t.Kind == value.String && len(t.Enum) == 0 {
		return t.Coerce(text)
	}
	v, err := read(t, trimmed)
	if err != nil {
		return nil, err
	}
	return t.Coerce(v)
}

func read(t value.Type, text string) (any, error) {
	switch t.Kind {
	case value.String:
		return choice(t.Enum, text)
	case value.Bool:
		return yesOrNo(text)
	case value.Int, value.Number:
		return number(t.Kind, text)
	case value.List:
		return list(t, text)
	case value.Any:
		if mayGroupThousands(value.Number, text) {
			return text, nil
		}
		return t.Parse(text)
	default:
		return t.Parse(text)
	}
}

// choice finds the value meant, loosening the comparison only while that finds none.
func choice(options []any, text string) (any, error) {
	for _, simplify := range []func(string) string{strings.TrimSpace, fold, withoutEnding, bare} {
		typed := simplify(text)
		matches := slices.DeleteFunc(slices.Clone(options), func(option any) bool { return simplify(value.Text(option)) != typed })
		if len(matches) == 1 && typed != "" {
			return matches[0], nil
		}
	}
	names := make([]string, len(options))
	for i, option := range options {
		names[i] = value.Text(option)
	}
	return nil, fmt.Errorf("expected one of: %s", strings.Join(names, ", "))
}

// fold removes the differences of case, width and spacing.
func fold(s string) string {
	return strings.ToLower(strings.Join(strings.Fields(width.Fold.String(s)), " "))
}

func withoutEnding(s string) string { return strings.TrimRight(fold(s), " .,;!~。、…") }

// bare also removes quotes and a question mark, and reads "in_stock" as "in stock".
func bare(s string) string {
	s = strings.Trim(fold(s), " .,;!?~。、…\"'“”‘’「」")
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r == '_' || unicode.IsSpace(r) }), " ")
}

// Edit reads "edit: {JSON}", with which a person approves a call and changes some of its arguments.
func Edit(text string) (changes map[string]any, isEdit bool, err error) {
	word, rest := strings.TrimSpace(text), ""
	if at := strings.IndexAny(word, ":：{"); at >= 0 {
		word, rest = word[:at], strings.TrimLeft(word[at:], ":：")
	}
	if fold(word) != "edit" {
		return nil, false, nil
	}
	parsed, err := value.ParseJSON(rest)
	if changes, _ = parsed.(map[string]any); changes == nil {
		return nil, true, fmt.Errorf(`%w; give the arguments to change, as in edit: {"amount": 50}`, cmp.Or(err, errors.New("expected a JSON object")))
	}
	return changes, true, nil
}
