package engine

import (
	"errors"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/codec"
	"github.com/graphrun/graphrun/internal/storage/wire"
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

// The optional fields of a TracedCall.
const (
	tracedUsage wire.Tag = iota + 1
	tracedFailure
	tracedEdited
	tracedRefused
)

func encodeTrace(trace []TracedCall) []byte {
	var w wire.Writer
	wire.WriteList(&w, trace, func(w *wire.Writer, c TracedCall) {
		if c.usage != (Usage{}) {
			w.Tag(tracedUsage)
			writeUsage(w, c.usage)
		}
		if c.Failure != nil {
			w.Tag(tracedFailure)
			writeFailure(w, *c.Failure)
		}
		if c.Edited {
			w.Tag(tracedEdited)
		}
		if c.Refused {
			w.Tag(tracedRefused)
		}
		w.Text(c.Node)
		w.Int(c.Index)
		w.Byte(byte(c.Kind))
		w.Text(c.Name)
		writeValue(w, c.Request)
		writeValue(w, c.Response)
	})
	return w
}

// decodeTrace leaves out the requests, which are most of a trace, unless they were edited or are asked for.
func decodeTrace(body []byte, withRequests bool) ([]TracedCall, error) {
	r := wire.NewReader(string(body))
	trace := wire.ReadList(r, func(r *wire.Reader) (c TracedCall) {
		if r.Tag(tracedUsage) {
			c.usage = readUsage(r)
		}
		if r.Tag(tracedFailure) {
			c.Failure = new(readFailure(r))
		}
		c.Edited, c.Refused = r.Tag(tracedEdited), r.Tag(tracedRefused)
		c.Node, c.Index, c.Kind, c.Name = r.Text(), r.Int(), CallKind(r.Byte()), r.Text()
		if withRequests || c.Edited {
			c.Request = readValue(r)
		} else {
			r.Text()
		}
		var err error
		if c.Response, err = codec.Decode(strings.Clone(r.Text())); err != nil { // or it would keep the whole record in memory
			r.FailWith(err)
		}
		return c
	})
	return trace, r.Close()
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
