package server

import (
	"context"
	"net/http"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/draw"
)

func (s *server) drawFlow(r *http.Request) (any, error) {
	flow, err := s.Flows.Find(r.PathValue("assistant"))
	if err != nil {
		return nil, err
	}
	return pictureOf(draw.New(flow.Graph, flow.Source))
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
	flow, err := s.Flows.Find(now.Flow)
	if err != nil {
		return nil, err
	}
	history, err := s.runLeadingTo(r.Context(), now.Thread, now.Checkpoint)
	if err != nil {
		return nil, err
	}
	diagram := draw.New(flow.Graph, flow.Source)
	diagram.Mark(history, now)
	return pictureOf(diagram)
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

func pictureOf(diagram *draw.Diagram) (any, error) {
	picture, err := diagram.Render("svg")
	if err != nil {
		return nil, invalidf("%v", err)
	}
	return document("image/svg+xml", picture), nil
}
