package modeltest

import (
	"net/http"
	"sync"
	"time"
)

// Limited returns answer behind a rate limit: a request is refused with 429 if
// n others have passed in the second before it. The refusal names no wait.
func Limited(n int, answer func(Request) Response) func(Request) Response {
	var mu sync.Mutex
	passed := make([]time.Time, n)
	admit := func() bool {
		mu.Lock()
		defer mu.Unlock()
		now := time.Now()
		if now.Sub(passed[0]) < time.Second {
			return false
		}
		passed = append(passed[1:], now)
		return true
	}
	return func(request Request) Response {
		if !admit() {
			return Response{Status: http.StatusTooManyRequests, NoWait: true}
		}
		return answer(request)
	}
}
