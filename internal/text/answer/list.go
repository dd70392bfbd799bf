package answer

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
)

var groupedDigits = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[^0-9.])[1-9][0-9]{0,2}(,[0-9]{3})+($|[^0-9])`)
})

func list(t value.Type, text string) (any, error) {
	elem := *t.Elem
	isNumeric := elem.Kind == value.Int || elem.Kind == value.Number
	if strings.HasPrefix(text, "[") || !isNumeric && elem.Kind != value.String && elem.Kind != value.Bool {
		return t.Parse(text)
	}
	if elem.Date {
		return Dates(text)
	}
	if len(elem.Enum) > 0 {
		if only, err := Parse(elem, text); err == nil && !isNumeric {
			return []any{only}, nil // its name may hold a comma
		}
	}
	parts := split(text)
	if isNumeric && len(parts) == 1 && groupedDigits().MatchString(text) {
		return nil, errors.New("a comma between digits could part two numbers or group one; put a space after each comma, or leave it out")
	}
	items := []any{}
	for _, part := range parts {
		for _, piece := range splitTight(part, isNumeric) {
			if piece = strings.TrimSpace(piece); piece == "" {
				continue
			}
			item, err := Parse(elem, piece)
			if err != nil {
				return nil, fmt.Errorf("item %d: %w", len(items)+1, err)
			}
			items = append(items, item)
		}
	}
	if len(items) == 0 {
		return nil, errors.New("expected items separated by commas, or [] for none")
	}
	return items, nil
}

// split cuts at every separator but an ASCII comma that has no space after it.
func split(text string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(text, ", ", "\n"), func(r rune) bool { return strings.ContainsRune("\n，、;；", r) })
}

// splitTight cuts at the remaining commas, unless they group a number's digits, as in "1,000, 2,000".
func splitTight(part string, isNumeric bool) []string {
	if isNumeric && groupedDigits().MatchString(part) {
		return []string{part}
	}
	return strings.Split(part, ",")
}
