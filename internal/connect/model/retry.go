package model

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/connect/retryafter"
	"github.com/graphrun/graphrun/internal/timeout"
)

const (
	firstBackoff  = 500 * time.Millisecond
	maxDoublings  = 4
	maxRetryAfter = 2 * time.Minute // a longer wait fails the call instead

	// maxRefusals is how often a call is refused for free. One that is refused this often while others pass never will.
	maxRefusals = 30
)

// retry repeats attempt while its failure is transient. Each attempt is one request, and waits for its turn.
func (c *Client) retry(ctx context.Context, attempt func() error) error {
	tries, refusals := 0, 0
	for {
		f, free := c.try(ctx, attempt)
		switch {
		case f == nil:
			return nil
		case f.adapted:
			continue
		case free && refusals < maxRefusals:
			refusals++
		default:
			tries++
			if err := c.prepareRetry(ctx, f, tries); err != nil {
				return err
			}
		}
	}
}

// try makes one request in its turn. free says that it was refused for its rate while calls are getting through.
func (c *Client) try(ctx context.Context, attempt func() error) (f *failure, free bool) {
	limiter := c.limiter()
	round, f := limiter.await(ctx, c.limits, func() { c.notify(fmt.Sprintf("slowing down to keep within the rate limit of model %s", c.name)) })
	if f != nil {
		return f, false
	}
	answered := false
	defer func() { // also if a stream's reader panics
		if f != nil && f.isRateLimit() && f.wait <= maxRetryAfter {
			free = limiter.endRefused(round, f, c.backoff)
		} else {
			limiter.end(answered)
		}
	}()
	f = asFailureOrNil(attempt())
	answered = f == nil
	return f, false
}

// prepareRetry waits until a request may be repeated, or returns the error that ends the call.
func (c *Client) prepareRetry(ctx context.Context, f *failure, tries int) error {
	if f.tries = tries; !f.transient || tries > c.retries {
		return f
	}
	if f.wait > maxRetryAfter || f.wait > timeout.Left(ctx) {
		f.hint = fmt.Sprintf("it asks for a wait of %s", f.wait.Round(time.Second))
		return f
	}
	if f.isRateLimit() {
		return nil // the limiter holds the request
	}
	backoff := c.backoff << min(tries-1, maxDoublings)
	select {
	case <-ctx.Done():
		stopped := interrupted(ctx)
		stopped.problem, stopped.quote = stopped.problem+" after "+f.problem, f.quote
		return stopped
	case <-time.After(max(f.wait, withJitter(min(cmp.Or(f.wait, backoff), backoff)/2))):
		return nil
	}
}

// withJitter returns between d and twice that, so that clients which failed together do not return together.
func withJitter(d time.Duration) time.Duration { return d + rand.N(d+1) } //nolint:gosec // Jitter needs no secrecy.

// retryAfter returns the wait that a response names, or 0. Gemini names it in the body.
func retryAfter(header http.Header, body []byte) time.Duration {
	if wait := retryafter.In(header); wait > 0 {
		return wait
	}
	for _, path := range [...]string{"error.details.#.retryDelay|0", "0.error.details.#.retryDelay|0"} {
		if wait, err := time.ParseDuration(gjson.GetBytes(body, path).Str); err == nil && wait > 0 {
			return wait
		}
	}
	return 0
}
