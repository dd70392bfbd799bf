package langgraph

import (
	"errors"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/report"
)

// progressOf returns an event as the progress mode shows it, or nil.
func progressOf(e engine.Event) any {
	switch e.Kind {
	case engine.EventToken:
		return nil
	case engine.EventEdge, engine.EventIntercept:
		return object{"event": e.Kind, "index": e.Index}
	case engine.EventSkip:
		return object{"event": e.Kind, "node": e.Node}
	case engine.EventNotice:
		return object{"event": e.Kind, "text": e.Text}
	case engine.EventNodeEnd:
		if errors.Is(e.Err, engine.ErrWaiting) {
			return object{"event": "node_wait", "node": e.Node}
		}
	case engine.EventEnd:
		result := *e.Result
		result.State = nil
		e.Result = &result
	}
	return report.OfEvent(e)
}
