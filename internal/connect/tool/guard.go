// Package tool runs a flow's tools: HTTP requests, commands and calls to MCP
// servers. Arguments from a model are escaped, so that they cannot change what is
// called. Results are limited in size, and secrets are removed from them.
package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// A Guard limits a tool call's time and output, and redacts its result or error.
type Guard struct {
	Timeout   time.Duration
	MaxOutput int // bytes
	Secrets   *Secrets
}

// Work is one call. It need not read more than keep+1 bytes of any output.
type Work func(ctx context.Context, keep int) (any, error)

// A failure is the error that a Guard returns. It wraps nothing, since the cause
// may hold a secret.
type failure struct{ kind, message string }

func (f failure) Error() string     { return f.message }
func (f failure) ErrorKind() string { return f.kind }

// An outputError is a failed call, with the output in which the tool says why.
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
	switch output, hasFiles := result.(Output); {
	case err == nil && hasFiles:
		return g.output(output), nil
	case err == nil:
		return g.Result(result), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case limited.Err() != nil:
		return nil, failure{"timeout", fmt.Sprintf("timed out after %v%s", g.Timeout, warning)}
	default:
		return nil, failure{"tool", g.errorMessage(err) + warning}
	}
}

// keep is how many bytes to read: more than MaxOutput, so that a secret that
// crosses that limit is still recognised.
func (g Guard) keep() int { return g.MaxOutput + g.Secrets.longest }

// redact hides secrets. If reading stopped early it also drops the end of the
// text, which may be the first part of a secret.
func (g Guard) redact(text string) (result string, cut bool) {
	cut = len(text) > g.keep()
	if text = g.Secrets.Hide(text); cut {
		text = text[:max(len(text)-g.Secrets.longest, 0)]
	}
	return text, cut
}

// Result cuts v to MaxOutput and hides its secrets. If either changes it, it becomes text.
func (g Guard) Result(v any) any {
	written := value.Text(v)
	text, cut := g.redact(written)
	if cut || len(text) > g.MaxOutput {
		return fmt.Sprintf("%s\n[cut: the output is longer than %d bytes]", strings.ToValidUTF8(text[:min(len(text), g.MaxOutput)], ""), g.MaxOutput)
	}
	if _, isText := v.(string); isText || text != written {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return v
}

// errorMessage keeps both ends of a long message, since a stack trace ends with its cause.
func (g Guard) errorMessage(err error) string {
	const end = 1000
	message := g.Secrets.Hide(err.Error())
	if withOutput, ok := errors.AsType[outputError](err); ok {
		if output, _ := g.redact(withOutput.output); strings.TrimSpace(output) != "" {
			message += ": " + strings.TrimSpace(output)
		}
	}
	if len(message) > 2*end {
		message = message[:end] + " … " + message[len(message)-end:]
	}
	return strings.ToValidUTF8(message, "")
}
