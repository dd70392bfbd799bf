// Package tool makes the calls that a flow's tools stand for: HTTP requests,
// commands and MCP servers. Whatever a model supplies stays data on its way
// out, and what comes back is bounded and cleared of secrets.
package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// A Guard stands between a tool and the run.
type Guard struct {
	Timeout   time.Duration
	MaxOutput int // bytes
	Secrets   *Secrets
}

// Work is one call. It need not read more than keep+1 bytes of any output.
type Work func(ctx context.Context, keep int) (any, error)

// A failure is all that leaves a Guard of an error, so that no cause with a
// secret in it can be unwrapped.
type failure struct{ kind, message string }

func (f failure) Error() string     { return f.message }
func (f failure) ErrorKind() string { return f.kind }

// An outputError is a fault that the tool explained in its own words.
type outputError struct{ problem, output string }

func (e outputError) Error() string { return e.problem }

// An uncertainError is a call that was sent, and whose outcome is not known.
type uncertainError struct{ error }

func (e uncertainError) Unwrap() error { return e.error }

// Run does the work within the timeout, and returns a result or an error that
// is safe to store and to show.
func (g Guard) Run(ctx context.Context, work Work) (any, error) {
	limited, cancel := context.WithTimeout(ctx, g.Timeout)
	defer cancel()
	result, err := work(limited, g.keep())
	warning := ""
	if _, uncertain := errors.AsType[uncertainError](err); uncertain {
		warning = "; the call may have taken effect"
	}
	switch {
	case err == nil:
		return g.Result(result), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case limited.Err() != nil:
		return nil, failure{"timeout", fmt.Sprintf("timed out after %v%s", g.Timeout, warning)}
	default:
		return nil, failure{"tool", g.explain(err) + warning}
	}
}

// keep exceeds MaxOutput by enough to recognise a secret that straddles it.
func (g Guard) keep() int { return g.MaxOutput + g.Secrets.longest }

// clean hides secrets, and drops the end of a text whose reading stopped early,
// since that may be the start of one.
func (g Guard) clean(text string) (cleaned string, cut bool) {
	cut = len(text) > g.keep()
	if text = g.Secrets.Hide(text); cut {
		text = text[:max(len(text)-g.Secrets.longest, 0)]
	}
	return text, cut
}

// Result returns v within MaxOutput and without secrets: as text, if that changed it.
func (g Guard) Result(v any) any {
	written := value.Text(v)
	text, cut := g.clean(written)
	if cut || len(text) > g.MaxOutput {
		return fmt.Sprintf("%s\n[cut: the output is longer than %d bytes]", strings.ToValidUTF8(text[:min(len(text), g.MaxOutput)], ""), g.MaxOutput)
	}
	if _, isText := v.(string); isText || text != written {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return v
}

// explain keeps both ends of a long complaint, since a stack trace ends with its cause.
func (g Guard) explain(err error) string {
	const end = 1000
	message := g.Secrets.Hide(err.Error())
	if explained, ok := errors.AsType[outputError](err); ok {
		if output, _ := g.clean(explained.output); strings.TrimSpace(output) != "" {
			message += ": " + strings.TrimSpace(output)
		}
	}
	if len(message) > 2*end {
		message = message[:end] + " … " + message[len(message)-end:]
	}
	return strings.ToValidUTF8(message, "")
}
