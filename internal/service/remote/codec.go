package remote

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/storage/codec"
)

// Messages are JSON, so that a front end and a worker of different releases pass
// over what they do not know. JSON would lose the types of values, so each is
// packed in the store's codec, and travels as base64 text.

func pack(v any) any { return codec.Encode(nil, v) }

// An unpacker reverses pack, and keeps its first error.
type unpacker struct{ err error }

func (u *unpacker) unpack(packed any) any {
	encoded, base64Err := base64.StdEncoding.DecodeString(value.Text(packed))
	v, err := codec.Decode(string(encoded))
	u.err = cmp.Or(u.err, base64Err, err)
	return v
}

func entries(v any) map[string]any {
	m, _ := v.(map[string]any)
	return m
}

// mustMarshal is for our own types, which always have a JSON form.
func mustMarshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

type wireRequest struct {
	engine.Input
	Values any  // the input's edits, vars and message, packed
	Resume bool `json:",omitempty"` // what a request that was stored in format 1 has for Continue

	Observe, Trace, Restartable bool
	FromModel                   bool `json:",omitempty"`
	Key                         string
	MaxSteps                    int
	PauseBefore                 []string
	Budget                      engine.Budget `json:",omitzero"`
}

func encodeRequest(r request) ([]byte, error) {
	input, o := r.input, r.options
	values, err := value.Type{}.Coerce(map[string]any{"set": input.Set, "writes": input.Writes, "vars": input.Vars, "message": input.Message})
	if err == nil {
		_, err = value.Type{}.Coerce([]any{input.Thread, input.User, input.Answers})
	}
	if err != nil {
		return nil, fmt.Errorf("the input: %w", err)
	}
	input.Edits, input.Vars, input.Message = engine.Edits{}, nil, ""
	return mustMarshal(wireRequest{
		Input: input, Values: pack(values), Observe: r.observe,
		Key: o.Key, Restartable: o.Restartable, FromModel: o.FromModel, Trace: o.Trace, MaxSteps: o.MaxSteps, PauseBefore: o.PauseBefore, Budget: o.Budget,
	}), nil
}

func decodeRequest(data []byte) (request, error) {
	var w wireRequest
	u := unpacker{json.Unmarshal(data, &w)}
	values := entries(u.unpack(w.Values))
	w.Set, w.Writes, w.Vars = entries(values["set"]), entries(values["writes"]), entries(values["vars"])
	w.Message, w.Continue = value.Text(values["message"]), w.Continue || w.Resume
	options := engine.Options{Key: w.Key, Restartable: w.Restartable, FromModel: w.FromModel, Trace: w.Trace, MaxSteps: w.MaxSteps, PauseBefore: w.PauseBefore, Budget: w.Budget}
	return request{w.Input, options, w.Observe}, u.err
}

type wireOutcome struct {
	Result *wireResult
	Err    *wireError
}

type wireResult struct {
	engine.Result
	State struct{} // it is read from the store
	Vars  any      // packed
}

func encodeOutcome(o outcome) []byte {
	w := wireOutcome{Err: toWireError(o.err)}
	if o.result != nil {
		w.Result = &wireResult{Result: *o.result, Vars: pack(o.result.Vars)}
		w.Result.Questions = lists.Map(o.result.Questions, converter(pack).question)
	}
	return mustMarshal(w)
}

func decodeOutcome(data []byte) (outcome, error) {
	var w wireOutcome
	u := unpacker{json.Unmarshal(data, &w)}
	o := outcome{err: w.Err.error()}
	if w.Result != nil {
		o.result = &w.Result.Result
		o.result.Vars, o.result.Questions = entries(u.unpack(w.Result.Vars)), lists.Map(w.Result.Questions, converter(u.unpack).question)
	}
	if u.err != nil {
		return outcome{}, fmt.Errorf("the worker's answer cannot be read: %w", u.err)
	}
	return o, nil
}

// sentinels are the errors that callers test for, by their names on the wire.
var sentinels = map[string]error{
	"refused": engine.ErrRefused, "waiting": engine.ErrWaiting, "cancelled": engine.ErrCancelled,
	"not found": store.ErrNotFound, "unusable": store.ErrUnusable, "key refused": model.ErrKeyRefused,
	"forbidden": engine.ErrForbidden, "operator's turn": engine.ErrOperatorsTurn,
}

type wireError struct {
	Message  string
	Is       []string
	Required *engine.RequiredError `json:",omitempty"`
}

func toWireError(err error) *wireError {
	if err == nil {
		return nil
	}
	w := &wireError{Message: err.Error()}
	if required, ok := errors.AsType[engine.RequiredError](err); ok {
		w.Required = &required
	}
	for name, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			w.Is = append(w.Is, name)
		}
	}
	return w
}

func (w *wireError) error() error {
	if w == nil {
		return nil
	}
	matches := lists.Map(w.Is, func(name string) error { return sentinels[name] })
	if w.Required != nil {
		matches = append(matches, *w.Required)
	}
	return sentinelError{w.Message, matches}
}

type sentinelError struct {
	message string
	matches []error
}

func (e sentinelError) Error() string   { return e.message }
func (e sentinelError) Unwrap() []error { return e.matches }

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
