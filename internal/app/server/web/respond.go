package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/service/queue"
)

type object = map[string]any

// Encode writes v as one line.
func Encode(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// WriteJSON answers with v.
func WriteJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = Encode(w, v) // only a client that has gone can fail it
}

// WriteDocument answers with what is not JSON.
func (r *Request) WriteDocument(contentType string, content []byte) {
	r.Writer.Header().Set("Content-Type", contentType)
	_, _ = r.Writer.Write(content) // only a client that has gone can fail it
}

// A statusError is an error with the status that reports it.
type statusError struct {
	error
	status int
}

// Errorf returns an error that is answered with status.
func Errorf(status int, format string, args ...any) error {
	return statusError{fmt.Errorf(format, args...), status}
}

// Invalidf returns an error for a request that was understood but cannot be served.
func Invalidf(format string, args ...any) error {
	return Errorf(http.StatusUnprocessableEntity, format, args...)
}

// statusClientGone is for the log alone, as in nginx.
const statusClientGone = 499

// StatusOf returns the HTTP status that reports err.
func StatusOf(err error) int {
	if p, ok := errors.AsType[statusError](err); ok {
		return p.status
	}
	switch {
	case errors.Is(err, store.ErrUnusable), errors.Is(err, queue.ErrStopping):
		return http.StatusServiceUnavailable
	case errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, engine.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, engine.ErrOperatorsTurn), errors.Is(err, queue.ErrBusy), errors.Is(err, queue.ErrEnded), errors.Is(err, engine.ErrExists), errors.Is(err, engine.ErrStale), errors.Is(err, engine.ErrNotOwner):
		return http.StatusConflict
	case errors.Is(err, queue.ErrFull):
		return http.StatusTooManyRequests
	case errors.Is(err, engine.ErrRefused), errors.Is(err, store.ErrInvalid):
		return http.StatusUnprocessableEntity
	default:
		return http.StatusInternalServerError
	}
}

// Fail answers with an error.
func (r *Request) Fail(err error) {
	status := StatusOf(err)
	switch {
	case r.Context().Err() != nil && errors.Is(err, r.Context().Err()):
		status = statusClientGone
	case status == http.StatusTooManyRequests, errors.Is(err, queue.ErrStopping):
		limit, _ := errors.AsType[queue.LimitError](err)
		r.Writer.Header().Set("Retry-After", strconv.Itoa(max(int(math.Ceil(limit.Wait.Seconds())), 1)))
	case status >= http.StatusInternalServerError:
		r.Log.Error("a request failed", "route", r.Pattern, "error", err)
	}
	r.WriteError(r.Writer, status, r.TextOf(err))
}

// TextOf keeps the server's own faults from end users, since they may name its files and its database.
func (r *Request) TextOf(err error) string {
	if r.EndUser() != "" && StatusOf(err) >= http.StatusInternalServerError && !errors.Is(err, queue.ErrStopping) {
		return "the server failed; its log says why"
	}
	return err.Error()
}

// WriteError answers with an error in the form that LangGraph clients read.
func WriteError(w http.ResponseWriter, status int, text string) {
	WriteJSON(w, status, object{"message": text, "detail": text})
}

// OrNull makes an empty text JSON's null.
func OrNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// OrEmpty makes JSON show an array, never null.
func OrEmpty[T any](list []T) []T { return append([]T{}, list...) }
