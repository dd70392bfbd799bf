package answer

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
)

// betweenDates matches what may part two dates. A comma or a hyphen may also stand inside one.
var betweenDates = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(to|until|till|through|and)\b|[到至和~～–—、，;；,\n-]|$`)
})

// Dates reads text that is nothing but a list or a range of dates, each with its year.
func Dates(text string) ([]any, error) {
	const longest = 80 // of one date, with what stands around it
	text = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "from"), "从")
	days, start := []any{}, 0
	var err error
	for _, gap := range betweenDates().FindAllStringIndex(text, -1) {
		part := strings.TrimSpace(text[start:gap[0]])
		if part == "" {
			start = gap[1]
			continue
		}
		var day any
		if day, err = (value.Type{Kind: value.String, Date: true}).Coerce(part); err == nil {
			days, start = append(days, day), gap[1]
		} else if len(part) > longest {
			break
		}
	}
	if err == nil && len(days) == 0 {
		err = errors.New("expected dates such as 2027-05-03")
	}
	return days, err
}
