package tracing

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/retryafter"
)

const (
	maxQueued    = 1 << 14 // spans; more are dropped, so that a slow collector cannot slow a run
	maxBatch     = 512
	maxBody      = 3 << 20 // collectors commonly refuse 4 MiB
	batchDelay   = time.Second
	retryDelay   = 250 * time.Millisecond
	maxTries     = 3
	maxPause     = 10 * time.Minute // whatever Retry-After says
	closeTimeout = 2 * time.Second
)

// An exporter sends finished spans in batches.
type exporter struct {
	*config
	notify      func(string)
	queue       chan *span
	dropped     atomic.Int64
	failing     bool      // the last export failed, and the user has been told
	warned      bool      // the user has been told of a warning from the collector
	pausedUntil time.Time // by the collector's Retry-After

	closeOnce     sync.Once
	closing, done chan struct{}
	abort         context.CancelFunc
}

func startExporter(c *config, notify func(string)) *exporter {
	ctx, abort := context.WithCancel(context.Background())
	e := &exporter{
		config: c, notify: notify, queue: make(chan *span, maxQueued),
		closing: make(chan struct{}), done: make(chan struct{}), abort: abort,
	}
	go e.run(ctx)
	return e
}

func (e *exporter) add(s *span) {
	select {
	case e.queue <- s:
	default:
		e.dropped.Add(1)
	}
}

func (e *exporter) run(ctx context.Context) {
	defer close(e.done)
	for ctx.Err() == nil {
		batch := e.nextBatch()
		if len(batch) == 0 {
			return
		}
		err := e.export(ctx, batch)
		if n := e.dropped.Swap(0); n > 0 && err == nil {
			err = fmt.Errorf("%d spans came faster than the collector took them", n)
		}
		if err != nil && !e.failing {
			e.notify("traces were lost: " + err.Error())
		}
		e.failing = err != nil
	}
}

// nextBatch waits until a batch is full or due. It returns an empty one only when
// the exporter is closing and no spans are left.
func (e *exporter) nextBatch() (batch []*span) {
	var due <-chan time.Time
	for len(batch) < maxBatch {
		select {
		case s := <-e.queue:
			if batch = append(batch, s); due == nil {
				due = time.After(batchDelay)
			}
		case <-due:
			return batch
		case <-e.closing:
			if len(e.queue) == 0 {
				return batch
			}
		}
	}
	return batch
}

func (e *exporter) export(ctx context.Context, batch []*span) error {
	body := e.encode(e.request(batch))
	if half := len(batch) / 2; len(body) > maxBody && half > 0 {
		return errors.Join(e.export(ctx, batch[:half]), e.export(ctx, batch[half:]))
	}
	if e.gzip {
		body = compressed(body)
	}
	_, err := backoff.Retry(ctx, func() (any, error) { return nil, e.post(ctx, body) },
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: retryDelay, MaxInterval: maxPause, Multiplier: 2, RandomizationFactor: 0.2}),
		backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(0))
	return err
}

func (e *exporter) encode(request message) []byte {
	if e.json {
		return []byte(value.JSON(asJSON(request)))
	}
	return request.appendProtobuf(nil)
}

func compressed(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data) // a Buffer cannot fail
	_ = w.Close()
	return out.Bytes()
}

// post makes one request. Its error is permanent unless OTLP lists the status as retryable.
func (e *exporter) post(ctx context.Context, body []byte) error {
	if pause := time.Until(e.pausedUntil); pause > 0 {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return backoff.Permanent(errors.New("the collector asked for a pause that lasts beyond the exit"))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.endpoint, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(err)
	}
	e.setHeaders(request.Header)
	// Redirects are not followed: they could send the keys in the headers to another host.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil && ctx.Err() != nil {
		return backoff.Permanent(errors.New("the collector did not answer in time"))
	} else if err != nil {
		return backoff.Permanent(errors.Unwrap(err)) // without the URL, which may hold a key
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	status := response.StatusCode
	if status < http.StatusMultipleChoices {
		return backoff.Permanent(e.checkAccepted(answer))
	}
	err = fmt.Errorf("the collector answered %d %s", status, http.StatusText(status))
	if status == http.StatusTooManyRequests || (http.StatusBadGateway <= status && status <= http.StatusGatewayTimeout) {
		e.pausedUntil = time.Now().Add(min(retryafter.In(response.Header), maxPause))
		return err
	}
	return backoff.Permanent(err)
}

// checkAccepted reports the spans that a collector left out of a request that it accepted.
func (e *exporter) checkAccepted(answer []byte) error {
	rejected, reason := partialSuccess(answer, e.json)
	switch {
	case rejected > 0:
		return fmt.Errorf("the collector rejected %d of the spans: %.300q", rejected, reason)
	case reason != "" && !e.warned:
		e.warned = true
		e.notify(fmt.Sprintf("the collector of traces warns: %.300q", reason))
	}
	return nil
}

func (e *exporter) setHeaders(header http.Header) {
	header.Set("User-Agent", "graphrun")
	for name, v := range e.headers {
		header.Set(name, v)
	}
	if header.Set("Content-Type", "application/x-protobuf"); e.json {
		header.Set("Content-Type", "application/json")
	}
	if e.gzip {
		header.Set("Content-Encoding", "gzip")
	}
}

func (e *exporter) close() {
	e.closeOnce.Do(func() { close(e.closing) })
	defer e.abort()
	defer time.AfterFunc(closeTimeout, e.abort).Stop()
	<-e.done
}
