package remote

import (
	"encoding/json"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lists"
)

type wireEvent struct {
	engine.Event
	State any        `json:",omitempty"` // packed
	Err   *wireError `json:",omitempty"`
}

func encodeEvents(events []engine.Event) []byte {
	return mustMarshal(lists.Map(events, func(e engine.Event) wireEvent {
		w := wireEvent{Event: converter(pack).event(e), Err: toWireError(e.Err)}
		if e.State != nil {
			w.State = pack(e.State)
		}
		return w
	}))
}

func decodeEvents(data []byte) ([]engine.Event, error) {
	var sent []wireEvent
	u := unpacker{json.Unmarshal(data, &sent)}
	events := lists.Map(sent, func(w wireEvent) engine.Event {
		e := converter(u.unpack).event(w.Event)
		if e.Err = w.Err.error(); w.State != nil {
			e.State = entries(u.unpack(w.State))
		}
		return e
	})
	return events, u.err
}

// A converter packs or unpacks a value. Its methods return copies with every value converted.
type converter func(any) any

// event keeps the arguments of a tool, but leaves out prompts and responses.
func (convert converter) event(e engine.Event) engine.Event {
	if call := e.Call; call != nil {
		e.Call = new(*call)
		if e.Call.Body = nil; call.Kind == engine.ToolCall {
			e.Call.Body = convert(call.Body)
		}
	}
	if e.Response != nil {
		e.Response = &engine.Response{Model: e.Response.Model, Usage: e.Response.Usage}
	}
	if c := e.Checkpoint; c != nil {
		e.Checkpoint = new(*c)
		e.Checkpoint.Nodes, e.Checkpoint.Changes = lists.Map(c.Nodes, convert.node), lists.Map(c.Changes, convert.change)
	}
	if e.Question != nil {
		e.Question = new(convert.question(*e.Question))
	}
	return e
}

func (convert converter) node(n engine.NodeRun) engine.NodeRun {
	n.Changes = lists.Map(n.Changes, convert.change)
	return n
}

func (convert converter) change(c engine.Change) engine.Change {
	c.Value = convert(c.Value)
	return c
}

func (convert converter) question(q engine.Question) engine.Question {
	q.Args = convert(q.Args)
	return q
}
