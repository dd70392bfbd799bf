package server

import (
	"bytes"
	"context"
	_ "embed"
	"log/slog"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	vm "github.com/VictoriaMetrics/metrics"
	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service/queue"
)

//go:embed openapi.yaml
var description []byte

var parsedDescription = sync.OnceValues(func() (parsed object, err error) {
	err = yaml.Unmarshal(description, &parsed)
	return parsed, err
})

func (s *server) openAPI(*web.Request) (any, error) { return parsedDescription() }

func (s *server) info(*web.Request) (any, error) {
	return object{
		"name": "graphrun", "version": s.Version, "trace": s.Trace, "watch": s.Watch,
		"flags": object{"assistants": true, "crons": false, "langsmith": false},
	}, nil
}

func (s *server) health(*web.Request) (any, error) { return object{"ok": true}, nil }

// readiness needs no key, so only the log says what is wrong with the database.
func (s *server) readiness(r *web.Request) (any, error) {
	if s.queue.Stopping() {
		return nil, queue.ErrStopping
	}
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	if err := s.Service.Operator().Ping(ctx); err != nil {
		s.Log.Error("the database does not answer", "error", err)
		return nil, store.ErrUnusable
	}
	return s.health(r)
}

// requestEnded logs neither query nor body, which hold users' text.
func (s *server) requestEnded(r *http.Request, status int, took time.Duration) {
	s.metrics.countRequest(r.Pattern, status)
	level := slog.LevelDebug
	if status >= http.StatusBadRequest {
		level = slog.LevelInfo
	}
	s.Log.LogAttrs(r.Context(), level, "request",
		slog.String("method", r.Method), slog.String("path", r.URL.Path), slog.Int("status", status), milliseconds(took))
}

func (s *server) runEnded(o queue.Outcome) {
	s.metrics.countRun(o)
	level := slog.LevelInfo
	attributes := []slog.Attr{
		slog.String("flow", o.Flow), slog.String("thread", o.Thread), slog.String("run", o.ID),
		slog.String("status", string(o.Status)), milliseconds(o.UpdatedAt.Sub(o.CreatedAt)),
	}
	if o.Failure != nil {
		level, attributes = slog.LevelWarn, append(attributes, slog.String("error", o.Failure.Message))
	}
	if o.Result != nil && len(o.Result.Unanswered) > 0 {
		level, attributes = slog.LevelWarn, append(attributes, slog.String("unanswered_calls", strings.Join(o.Result.Unanswered, ",")))
	}
	s.Log.LogAttrs(context.Background(), level, "run", attributes...)
}

func milliseconds(d time.Duration) slog.Attr {
	return slog.Float64("ms", float64(d.Microseconds())/1000)
}

// metrics holds one server's counters.
type metrics struct{ set *vm.Set }

var (
	durationBuckets = []float64{0.005, 0.025, 0.1, 0.5, 1, 2.5, 5, 10, 30, 120} // seconds
	labelEscaper    = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

func label(name, value string) string { return name + `="` + labelEscaper.Replace(value) + `"` }

func newMetrics() metrics {
	vm.ExposeMetadata(true) // the TYPE lines
	return metrics{vm.NewSet()}
}

func (m metrics) counter(name string, labels ...string) *vm.Counter {
	return m.set.GetOrCreateCounter(name + "{" + strings.Join(labels, ",") + "}")
}

func (m metrics) countRequest(route string, status int) {
	m.counter("graphrun_http_requests_total", label("route", route), label("status", strconv.Itoa(status))).Inc()
}

func (m metrics) countRun(o queue.Outcome) {
	flow := label("flow", o.Flow)
	// Every status is listed from the first run on, so that rate() sees the first error as a rise from 0.
	for _, status := range []queue.Status{queue.Success, queue.Error, queue.Interrupted} {
		if ended := m.counter("graphrun_runs_total", flow, label("status", string(status))); status == o.Status {
			ended.Inc()
		}
	}
	m.set.GetOrCreatePrometheusHistogramExt("graphrun_run_duration_seconds{"+flow+"}", durationBuckets).
		Update(max(0, o.UpdatedAt.Sub(o.CreatedAt).Seconds()))
	calls := m.counter("graphrun_model_calls_total", flow)
	input := m.counter("graphrun_tokens_total", flow, label("direction", "input"))
	output := m.counter("graphrun_tokens_total", flow, label("direction", "output"))
	cached := m.counter("graphrun_cached_tokens_total", flow)
	cost := m.set.GetOrCreateFloatCounter("graphrun_cost_total{" + flow + "}")
	if o.Result != nil {
		cached.Add(o.Result.Usage.CachedTokens)
		cost.Add(o.Result.Usage.Cost)
		calls.Add(o.Result.Usage.Calls)
		input.Add(o.Result.Usage.InputTokens)
		output.Add(o.Result.Usage.OutputTokens)
	}
}

func (s *server) showMetrics(r *web.Request) (any, error) {
	running, waiting := s.queue.Load()
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	var text bytes.Buffer
	s.metrics.set.WritePrometheus(&text)
	vm.WriteGaugeUint64(&text, "graphrun_runs_running", uint64(running))
	vm.WriteGaugeUint64(&text, "graphrun_runs_waiting", uint64(waiting))
	vm.WriteGaugeUint64(&text, "go_goroutines", uint64(runtime.NumGoroutine()))
	vm.WriteGaugeUint64(&text, "go_memstats_heap_inuse_bytes", heap.HeapInuse)
	r.WriteDocument("text/plain; version=0.0.4; charset=utf-8", text.Bytes())
	return nil, nil
}
