package tracing

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// newExporter returns one that is not running, and counts what its collector is asked and its user told.
func newExporter(t *testing.T, answer http.HandlerFunc) (e *exporter, requests chan struct{}, notices *[]string) {
	requests, notices = make(chan struct{}, 100), new([]string)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- struct{}{}
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	notify := func(text string) { *notices = append(*notices, text) }
	return &exporter{config: &config{endpoint: server.URL, timeout: time.Minute}, notify: notify}, requests, notices
}

func TestAPartialSuccessIsReportedAndNotSentAgain(t *testing.T) {
	for isJSON, encode := range map[bool]func(proto.Message) ([]byte, error){false: proto.Marshal, true: protojson.Marshal} {
		for rejected, want := range map[int64]string{
			0:   `<nil> <nil> [the collector of traces warns: "too\nold"]`,
			300: strings.Repeat(`the collector rejected 300 of the spans: "too\nold" `, 2) + "[]",
		} {
			body, err := encode(&collector.ExportTraceServiceResponse{
				PartialSuccess: &collector.ExportTracePartialSuccess{RejectedSpans: rejected, ErrorMessage: "too\nold"},
			})
			if err != nil {
				t.Fatal(err)
			}
			e, requests, notices := newExporter(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
			e.json = isJSON
			first, second := e.export(t.Context(), nil), e.export(t.Context(), nil)
			if got := fmt.Sprint(first, second, *notices); got != want || len(requests) != 2 {
				t.Errorf("after %d requests got %s, want %s", len(requests), got, want)
			}
			for end := range body {
				partialSuccess(body[:end], isJSON) // a cut answer must not panic
			}
		}
	}
}

func TestNothingIsSentBeforeRetryAfter(t *testing.T) {
	for _, after := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		e, requests, _ := newExporter(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", after)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		_ = e.post(t.Context(), nil)
		ctx, cancel := context.WithTimeout(t.Context(), 2*retryDelay)
		err := e.export(ctx, nil)
		if cancel(); !strings.Contains(fmt.Sprint(err), "asked for a pause") || len(requests) != 1 {
			t.Errorf("Retry-After: %s gave %v after %d requests", after, err, len(requests))
		}
	}
}

func TestABatchIsSentAgainAfterRetryAfter(t *testing.T) {
	var requests chan struct{}
	e, requests, _ := newExporter(t, func(w http.ResponseWriter, _ *http.Request) {
		if len(requests) == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	if err := e.export(t.Context(), nil); err != nil || len(requests) != 2 {
		t.Errorf("got %v after %d requests", err, len(requests))
	}
}
