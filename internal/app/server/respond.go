package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/service/runs"
)

// patience is how long a client may take to send a request, or to take one write.
const patience = 30 * time.Second

type object = map[string]any

// A response remembers its status, and gives up on a client that does not read.
type response struct {
	http.ResponseWriter
	status int
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *response) WriteHeader(status int) {
	w.status = cmp.Or(w.status, status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(p []byte) (int, error) {
	w.status = cmp.Or(w.status, http.StatusOK)
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(patience))
	return w.ResponseWriter.Write(p)
}

// encode writes v as one line.
func encode(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = encode(w, v) // only a client that has gone can fail it
}

func document(contentType string, content []byte) reply {
	return func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(content)
	}
}

// A problem is an error with the status that reports it.
type problem struct {
	error
	status int
}

func problemf(status int, format string, args ...any) error {
	return problem{fmt.Errorf(format, args...), status}
}

func invalidf(format string, args ...any) error {
	return problemf(http.StatusUnprocessableEntity, format, args...)
}

// statusClientGone is for the log alone, as in nginx.
const statusClientGone = 499

func statusOf(err error) int {
	if p, ok := errors.AsType[problem](err); ok {
		return p.status
	}
	switch {
	case errors.Is(err, store.ErrUnusable), errors.Is(err, runs.ErrStopping):
		return http.StatusServiceUnavailable
	case errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, runs.ErrBusy), errors.Is(err, runs.ErrEnded), errors.Is(err, engine.ErrExists):
		return http.StatusConflict
	case errors.Is(err, runs.ErrFull):
		return http.StatusTooManyRequests
	case errors.Is(err, engine.ErrRefused), errors.Is(err, store.ErrInvalid):
		return http.StatusUnprocessableEntity
	default:
		return http.StatusInternalServerError
	}
}

func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := statusOf(err)
	switch {
	case r.Context().Err() != nil && errors.Is(err, r.Context().Err()):
		status = statusClientGone
	case status == http.StatusTooManyRequests, errors.Is(err, runs.ErrStopping):
		w.Header().Set("Retry-After", "1")
	case status >= http.StatusInternalServerError:
		s.Log.Error("a request failed", "route", r.Pattern, "error", err)
	}
	if strings.HasPrefix(r.URL.Path, "/v1/") {
		writeOpenAIError(w, status, err.Error())
	} else {
		writeJSON(w, status, object{"message": err.Error(), "detail": err.Error()})
	}
}

// orNull makes an empty text JSON's null.
func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// orEmpty makes JSON show an array, never null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

func each[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}
