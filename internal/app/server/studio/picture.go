package studio

import (
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/draw"
	"github.com/graphrun/graphrun/internal/app/server/web"
)

func drawFlow(r *web.Request) (any, error) {
	flow, err := r.Flows().Find(r.PathValue("assistant"))
	if err != nil {
		return nil, err
	}
	return nil, writePicture(r, draw.New(flow.Graph, flow.Source))
}

// drawThread draws a thread's flow with the path that led to a checkpoint.
func drawThread(r *web.Request) (any, error) {
	now, err := r.Threads.Show(r.Context(), r.PathValue("thread"), r.URL.Query().Get("checkpoint"))
	if err != nil {
		return nil, err
	}
	if now.Checkpoint == "" {
		return nil, web.Invalidf("thread %q has not run yet", now.Thread)
	}
	flow, err := r.Flows().Find(now.Flow)
	if err != nil {
		return nil, err
	}
	history, err := runLeadingTo(r, now.Thread, now.Checkpoint)
	if err != nil {
		return nil, err
	}
	diagram := draw.New(flow.Graph, flow.Source)
	diagram.Mark(history, now)
	return nil, writePicture(r, diagram)
}

// runLeadingTo reads a checkpoint's line far enough back to hold its run's input.
func runLeadingTo(r *web.Request, thread, checkpoint string) ([]*engine.Checkpoint, error) {
	isInput := func(c *engine.Checkpoint) bool { return c.Source == engine.FromInput }
	for limit := 32; ; limit *= 8 {
		line, err := r.Threads.History(r.Context(), thread, engine.HistoryFilter{From: checkpoint, Limit: limit})
		if err != nil || len(line) < limit || slices.ContainsFunc(line, isInput) {
			return line, err
		}
	}
}

func writePicture(r *web.Request, diagram *draw.Diagram) error {
	picture, err := diagram.Render("svg")
	if err != nil {
		return web.Invalidf("%v", err)
	}
	r.WriteDocument("image/svg+xml", picture)
	return nil
}
