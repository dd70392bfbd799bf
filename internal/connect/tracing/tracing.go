// Package tracing exports runs as OpenTelemetry traces, by the GenAI conventions.
//
// It writes OTLP over HTTP itself. The OpenTelemetry exporters bring in gRPC and
// generated protobuf code, whose start-up every command would pay for, traced or not.
package tracing

import (
	"crypto/rand"

	"github.com/graphrun/graphrun/engine"
)

// A Tracer turns runs into spans, and sends them in the background. It is safe
// for concurrent use. The nil Tracer traces nothing.
type Tracer struct {
	config
	exporter *exporter
}

// FromEnvironment returns the Tracer that the OTEL_* variables ask for, or nil.
// A tracing error never stops a run. It is passed to notify, from any goroutine.
func FromEnvironment(getenv func(string) string, version string, notify func(string)) *Tracer {
	c, err := readConfig(getenv, version)
	if err != nil {
		notify("no traces are sent: " + err.Error())
	}
	if c == nil {
		return nil
	}
	return &Tracer{config: *c, exporter: startExporter(c, notify)}
}

// Watch adds tracing to the options for one call of graph's Runner. message is
// the user's message, if there is one.
func (t *Tracer) Watch(graph *engine.Graph, message string, options engine.Options) engine.Options {
	if t == nil {
		return options
	}
	r := &recorder{Tracer: t, graph: graph, message: message, traceID: t.parent.traceID}
	if r.traceID == nil {
		r.traceID = randomID(traceIDSize)
	}
	if !t.sampled(r.traceID) {
		return options
	}
	next := options.Observe
	options.Observe = func(e engine.Event) {
		if r.observe(e); next != nil {
			next(e)
		}
	}
	return options
}

// Close sends the spans that are left, and gives up after two seconds.
func (t *Tracer) Close() error {
	if t != nil {
		t.exporter.close()
	}
	return nil
}

const traceIDSize, spanIDSize = 16, 8

func randomID(size int) id {
	b := make(id, size)
	_, _ = rand.Read(b) // it never fails
	return b
}
