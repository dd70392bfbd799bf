package server

import (
	"bytes"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync"

	vm "github.com/VictoriaMetrics/metrics"

	"github.com/graphrun/graphrun/internal/service/runs"
)

// metrics holds one server's counters. The zero value is ready to use.
type metrics struct {
	once sync.Once
	set  *vm.Set
}

var (
	durationBuckets = []float64{0.005, 0.025, 0.1, 0.5, 1, 2.5, 5, 10, 30, 120} // seconds
	labelEscaper    = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

func label(name, value string) string { return name + `="` + labelEscaper.Replace(value) + `"` }

func (m *metrics) registry() *vm.Set {
	m.once.Do(func() {
		m.set = vm.NewSet()
		vm.ExposeMetadata(true) // the TYPE lines
	})
	return m.set
}

func (m *metrics) counter(name string, labels ...string) *vm.Counter {
	return m.registry().GetOrCreateCounter(name + "{" + strings.Join(labels, ",") + "}")
}

func (m *metrics) countRequest(route string, status int) {
	m.counter("graphrun_http_requests_total", label("route", route), label("status", strconv.Itoa(status))).Inc()
}

func (m *metrics) countRun(o runs.Outcome) {
	flow := label("flow", o.Flow)
	// Every status is listed from the first run on, so that rate() sees the first error as a rise from 0.
	for _, status := range []runs.Status{runs.Success, runs.Error, runs.Interrupted} {
		if ended := m.counter("graphrun_runs_total", flow, label("status", string(status))); status == o.Status {
			ended.Inc()
		}
	}
	m.registry().GetOrCreatePrometheusHistogramExt("graphrun_run_duration_seconds{"+flow+"}", durationBuckets).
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

func (s *server) showMetrics(*http.Request) (any, error) {
	running, waiting := s.queue.Load()
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	var text bytes.Buffer
	s.metrics.registry().WritePrometheus(&text)
	vm.WriteGaugeUint64(&text, "graphrun_runs_running", uint64(running))
	vm.WriteGaugeUint64(&text, "graphrun_runs_waiting", uint64(waiting))
	vm.WriteGaugeUint64(&text, "go_goroutines", uint64(runtime.NumGoroutine()))
	vm.WriteGaugeUint64(&text, "go_memstats_heap_inuse_bytes", heap.HeapInuse)
	return document("text/plain; version=0.0.4; charset=utf-8", text.Bytes()), nil
}
