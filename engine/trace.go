package engine

import (
	"errors"

	"github.com/graphrun/graphrun/engine/value"
)

// An Exchange is a call and its answer, as kept by [Options.Trace].
type Exchange struct {
	Node     string
	Index    int
	Kind     CallKind
	Name     string
	Request  any
	Response any
}

// A TracedCall is an Exchange, with what else a replay needs to go the same way.
type TracedCall struct {
	Exchange
	Failure *Failure
	Edited  bool // a person changed the request when approving it
	Refused bool // a person said no, so it was not made

	usage Usage
}

// trace keeps the costly calls. In a subflow, which leaves no checkpoints, it keeps the others too.
func (t *Task) trace(request Request, e *entry) {
	if t.graph.inv.options.Trace && (request.Kind.costly() || t.graph.isSubflow()) {
		t.effects.trace = append(t.effects.trace, TracedCall{
			Exchange: Exchange{Node: t.name(), Index: t.index, Kind: request.Kind, Name: request.Name, Request: request.Body, Response: e.response.Value},
			usage:    e.response.Usage, Failure: e.failure, Edited: e.edited != nil,
		})
	}
}

func (t *Task) traceRefusal(request Request, err error) {
	if t.graph.inv.options.Trace && errors.Is(err, ErrDenied) {
		t.trace(request, &entry{failure: failureOf("", NoIndex, err)})
		t.effects.trace[len(t.effects.trace)-1].Refused = true
	}
}

func (t *Task) traceAnswer(a Answer) {
	if t.graph.inv.options.Trace {
		answer := []value.Message{{Role: value.RoleUser, Content: a.Text, Files: a.Files, CreatedAt: a.At.UTC()}}
		t.trace(Request{Kind: QuestionCall}, &entry{response: Response{Value: answer}})
	}
}

// exchangesIn returns the costly calls that were made.
func exchangesIn(trace []TracedCall) (exchanges []Exchange) {
	for _, c := range trace {
		if c.Kind.costly() && !c.Refused {
			exchanges = append(exchanges, c.Exchange)
		}
	}
	return exchanges
}
