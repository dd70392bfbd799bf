package engine

import (
	"context"
	"strconv"

	"github.com/graphrun/graphrun/engine/value"
)

// A playedCall is a call with its outcome.
type playedCall struct {
	ReplayedCall
	slot    callSlot
	index   int         // of its task
	outcome *TracedCall // nil if it is not known
	usage   Usage       // see shareUsage
	result  any         // of a pure call
	other   *playedCall // the old version's, for one of the new

	isMatched bool // it is the other of a call
}

// A callSlot is where calls of the two versions correspond, in their order.
type callSlot struct {
	path, items string
	kind        CallKind
}

// items identifies the task's item, and those of the nodes around its subflow.
func (t *Task) items() string {
	if t.index == NoIndex {
		return t.graph.parentItems
	}
	return t.graph.parentItems + "/" + strconv.Itoa(fingerprintOf(t.item))
}

// attempt makes nothing of a task that lacked an answer, as if it were waiting for one.
func (p *player) attempt(ctx context.Context, t *Task) error {
	before := p.work.unanswered
	if err := t.perform(ctx, t.node.Action); p.work.unanswered == before {
		return err
	}
	return ErrWaiting
}

func (p *player) note(t *Task, request Request) (_ *playedCall, goesOn bool) {
	c := &playedCall{
		ReplayedCall: ReplayedCall{Place: Place{t.graph.Graph, t.node.Name, t.name()}, Request: request},
		slot:         callSlot{p.role.pathOf(t.name()), t.items(), request.Kind},
		index:        t.index,
	}
	c.CallTraits = p.comparison.Describe(c.Place, &t.Scope, &c.Request)
	p.work.calls = append(p.work.calls, c)
	goesOn = p.role.lookUp(c)
	switch {
	case goesOn && c.isComputed():
	case c.outcome == nil:
		p.work.unanswered++
	default:
		p.work.answered++
	}
	return c, goesOn
}

// isComputed reports whether the call needs nothing of the history, not even an approval.
func (c *playedCall) isComputed() bool { return c.Pure && !c.Approve }

// do stands in for Task.Do. After a tool or memory whose answer is not stored, the task goes on
// with nothing for an answer, only so that its other requests can be compared.
func (p *player) do(ctx context.Context, t *Task, request Request, caller Caller) (_ any, err error) {
	c, goesOn := p.note(t, request)
	t.edited = nil
	switch o := c.outcome; {
	case !goesOn, o == nil && (request.Kind == ModelCall || request.Kind == SearchCall):
		return nil, ErrWaiting
	case c.isComputed():
	case o == nil:
		return nil, nil
	default:
		if t.effects.merge(&taskEffects{usage: o.usage, latest: t.now}); o.Edited {
			t.edited, request.Body = o.Request, o.Request
		}
		if o.Failure != nil {
			return nil, o.Failure
		}
		if !c.Pure {
			return o.Response, nil
		}
	}
	response, err := caller(ctx, Call{Request: request, Node: c.Path, Index: t.nearestIndex()})
	if c.result = response.Value; err != nil && request.KeepFailure {
		err = failureOf("", NoIndex, err)
	}
	return c.result, err
}

// await stands in for Task.await. It sees no approval, since that is part of a call's outcome.
func (p *player) await(t *Task, question storedQuestion) (*entry, error) {
	c, _ := p.note(t, Request{Kind: QuestionCall})
	answers := c.messages()
	if len(answers) != 1 {
		return nil, ErrWaiting
	}
	question.answer, question.files = answers[0].Content, answers[0].Files
	t.effects.noteTime(answers[0].CreatedAt)
	return &entry{question: &question, at: answers[0].CreatedAt}, nil
}

func (c *playedCall) messages() (messages []value.Message) {
	if c.outcome != nil {
		messages, _ = c.outcome.Response.([]value.Message)
	}
	return messages
}

// openFile reads nothing, so what a node made of a file comes from the history.
func (p *player) openFile(t *Task, file value.File) error {
	p.note(t, Request{Kind: ReadCall, Name: "file", Body: file.ID})
	return ErrWaiting
}

// enter notes the start of a subflow as a pure call, in case its steps cannot be replayed.
func (p *player) enter(t *Task, w *graphRun, sub Subflow) {
	w.parentItems = t.items()
	p.note(t, Request{Kind: SubflowCall, Name: sub.Graph.Name, Body: []any{sub.With, sub.Vars, t.Input()}})
}
