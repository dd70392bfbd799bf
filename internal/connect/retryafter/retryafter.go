// Package retryafter reads how long a server asks its client to wait.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// In returns the wait that a response's headers name, which is at least a millisecond, or 0 if they name none.
func In(header http.Header) time.Duration {
	if wait := parse(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), time.Millisecond)
	}
	return parse(header.Get("Retry-After"), time.Second)
}

func parse(text string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 {
		return max(time.Duration(min(n, 1e9)*float64(unit)), time.Millisecond) // more would overflow
	}
	return 0
}
