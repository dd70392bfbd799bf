package model

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	firstBackoff  = 500 * time.Millisecond
	maxBackoff    = 8 * time.Second
	maxRetryAfter = time.Minute // a longer Retry-After fails the call instead
)

// retry repeats attempt while its failure is transient.
func (c *Client) retry(ctx context.Context, attempt func() error) error {
	backoff := c.backoff
	for tries := 1; ; tries++ {
		err := attempt()
		if err == nil {
			return nil
		}
		f := asFailure(err)
		f.tries = tries
		if !f.transient || tries > c.retries {
			return f
		}
		// Jitter is added to Retry-After too, so that waiting clients do not all return at once.
		wait := cmp.Or(f.wait, backoff/2)
		wait += rand.N(min(wait, backoff/2) + 1) //nolint:gosec // Jitter needs no secrecy.
		if deadline, ok := ctx.Deadline(); f.wait > maxRetryAfter || ok && time.Until(deadline) < f.wait {
			f.hint = fmt.Sprintf("it asks for a wait of %s", f.wait.Round(time.Second))
			return f
		}
		select {
		case <-ctx.Done():
			stopped := interrupted(ctx)
			stopped.problem, stopped.quote = stopped.problem+" after "+f.problem, f.quote
			return stopped
		case <-time.After(wait):
		}
		backoff = min(2*backoff, maxBackoff)
	}
}

// retryAfter is 0 only if the server names no time.
func retryAfter(header http.Header) time.Duration {
	if wait, ok := parseWait(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return wait
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), time.Millisecond)
	}
	wait, _ := parseWait(header.Get("Retry-After"), time.Second)
	return wait
}

func parseWait(text string, unit time.Duration) (time.Duration, bool) {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 {
		return max(time.Duration(min(n, 1e9)*float64(unit)), time.Millisecond), true // more would overflow
	}
	return 0, false
}
