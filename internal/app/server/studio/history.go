package studio

import (
	"cmp"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/app/server/langgraph"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
)

// A timelineStep is a checkpoint, with the tries of the step after it that failed.
type timelineStep struct {
	report.Step
	Input  string        `json:"input"`
	Failed []report.Step `json:"failed"`
}

func timeline(r *web.Request) (any, error) {
	p, err := r.QueryPage(200)
	if err != nil {
		return nil, err
	}
	thread, err := r.Threads.Get(r.Context(), r.PathValue("thread"))
	if err != nil {
		return nil, err
	}
	history, historyErr := r.Threads.History(r.Context(), thread.ID, engine.HistoryFilter{All: true, Before: r.URL.Query().Get("before"), Limit: p.End()})
	failed, failedErr := r.Threads.FailedSteps(r.Context(), thread.ID)
	if err := cmp.Or(historyErr, failedErr); err != nil {
		return nil, err
	}
	opening := `{"head":` + value.JSON(web.OrNull(thread.Head)) + `,"steps":`
	return nil, web.WriteList(r, opening, web.Cut(history, p), "}", func(c *engine.Checkpoint) (any, error) {
		exchanges, err := r.Threads.ExchangesAt(r.Context(), thread.ID, c.ID)
		tries := lists.Map(failed[c.ID], func(f engine.FailedStep) report.Step { return report.OfFailedStep(&f) })
		return timelineStep{report.OfStep(c, exchanges), c.Input(), tries}, err
	})
}

// A line is an input, a reply, a question or an answer that no message in the state holds.
type line struct {
	Checkpoint string `json:"checkpoint"` // empty in a step that has not ended
	Type       string `json:"type"`
	Content    string `json:"content"`
	Values     object `json:"values,omitempty"`  // that an input wrote
	First      bool   `json:"first,omitempty"`   // a thread's first input also writes every default
	Tool       string `json:"tool,omitempty"`    // that an answer decides on
	Refusal    string `json:"refusal,omitempty"` // why an answer was not accepted
}

// dialogue gives a thread's status, and the lines of its open step. Before them come
// those of at least limit checkpoints, which a flow with a conversation does not need.
func dialogue(r *web.Request) (any, error) {
	p, err := r.QueryPage(0)
	if err != nil {
		return nil, err
	}
	thread, err := r.Threads.Get(r.Context(), r.PathValue("thread"))
	if err != nil {
		return nil, err
	}
	var history []*engine.Checkpoint
	if p.Limit > 0 && thread.Head != "" {
		if history, err = lineBackToInput(r, thread.ID, thread.Head, int(p.Limit)); err != nil {
			return nil, err
		}
	}
	lines := []line{}
	for _, c := range slices.Backward(history) {
		if isInput(c) {
			lines = append(lines, inputLine(c))
		}
		lines = appendLines(lines, c.ID, c.Dialogue)
	}
	open, err := r.Threads.OpenDialogue(r.Context(), thread.ID)
	hasEarlier := len(history) > 0 && history[len(history)-1].Parent != ""
	return object{"status": thread.Status, "lines": appendLines(lines, "", open), "has_earlier": hasEarlier}, err
}

func inputLine(c *engine.Checkpoint) line {
	values := object{}
	for _, change := range c.Changes {
		if change.Op == engine.OpSet || change.Op == engine.OpAppend || change.Op == engine.OpPut {
			values[change.Field] = langgraph.ValueOf(change.Value)
		}
	}
	return line{Checkpoint: c.ID, Type: "human", Content: c.Input(), Values: values, First: c.IsFirst()}
}

func appendLines(lines []line, checkpoint string, said []engine.DialogueLine) []line {
	for _, l := range said {
		if l.Tool == "" {
			lines = append(lines, line{Checkpoint: checkpoint, Type: "ai", Content: l.Text})
		}
		if l.Answered {
			lines = append(lines, line{Checkpoint: checkpoint, Type: "human", Content: l.Answer, Tool: l.Tool, Refusal: l.Refusal})
		}
	}
	return lines
}

func isInput(c *engine.Checkpoint) bool { return c.Source == engine.FromInput }

// lineBackToInput reads at least limit checkpoints of a line, and enough to hold its latest input.
func lineBackToInput(r *web.Request, thread, checkpoint string, limit int) ([]*engine.Checkpoint, error) {
	for ; ; limit *= 8 {
		line, err := r.Threads.History(r.Context(), thread, engine.HistoryFilter{From: checkpoint, Limit: limit})
		if err != nil || len(line) < limit || slices.ContainsFunc(line, isInput) {
			return line, err
		}
	}
}
