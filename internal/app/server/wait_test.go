package server

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/service/runs"
)

func TestALongWaitIsKeptAliveAndCanBeRejoined(t *testing.T) {
	for _, c := range []struct {
		takes          time.Duration
		err            error
		status         int
		location, body string
	}{
		{heartbeat / 2, nil, 200, "", `{"n":1}`},
		{heartbeat * 5 / 2, nil, 200, "/threads/t/runs/r/join", "\n\n" + `{"n":1}`},
		{heartbeat / 2, invalidf("no"), 422, "", `{"detail":"no","message":"no"}`},
		{heartbeat * 3 / 2, invalidf("no"), 200, "/threads/t/runs/r/join", "\n" + `{"__error__":{"error":"error","message":"no"}}`},
	} {
		synctest.Test(t, func(t *testing.T) {
			w, ended := httptest.NewRecorder(), time.After(c.takes)
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil)
			new(server).sendFinalValues(w, request, runs.Record{Thread: "t", ID: "r"}, func(ctx context.Context) (runs.Outcome, error) {
				select {
				case <-ended:
					return runs.Outcome{Result: &engine.Result{State: object{"n": 1}}}, c.err
				case <-ctx.Done():
					return runs.Outcome{}, ctx.Err()
				}
			})
			if location := w.Header().Get("Location"); w.Code != c.status || location != c.location || w.Body.String() != c.body+"\n" {
				t.Errorf("after %v with the error %v: got %d, Location %q and %q", c.takes, c.err, w.Code, location, w.Body)
			}
		})
	}
}
