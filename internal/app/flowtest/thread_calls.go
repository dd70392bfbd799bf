package flowtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lists"
)

// A servedCall is a call with the answer that the history gave it.
type servedCall struct {
	engine.Call
	storedOutcome
}

// A storedOutcome is an error, or else a tool's result or a model's value.Message.
type storedOutcome struct {
	result any
	err    *mockError
}

func needsTrace(node, why string) error {
	return fmt.Errorf("%s needs --trace: %s; have the conversation again with that flag", node, why)
}

func errOtherCall(call engine.Call) error {
	return fmt.Errorf("%s makes a call that it did not make in the thread; the flow has changed, or it finds other things", call.Node)
}

func (p *player) around(next engine.Caller) engine.Caller {
	return func(ctx context.Context, call engine.Call) (engine.Response, error) {
		if call.Kind != engine.ModelCall && call.Kind != engine.ToolCall {
			return next(ctx, call)
		}
		if p.stop != nil {
			return engine.Response{}, p.stop
		}
		p.turn.requests = append(p.turn.requests, fingerprintOf(call))
		v := p.visitOf(call.Node)
		if strings.HasPrefix(call.Target, "local:") {
			// The calls inside a flow are known only from a trace. Without one, its result is mocked.
			response, err := next(ctx, call)
			if !toolcall.StartsFlow(response.Value) || v == nil || v.traced != nil || v.step.open || len(v.step.tries) > 0 {
				return response, err
			}
		}
		if v == nil {
			return engine.Response{}, p.halt(errOtherCall(call))
		}
		o, err := p.outcomeOf(v, call)
		if err != nil {
			return engine.Response{}, p.halt(err)
		}
		o = p.cleanOutcome(o)
		if p.turn.served = append(p.turn.served, servedCall{call, o}); call.Kind == engine.ModelCall {
			v.answered++
		}
		if o.err != nil {
			return engine.Response{}, *o.err
		}
		if message, isModel := o.result.(value.Message); isModel {
			return engine.Response{Value: []value.Message{message}, Usage: engine.Usage{Calls: 1, PricedCalls: 1}}, nil
		}
		return engine.Response{Value: o.result}, nil
	}
}

func (p *player) cleanOutcome(o storedOutcome) storedOutcome {
	if o.err != nil {
		return storedOutcome{err: &mockError{p.secrets.redactText(o.err.text), o.err.kind}}
	}
	m, isMessage := o.result.(value.Message)
	if !isMessage {
		return storedOutcome{result: p.clean(o.result)}
	}
	calls := lists.Map(m.ToolCalls, func(c value.ToolCall) value.ToolCall {
		c.Args, _ = p.clean(c.Args).(map[string]any)
		delete(c.Args, toolcall.Unoffered)
		return c
	})
	return storedOutcome{result: value.Message{Role: value.RoleAssistant, Content: p.secrets.redactText(m.Content), ToolCalls: calls}}
}

// outcomeOf looks for a call's answer in what the history has, the most exact first.
func (p *player) outcomeOf(v *visit, call engine.Call) (storedOutcome, error) {
	logs := []callLog{v.callLog}
	if len(v.step.tries) > 0 {
		logs = []callLog{v.step.tries[0].callLog, v.callLog}
	}
	for _, log := range logs {
		switch traced, failure := log.take(call), log.errorOf(call); {
		case traced != nil && traced.Response != nil:
			return responseOf(call, traced.Response), nil
		case traced != nil && traced.Failure != nil && (failure == nil || failure.kind != "timeout"): // a timeout is the node's
			return storedOutcome{err: mockErrorOf(traced.Failure, call)}, nil
		case failure != nil:
			return storedOutcome{err: failure}, nil //nolint:nilerr // the failure is the answer
		case traced != nil && call.Kind == engine.ToolCall && v.results == nil:
			return storedOutcome{}, nil // a null, which in format 1 also stood for a failure
		}
	}
	if call.KeepFailure {
		for _, r := range v.results {
			if !r.used && r.Name == call.Name && p.agrees(r.Args, call.Body) {
				r.used = true
				return r.outcome(), nil
			}
		}
	}
	switch {
	case v.Name == "":
		return p.openOutcome(v, call)
	case v.traced != nil || v.Skipped:
		return storedOutcome{}, errOtherCall(call)
	default:
		return p.infer(v, call)
	}
}

// take prefers a call with the same request, since a step traces a call again when it is resumed.
func (log callLog) take(call engine.Call) (found *tracedCall) {
	if log.traced == nil {
		return nil
	}
	request, hasOneField := value.JSON(asJSON(call.Body)), outputShapeOf(call).only != ""
	for _, t := range log.traced {
		if t.used || !t.isOf(call.Node, call.Index) || t.Kind != call.Kind || t.Refused || call.Kind == engine.ToolCall && t.Name != call.Name {
			continue
		}
		// A mock cannot give a single field something that is not JSON, so that try is left out.
		if reply, _ := t.Response.([]value.Message); hasOneField && len(reply) > 0 && !strings.HasPrefix(strings.TrimSpace(reply[0].Content), "{") {
			continue
		}
		// Nor can it have an agent ask again without tools, as a server's empty reply does.
		if t.Failure != nil && member(call.Body, "tool_choice") == modelapi.ChooseNone && strings.HasSuffix(t.Failure.Message, modelapi.ErrEmptyReply.Error()) {
			continue
		}
		if found = cmp.Or(found, t); t.request == request {
			found = t
			break
		}
	}
	if found != nil {
		found.used = true
	}
	return found
}

// isOf takes the nearest item's index. A trace has only that of the node's own for_each.
func (t *tracedCall) isOf(node string, index int) bool {
	return (t.Index == engine.NoIndex || t.Index == index) && t.Node == node
}

func mockErrorOf(f *engine.Failure, call engine.Call) *mockError {
	if slices.Contains(grammar.ErrorKinds, f.Kind) {
		return &mockError{f.Message, f.Kind}
	}
	return &mockError{f.Message, call.Kind.String()}
}

func (log callLog) failureOf(node string, index int) *engine.Failure {
	for i, f := range log.failures {
		if f.Node == node && (f.Index == index || f.Index == engine.NoIndex) {
			return &log.failures[i]
		}
	}
	return nil
}

// errorOf returns the failure of a call's node, if the call can have caused it.
func (log callLog) errorOf(call engine.Call) *mockError {
	f := log.failureOf(call.Node, call.Index)
	if f == nil || call.KeepFailure || f.Kind == "denied" || f.Kind == "expression" || !slices.Contains(grammar.ErrorKinds, f.Kind) {
		return nil
	}
	return &mockError{strings.TrimPrefix(f.Message, "tool "+call.Name+": "), f.Kind}
}

func (r *toolResult) outcome() storedOutcome {
	text := r.message.Content
	if cause, failed := strings.CutPrefix(text, "error: "); failed {
		return storedOutcome{err: &mockError{cause, "tool"}}
	}
	if files := r.message.Files; len(files) > 0 {
		if alone, _ := toolcall.SplitFiles(toolcall.WithFiles("", files)); value.Text(alone) == text {
			text = ""
		}
		return storedOutcome{result: toolcall.WithFiles(text, files)}
	}
	if data, err := value.ParseJSON(text); err == nil && value.Text(data) == text {
		return storedOutcome{result: data}
	}
	return storedOutcome{result: text}
}

// openOutcome answers a call of a step that never ended. The thread's last one still has its journal.
func (p *player) openOutcome(v *visit, call engine.Call) (storedOutcome, error) {
	id := p.task + fingerprintOf(call)
	if response, failure, found := p.Journalled(p.task, call.Request, p.repeats[id]); found && v.step.isHead {
		if p.repeats[id]++; failure != nil {
			return storedOutcome{err: mockErrorOf(failure, call)}, nil
		}
		if call.Kind == engine.ModelCall {
			p.replied++
		}
		return responseOf(call, response), nil
	}
	// The journal knows a request by its hash, which the time in a prompt or another passage would change.
	if v.step.isHead && call.Kind == engine.ModelCall && p.replied < len(p.OpenReplies) {
		if !allEqual(p.OpenReplies) {
			p.notef("the requests of the unfinished step are not those of the thread, so they get its saved answers in the order in which those came")
		}
		p.replied++
		return responseOf(call, p.OpenReplies[p.replied-1]), nil
	}
	if v.step.isHead && p.End.Status == engine.Waiting {
		return storedOutcome{}, errOtherCall(call)
	}
	p.notef("the history has no answer to a call of %s, since its step never ended, so an error stands in", call.Node)
	return storedOutcome{err: &mockError{"the thread has no answer to this call", call.Kind.String()}}, nil
}

func responseOf(call engine.Call, response any) storedOutcome {
	if reply, _ := response.([]value.Message); len(reply) > 0 && call.Kind == engine.ModelCall {
		return storedOutcome{result: reply[0]}
	}
	return storedOutcome{result: response}
}
