// Package duration reads lengths of time as flows and flags write them.
package duration

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Parse reads what time.ParseDuration does, and days too: 90d, 1d12h.
func Parse(text string) (time.Duration, error) {
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		days, rest = "0", text
	} else if rest == "" {
		rest = "0"
	}
	n, daysErr := strconv.ParseFloat(days, 64)
	d, restErr := time.ParseDuration(rest)
	if daysErr != nil || restErr != nil || math.IsNaN(n) || n < 0 || d < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 500ms, 30s, 2h or 90d", text)
	}
	if n*float64(day)+float64(d) >= math.MaxInt64 {
		return 0, fmt.Errorf("%q is longer than 290 years", text)
	}
	return time.Duration(n*float64(day)) + d, nil
}
