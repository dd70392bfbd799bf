package server

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/internal/service/runs"
)

// metrics are counted here and written in Prometheus's text format, which is
// too simple to be worth its client library's start-up time.
type metrics struct {
	mu       sync.Mutex
	requests map[requestKind]int
	flows    map[string]*flowMetrics
}

type requestKind struct {
	route  string
	status int
}

type flowMetrics struct {
	runs                 map[runs.Status]int
	within               [len(bounds)]int // runs that took no longer than each bound
	count                int
	seconds              float64
	calls, input, output int
}

var bounds = [...]float64{0.005, 0.025, 0.1, 0.5, 1, 2.5, 5, 10, 30, 120}

func (m *metrics) countRequest(route string, status int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests == nil {
		m.requests = map[requestKind]int{}
	}
	m.requests[requestKind{route, status}]++
}

func (m *metrics) countRun(o runs.Outcome) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.flows == nil {
		m.flows = map[string]*flowMetrics{}
	}
	f := m.flows[o.Flow]
	if f == nil {
		f = &flowMetrics{runs: map[runs.Status]int{}}
		m.flows[o.Flow] = f
	}
	seconds := o.UpdatedAt.Sub(o.CreatedAt).Seconds()
	f.runs[o.Status]++
	f.count, f.seconds = f.count+1, f.seconds+seconds
	for i, bound := range bounds {
		if seconds <= bound {
			f.within[i]++
		}
	}
	if o.Result != nil {
		usage := o.Result.Usage
		f.calls, f.input, f.output = f.calls+usage.Calls, f.input+usage.InputTokens, f.output+usage.OutputTokens
	}
}

// An exposition is the text of /metrics, written family by family.
type exposition struct {
	bytes.Buffer
	family string
}

func (e *exposition) begin(family, kind, help string) {
	e.family = family
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", family, help, kind)
}

// sample takes labels as names and values in turn.
func (e *exposition) sample(suffix string, v any, labels ...string) {
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, pair[0]+`="`+escaper.Replace(pair[1])+`"`)
	}
	if len(pairs) > 0 {
		suffix += "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintln(e, e.family+suffix, v)
}

func (m *metrics) expose(e *exposition) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e.begin("graphrun_http_requests_total", "counter", "Requests answered.")
	byRoute := func(a, b requestKind) int { return cmp.Or(cmp.Compare(a.route, b.route), a.status-b.status) }
	for _, kind := range slices.SortedFunc(maps.Keys(m.requests), byRoute) {
		e.sample("", m.requests[kind], "route", kind.route, "status", strconv.Itoa(kind.status))
	}
	perFlow := func(family, kind, help string, write func(name string, f *flowMetrics)) {
		e.begin(family, kind, help)
		for _, name := range slices.Sorted(maps.Keys(m.flows)) {
			write(name, m.flows[name])
		}
	}
	perFlow("graphrun_runs_total", "counter", "Runs ended.", func(name string, f *flowMetrics) {
		for _, status := range []runs.Status{runs.Success, runs.Error, runs.Interrupted} {
			e.sample("", f.runs[status], "flow", name, "status", string(status))
		}
	})
	perFlow("graphrun_run_duration_seconds", "histogram", "Time from a run's acceptance to its end.", func(name string, f *flowMetrics) {
		for i, bound := range bounds {
			e.sample("_bucket", f.within[i], "flow", name, "le", fmt.Sprint(bound))
		}
		e.sample("_bucket", f.count, "flow", name, "le", "+Inf")
		e.sample("_sum", f.seconds, "flow", name)
		e.sample("_count", f.count, "flow", name)
	})
	perFlow("graphrun_model_calls_total", "counter", "Calls of models.", func(name string, f *flowMetrics) { e.sample("", f.calls, "flow", name) })
	perFlow("graphrun_tokens_total", "counter", "Tokens of model calls.", func(name string, f *flowMetrics) {
		e.sample("", f.input, "flow", name, "direction", "input")
		e.sample("", f.output, "flow", name, "direction", "output")
	})
}

func (s *server) showMetrics(*http.Request) (any, error) {
	var e exposition
	s.metrics.expose(&e)
	gauge := func(family, help string, v any) {
		e.begin(family, "gauge", help)
		e.sample("", v)
	}
	running, waiting := s.queue.Load()
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	gauge("graphrun_runs_running", "Runs under way.", running)
	gauge("graphrun_runs_waiting", "Runs accepted and not begun.", waiting)
	gauge("go_goroutines", "Goroutines that exist.", runtime.NumGoroutine())
	gauge("go_memstats_heap_inuse_bytes", "Bytes of heap in use.", heap.HeapInuse)
	return document("text/plain; version=0.0.4; charset=utf-8", e.Bytes()), nil
}
