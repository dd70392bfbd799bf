// Package web holds what the server's protocols share: reading a request,
// paging, errors with a status, and writing JSON or server-sent events.
package web

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/queue"
)

// A Request is an HTTP request, and the service as its sender may use it.
type Request struct {
	*http.Request
	service.Client
	Writer     http.ResponseWriter
	Log        *slog.Logger
	WriteError func(w http.ResponseWriter, status int, text string) // in the form of the request's protocol
}

// An Endpoint returns what is sent as JSON. If it returns nil, it has written
// the response itself, or else the answer is 204.
type Endpoint func(r *Request) (any, error)

// AboutFlow returns an endpoint that describes the flow named by the path's {assistant}.
func AboutFlow(describe func(*catalog.Flow) object) Endpoint {
	return func(r *Request) (any, error) {
		flow, err := r.Flows().Find(r.PathValue("assistant"))
		if err != nil {
			return nil, err
		}
		return describe(flow), nil
	}
}

// CancelIfGone cancels a run whose client has left, if wanted. Call it as the response ends.
func (r *Request) CancelIfGone(wanted bool, run queue.Record) {
	if wanted && r.Context().Err() != nil {
		_ = r.Runs.Cancel(context.WithoutCancel(r.Context()), run.Thread, run.ID) // it may just have ended
	}
}
