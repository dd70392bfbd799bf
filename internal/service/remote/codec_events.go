package remote

import (
	"encoding/json"

	"github.com/graphrun/graphrun/engine"
)

type wireEvent struct {
	engine.Event
	Call       *wireCall       `json:",omitempty"`
	Response   *wireResponse   `json:",omitempty"`
	Checkpoint *wireCheckpoint `json:",omitempty"`
	State      *typedValue     `json:",omitempty"`
	Question   *wireQuestion   `json:",omitempty"`
	Err        *wireError      `json:",omitempty"`
}

// A wireCall has the arguments of a tool, but not the prompt of a model.
type wireCall struct {
	engine.Call
	Body typedValue
}

type wireResponse struct {
	Model string
	Usage engine.Usage
}

type wireCheckpoint struct {
	engine.Checkpoint
	Nodes   []wireNodeRun
	Changes []wireChange
}

type wireNodeRun struct {
	engine.NodeRun
	Changes []wireChange
}

type wireChange struct {
	Field string
	Op    engine.Op
	Value typedValue
}

func toWireChange(c engine.Change) wireChange { return wireChange{c.Field, c.Op, typedValue{c.Value}} }

func (w wireChange) change() engine.Change {
	return engine.Change{Field: w.Field, Op: w.Op, Value: w.Value.v}
}

func toWireNodeRun(n engine.NodeRun) wireNodeRun {
	return wireNodeRun{n, each(n.Changes, toWireChange)}
}

func (w wireNodeRun) nodeRun() engine.NodeRun {
	w.NodeRun.Changes = each(w.Changes, wireChange.change)
	return w.NodeRun
}

func toWireEvent(e engine.Event) wireEvent {
	w := wireEvent{Event: e, Err: toWireError(e.Err)}
	if e.Call != nil {
		if w.Call = (&wireCall{Call: *e.Call}); e.Call.Kind == engine.ToolCall {
			w.Call.Body = typedValue{e.Call.Body}
		}
	}
	if e.Response != nil {
		w.Response = &wireResponse{e.Response.Model, e.Response.Usage}
	}
	if c := e.Checkpoint; c != nil {
		w.Checkpoint = &wireCheckpoint{*c, each(c.Nodes, toWireNodeRun), each(c.Changes, toWireChange)}
	}
	if e.State != nil {
		w.State = &typedValue{e.State}
	}
	if e.Question != nil {
		w.Question = new(toWireQuestion(*e.Question))
	}
	return w
}

func (w wireEvent) event() engine.Event {
	e := w.Event
	e.Err = w.Err.error()
	if w.Call != nil {
		e.Call = &w.Call.Call
		e.Call.Body = w.Call.Body.v
	}
	if w.Response != nil {
		e.Response = &engine.Response{Model: w.Response.Model, Usage: w.Response.Usage}
	}
	if c := w.Checkpoint; c != nil {
		e.Checkpoint = &c.Checkpoint
		e.Checkpoint.Nodes, e.Checkpoint.Changes = each(c.Nodes, wireNodeRun.nodeRun), each(c.Changes, wireChange.change)
	}
	if w.State != nil {
		e.State = w.State.entries()
	}
	if w.Question != nil {
		e.Question = new(w.Question.question())
	}
	return e
}

func encodeEvents(events []engine.Event) []byte { return mustMarshal(each(events, toWireEvent)) }

func decodeEvents(data []byte) ([]engine.Event, error) {
	var events []wireEvent
	err := json.Unmarshal(data, &events)
	return each(events, wireEvent.event), err
}
