package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/draw"
	"github.com/graphrun/graphrun/internal/server/runs"
	"github.com/graphrun/graphrun/internal/studio"
)

// showPage answers / and all beneath /studio/. It needs no key.
func showPage(r *http.Request) (any, error) {
	return reply(func(w http.ResponseWriter) { studio.Serve(w, r) }), nil
}

// streamTurn is graphrun run over HTTP. The LangGraph protocol has no place for
// a message to a flow that keeps no conversation.
func (s *server) streamTurn(r *http.Request) (any, error) {
	var id, user, message string
	b := &runBody{input: runs.Object{}}
	err := readBody(r, fields{
		"assistant_id": &b.assistant, "thread_id": &id, "user_id": &user, "message": &message,
		"input": &b.input, "context": &b.context, "stream_mode": &b.modes,
	})
	if err = cmp.Or(err, checkModes(b.modes)); err != nil {
		return nil, err
	}
	flow, err := s.runnable(b.assistant)
	if err != nil {
		return nil, err
	}
	thread, err := s.threadFor(r.Context(), "thread_id", id, false)
	if err != nil {
		return nil, err
	}
	request, err := s.requestOf(r.Context(), b, flow.Graph, thread)
	if err != nil {
		return nil, err
	}
	request.Message, request.Continue = message, false
	run, err := s.submit(r.Context(), flow, thread, runs.Record{User: user, Request: request}, true)
	if err != nil {
		return nil, err
	}
	return reply(func(w http.ResponseWriter) { newRunStream(w, run.Record, b.modes).relay(r, run) }), nil
}

// drawThread draws a thread's flow with the path that led to a checkpoint.
func (s *server) drawThread(r *http.Request) (any, error) {
	now, err := s.threads.Show(r.Context(), r.PathValue("thread"), r.URL.Query().Get("checkpoint"))
	if err != nil {
		return nil, err
	}
	if now.Checkpoint == "" {
		return nil, invalidf("thread %q has not run yet", now.Thread)
	}
	file, err := s.Flows.Find(now.Flow)
	if err != nil {
		return nil, err
	}
	history, err := s.runLeadingTo(r.Context(), now.Thread, now.Checkpoint)
	if err != nil {
		return nil, err
	}
	diagram := draw.New(file.Flow.Graph, file.Flow.Source)
	diagram.Mark(history, now)
	picture, err := diagram.Render("svg")
	if err != nil {
		return nil, invalidf("%v", err)
	}
	return reply(func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", "image/svg+xml")
		_, _ = w.Write(picture)
	}), nil
}

// runLeadingTo reads a checkpoint's line far enough back to hold its run's input.
func (s *server) runLeadingTo(ctx context.Context, thread, checkpoint string) ([]*engine.Checkpoint, error) {
	isInput := func(c *engine.Checkpoint) bool { return c.Source == engine.FromInput }
	for limit := 32; ; limit *= 8 {
		line, err := s.threads.History(ctx, thread, engine.HistoryFilter{From: checkpoint, Limit: limit})
		if err != nil || len(line) < limit || slices.ContainsFunc(line, isInput) {
			return line, err
		}
	}
}
