package remote

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/storage/codec"
)

// Messages are JSON, so that a front end and a worker of different releases pass
// over what they do not know. Values travel in their own codec, which keeps
// their types, so each field that holds one is replaced by a typedValue.

// A typedValue is a value that keeps its type in JSON.
type typedValue struct{ v any }

func (e typedValue) MarshalJSON() ([]byte, error) { return json.Marshal(codec.Encode(nil, e.v)) }

func (e *typedValue) UnmarshalJSON(data []byte) (err error) {
	var encoded []byte
	if err = json.Unmarshal(data, &encoded); err == nil {
		e.v, err = codec.Decode(string(encoded))
	}
	return err
}

func (e typedValue) entries() map[string]any {
	entries, _ := e.v.(map[string]any)
	return entries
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
	Resume bool `json:",omitempty"` // what a request that was stored in format 1 has for Continue

	Continue, Observe, Queued, Trace, Restartable bool
	Values                                        typedValue
	Thread, User, At, Key, Turn, PreviousTurn     string
	Answers                                       map[string]string
	MaxSteps                                      int
	PauseBefore                                   []string
}

func encodeRequest(r request) ([]byte, error) {
	values := map[string]any{"set": r.input.Set, "writes": r.input.Writes, "vars": r.input.Vars, "message": r.input.Message}
	checked, err := value.Type{}.Coerce(values)
	if err == nil {
		_, err = value.Type{}.Coerce([]any{r.input.Thread, r.input.User, r.input.Answers})
	}
	if err != nil {
		return nil, fmt.Errorf("the input: %w", err)
	}
	return mustMarshal(wireRequest{
		Observe: r.observe, Queued: r.input.Queued, Trace: r.options.Trace, Values: typedValue{checked},
		Thread: r.input.Thread, User: r.input.User, At: r.input.At, Key: r.options.Key,
		Restartable: r.options.Restartable, Turn: r.input.Turn, PreviousTurn: r.input.PreviousTurn,
		Continue: r.input.Continue, Answers: r.input.Answers, MaxSteps: r.options.MaxSteps, PauseBefore: r.options.PauseBefore,
	}), nil
}

func decodeRequest(data []byte) (request, error) {
	var w wireRequest
	err := json.Unmarshal(data, &w)
	values := w.Values.entries()
	return request{
		observe: w.Observe,
		options: engine.Options{Key: w.Key, Restartable: w.Restartable, Trace: w.Trace, MaxSteps: w.MaxSteps, PauseBefore: w.PauseBefore},
		input: engine.Input{
			Target:  engine.Target{Thread: w.Thread, User: w.User, At: w.At},
			Edits:   engine.Edits{Set: typedValue{values["set"]}.entries(), Writes: typedValue{values["writes"]}.entries()},
			Message: value.Text(values["message"]), Vars: typedValue{values["vars"]}.entries(),
			Queued: w.Queued, Continue: w.Continue || w.Resume, Answers: w.Answers, Turn: w.Turn, PreviousTurn: w.PreviousTurn,
		},
	}, err
}

type wireOutcome struct {
	Result *wireResult
	Err    *wireError
}

type wireResult struct {
	engine.Result
	State     struct{}
	Vars      typedValue
	Questions []wireQuestion
}

type wireQuestion struct {
	engine.Question
	Args typedValue
}

func toWireQuestion(q engine.Question) wireQuestion { return wireQuestion{q, typedValue{q.Args}} }

func (w wireQuestion) question() engine.Question {
	w.Question.Args = w.Args.v
	return w.Question
}

func encodeOutcome(o outcome) []byte {
	w := wireOutcome{Err: toWireError(o.err)}
	if o.result != nil {
		w.Result = &wireResult{Result: *o.result, Vars: typedValue{o.result.Vars}, Questions: each(o.result.Questions, toWireQuestion)}
	}
	return mustMarshal(w)
}

func decodeOutcome(data []byte) (outcome, error) {
	var w wireOutcome
	if err := json.Unmarshal(data, &w); err != nil {
		return outcome{}, fmt.Errorf("the worker's answer cannot be read: %w", err)
	}
	if w.Result == nil {
		return outcome{err: w.Err.error()}, nil
	}
	result := w.Result.Result
	result.Vars, result.Questions = w.Result.Vars.entries(), each(w.Result.Questions, wireQuestion.question)
	return outcome{result: &result}, nil
}

// sentinels are the errors that callers test for, by their names on the wire.
var sentinels = map[string]error{
	"refused": engine.ErrRefused, "waiting": engine.ErrWaiting, "cancelled": engine.ErrCancelled,
	"not found": store.ErrNotFound, "unusable": store.ErrUnusable, "key refused": model.ErrKeyRefused,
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
	matches := each(w.Is, func(name string) error { return sentinels[name] })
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

func each[T, U any](list []T, convert func(T) U) []U {
	var converted []U
	for _, element := range list {
		converted = append(converted, convert(element))
	}
	return converted
}
