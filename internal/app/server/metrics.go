package server

import (
	"bytes"
	"runtime"
	"strconv"
	"strings"

	vm "github.com/VictoriaMetrics/metrics"

	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service/queue"
)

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
	if o.Result != nil {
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
