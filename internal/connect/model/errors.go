package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	kindModel   = "model"
	kindTimeout = "timeout"

	maxQuote = 400 // characters of a server's message in an error
)

// A failure is the error of a call to a model.
type failure struct {
	model   string
	problem string // written by this package
	quote   string // from the server or the network, so it may hold a secret
	hint    string
	tries   int

	kind      string
	status    int
	report    string        // the whole error body, whose codes may say more than its message
	transient bool          // the same request may succeed later
	wait      time.Duration // from Retry-After
	cause     error

	unsent        bool // the run's budget or store kept the request from being made
	unopened      bool // a file of the request could not be read
	answered      bool // the server had begun to reply, so the request is paid for
	tooLong       bool // the reply reached a limit on its length
	ignoredChoice bool // the reply does not obey tool_choice
	fromOllama    bool // the reply is from Ollama's OpenAI endpoint, which may have dropped messages
	adapted       bool // the dialect has been changed to avoid it
}

func failf(format string, args ...any) *failure {
	return &failure{problem: fmt.Sprintf(format, args...)}
}

func (f *failure) Error() string {
	text := f.problem
	if f.model != "" {
		text = "model " + f.model + ": " + text
	}
	if f.tries > 1 {
		text += fmt.Sprintf(" (tried %d times)", f.tries)
	}
	if f.quote != "" {
		text += ": " + f.quote
	}
	if f.hint != "" {
		text = strings.TrimSuffix(text, ".") + "; " + f.hint
	}
	return text
}

// ErrorKind is the kind that a flow sees in run.errors.
func (f *failure) ErrorKind() string { return cmp.Or(f.kind, kindModel) }

func (f *failure) Unwrap() error { return f.cause }

// overflows reports whether the server found the input too long. Servers agree
// on neither a status nor a code for that.
func (f *failure) overflows() bool {
	if f.status == http.StatusTooManyRequests {
		return mentions(f.report, "request too large") // for the tokens that a minute allows, so no wait will help
	}
	return f.status == http.StatusRequestEntityTooLarge || mentions(f.quote+f.report,
		"context length", "context_length", "context window", "context_window", "context size", "prompt is too long",
		"input is too long", "too large to process", "maximum number of tokens", "range of input length",
		"token limit", "maximum input length", "must have less than")
}

// ErrKeyRefused matches the error of a call whose key is wrong, or has no rights
// or credit. Every other call with that key would fail too.
var ErrKeyRefused = errors.New("the model's key was refused")

// Is matches ErrKeyRefused. Gemini answers a wrong key with 400, and OpenRouter a flagged prompt with 403.
func (f *failure) Is(target error) bool {
	if target != ErrKeyRefused {
		return false
	}
	return f.status == http.StatusUnauthorized || f.status == http.StatusPaymentRequired ||
		f.status == http.StatusForbidden && !mentions(f.report, "moderation", "flagged") ||
		f.isOutOfCredit() || mentions(f.report, "api_key_invalid", "api key not valid", "valid api key")
}

// isOutOfCredit tells an empty account, or a quota for the day or month, from a rate limit. Most come as a 429 too.
func (f *failure) isOutOfCredit() bool {
	return mentions(f.report, "insufficient_quota", "credit balance", "credit_balance", "insufficient balance", "exceeded_current_quota",
		"spend_limit", "usage limits", "余额不足", "perday")
}

// isRateLimit reports whether the request was refused only because it came too soon.
func (f *failure) isRateLimit() bool { return f.transient && f.status == http.StatusTooManyRequests }

func asFailureOrNil(err error) *failure {
	if err == nil {
		return nil
	}
	return asFailure(err)
}

func asFailure(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	return &failure{problem: "the call failed", quote: err.Error(), cause: err}
}

// publicError adds the model's name to an error and removes secrets from it.
// Every error passes through it before it leaves the package.
func (c *Client) publicError(err error) error {
	f := asFailure(err)
	f.model, f.quote = c.name, excerpt(c.endpoint.redact(f.quote))
	if f.status == http.StatusUnauthorized {
		f.hint = c.endpoint.keyHint
	}
	return f
}

// excerpt makes one short line of text that is safe for a terminal, and holds no file.
func excerpt(text string) string {
	words := strings.FieldsFunc(withoutBase64(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > maxQuote {
		return string(runes[:maxQuote]) + "…"
	}
	return string(runes)
}

func interrupted(ctx context.Context) *failure {
	f := &failure{problem: "the call was cancelled", cause: errors.Join(ctx.Err(), context.Cause(ctx))}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		f.problem, f.kind = "the call timed out", kindTimeout
	}
	return f
}

func timedOut(timeout time.Duration) *failure {
	return &failure{
		problem: fmt.Sprintf("timed out after waiting %s for the server", timeout),
		hint:    "a slow model needs a longer timeout", kind: kindTimeout,
	}
}

func cutOff() *failure {
	return &failure{problem: "the reply was cut off before its end", transient: true}
}

func unreadable(body []byte) *failure {
	return &failure{problem: "the answer is not in this API's format", quote: string(body), hint: "check the base URL"}
}

func statusFailure(response *http.Response, body []byte) *failure {
	status := response.StatusCode
	f := &failure{
		problem: strings.TrimSpace(fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))),
		quote:   serverMessage(body), report: string(body), status: status, wait: retryAfter(response.Header, body),
	}
	f.transient = slices.Contains([]int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, status) ||
		status >= 500 && status != http.StatusNotImplemented
	if advice := response.Header.Get("X-Should-Retry"); advice != "" {
		f.transient = advice == "true"
	}
	f.transient = f.transient && !f.isOutOfCredit() && !f.overflows()
	switch {
	case status == http.StatusNotFound:
		f.hint = "check the model's name and the base URL, which usually ends in /v1"
	case status/100 == 3:
		f.hint = "a redirect to another server, or one that drops the request, is not followed: set the base URL to the final address"
	}
	return f
}

// reportedFailure is for an error in the body of a response whose status was 200.
func reportedFailure(report json.RawMessage) *failure {
	var detail struct{ Code int }
	_ = json.Unmarshal(report, &detail) // only some servers put a status there
	f := &failure{problem: "the server reported an error", quote: serverMessage(report), report: string(report), status: detail.Code}
	if f.status == 0 && mentions(f.report, "rate_limit") {
		f.status = http.StatusTooManyRequests
	}
	clientError := f.status/100 == 4 && f.status != http.StatusTooManyRequests
	f.transient = !clientError && !f.overflows() && !f.isOutOfCredit() && !mentions(f.report, "invalid_", "authentication", "permission", "_policy")
	return f
}

// serverMessage returns the message in an error body, whose shape differs by server.
func serverMessage(body []byte) string {
	var text string
	if json.Unmarshal(body, &text) == nil {
		return text
	}
	var list []json.RawMessage // Gemini's
	if json.Unmarshal(body, &list) == nil && len(list) == 1 {
		return serverMessage(list[0])
	}
	var report struct {
		Error, Message, Detail json.RawMessage
		Metadata               struct{ Raw string } // OpenRouter's, from the provider behind it
	}
	_ = json.Unmarshal(body, &report) // a body of another shape is quoted whole
	for _, member := range []json.RawMessage{report.Message, report.Error, report.Detail} {
		if present(member) {
			return strings.TrimSpace(serverMessage(member) + " " + report.Metadata.Raw)
		}
	}
	return string(body)
}

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
