package langgraph

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service/queue"
)

func TestALongWaitIsKeptAliveAndCanBeRejoined(t *testing.T) {
	for _, c := range []struct {
		takes          time.Duration
		err            error
		status         int
		location, body string
	}{
		{web.Heartbeat / 2, nil, 200, "", `{"n":1}`},
		{web.Heartbeat * 5 / 2, nil, 200, "/threads/t/runs/r/join", "\n\n" + `{"n":1}`},
		{web.Heartbeat / 2, web.Invalidf("no"), 422, "", `{"detail":"no","message":"no"}`},
		{web.Heartbeat * 3 / 2, web.Invalidf("no"), 200, "/threads/t/runs/r/join", "\n" + `{"__error__":{"error":"error","message":"no"}}`},
	} {
		synctest.Test(t, func(t *testing.T) {
			w, ended := httptest.NewRecorder(), time.After(c.takes)
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil)
			r := &web.Request{Request: request, Writer: w, WriteError: web.WriteError}
			err := sendFinalValues(r, queue.Record{Thread: "t", ID: "r"}, func(ctx context.Context) (queue.Outcome, error) {
				select {
				case <-ended:
					return queue.Outcome{Result: &engine.Result{State: object{"n": 1}}}, c.err
				case <-ctx.Done():
					return queue.Outcome{}, ctx.Err()
				}
			})
			if err != nil {
				r.Fail(err)
			}
			if location := w.Header().Get("Location"); w.Code != c.status || location != c.location || w.Body.String() != c.body+"\n" {
				t.Errorf("after %v with the error %v: got %d, Location %q and %q", c.takes, c.err, w.Code, location, w.Body)
			}
		})
	}
}
