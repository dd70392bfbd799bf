package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/spell"
)

// An Input is a message, or values for the state, or both.
type Input struct {
	Target // with no Thread, a new one is made
	Edits
	Message string
	Vars    map[string]any // in place of the graph's, for a new run
}

// An incoming is a checked Input.
type incoming struct {
	writes  []write
	text    string // of the user's latest message, if hasText
	hasText bool
	vars    map[string]any

	// seen holds the questions that were open on arrival, if the thread was busy
	// then. A message is no answer to a question that its sender never saw.
	seen    []Question
	wasBusy bool
}

// Start handles an input. A message that matches an intercept starts a new run
// there. Otherwise, on a thread that waits for one answer, it is that answer.
// Otherwise a new run starts, and any open one is cancelled.
func (r *Runner) Start(ctx context.Context, input Input, options Options) (*Result, error) {
	in, err := r.checkInput(input)
	if err != nil {
		return nil, refuse(err)
	}
	if input.Thread == "" {
		input.Thread = newThreadID()
	}
	return r.handle(ctx, request{
		Target: input.Target, create: true,
		onBusy: func() {
			in.wasBusy = true
			if before, err := NewThreads(r.store).Show(ctx, input.Thread, ""); err == nil {
				in.seen = before.Questions
			}
		},
		serve: func(inv *invocation, branch *branchPoint) error { return inv.receive(ctx, in, branch) },
	}, options)
}

func (r *Runner) checkInput(input Input) (*incoming, error) {
	p, err := r.graph.link()
	if err != nil {
		return nil, err
	}
	in := &incoming{text: input.Message, hasText: input.Message != ""}
	if in.vars, err = p.checkVars(input.Vars); err != nil {
		return nil, err
	}
	if in.writes, err = p.checkEdits(input.Edits); err != nil {
		return nil, err
	}
	if in.hasText {
		message, err := value.ToMessage(input.Message)
		if err != nil {
			return nil, fmt.Errorf("the message: %w", err)
		}
		if p.Conversation != "" {
			w, err := p.checkWrite(p.Conversation, []value.Message{message}, false)
			if err != nil {
				return nil, err
			}
			in.writes = append(in.writes, w)
		}
	} else if w, at := lastUserMessage(in.writes, p.Conversation); w != nil {
		in.text, in.hasText = w.value.([]edit)[at].message.Content, true
	}
	if input.Thread == "" {
		_, err = p.adjustments(newFrame(), in.writes, true)
	}
	return in, err
}

func (p *program) checkVars(overrides map[string]any) (map[string]any, error) {
	vars, err := p.bindVars(overrides)
	if err != nil {
		return nil, err
	}
	checked := make(map[string]any, len(overrides))
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		v, declared := vars[name]
		if !declared {
			return nil, fmt.Errorf("vars has no %q%s", name, spell.Hint(name, slices.Sorted(maps.Keys(vars))))
		}
		checked[name] = v
	}
	return checked, nil
}

func lastUserMessage(writes []write, conversation string) (*write, int) {
	for i := range slices.Backward(writes) {
		if edits, ok := writes[i].value.([]edit); ok && writes[i].field.Name == conversation {
			for at, e := range slices.Backward(edits) {
				if e.message.Role == value.RoleUser {
					return &writes[i], at
				}
			}
		}
	}
	return nil, 0
}

func (inv *invocation) receive(ctx context.Context, in *incoming, branch *branchPoint) error {
	base := inv.frame
	if branch != nil {
		base = branch.frame
	}
	to, err := inv.intercept(in, base)
	if err != nil {
		return refuse(err)
	}
	if to == nil && branch == nil && in.answers(inv) {
		if w, at := lastUserMessage(in.writes, inv.walk.Conversation); w != nil {
			edits := w.value.([]edit)
			w.value = slices.Delete(edits, at, at+1) // the node that asked adds it
		}
		return inv.resume(ctx, in.writes, map[string]string{"": in.text})
	}
	inv.abandon(ctx)
	if branch != nil {
		*inv.frame = *branch.frame
	}
	if err := inv.beginRun(in, to); err != nil {
		return refuse(err)
	}
	inv.advance(ctx, false)
	return nil
}

func (in *incoming) answers(inv *invocation) bool {
	if !in.hasText || inv.run.status != Waiting {
		return false
	}
	open := inv.journal.questions(inv.header.ID, inv.frame)
	return !in.wasBusy || slices.EqualFunc(in.seen, open, func(a, b Question) bool { return a.ID == b.ID })
}

// intercept returns where the first matching intercept leads, or nil.
func (inv *invocation) intercept(in *incoming, base *frame) ([]string, error) {
	if !in.hasText || len(inv.walk.Intercepts) == 0 {
		return nil, nil
	}
	w := inv.walk
	w.frame = base.detached()
	w.frame.input = in.text
	w.countVisitsFromZero()
	for _, f := range w.Fields {
		if _, stored := w.frame.values[f.Name]; !stored {
			w.frame.values[f.Name] = f.Start()
		}
	}
	var err error
	if w.vars, err = w.bindVars(in.vars); err != nil {
		return nil, err
	}
	scope := w.scope(base.step, inv.now())
	for i, intercept := range w.Intercepts {
		matched, err := holds(intercept.When, &scope)
		if err != nil {
			return nil, fmt.Errorf("intercept: %w", err)
		}
		if matched {
			inv.emit(Event{Kind: EventIntercept, Index: i})
			return intercept.To, nil
		}
	}
	return nil, nil
}

func (inv *invocation) beginRun(in *incoming, to []string) (err error) {
	now := inv.now()
	inv.switchRun(&run{
		id: newRunID(), previous: inv.frame.run, flowHash: inv.walk.Hash, vars: in.vars, status: Running, createdAt: now,
	})
	if inv.walk.vars, err = inv.walk.bindVars(in.vars); err != nil {
		return err
	}
	c := &Checkpoint{Source: FromInput, run: inv.run.id}
	if in.hasText {
		c.input = &in.text
	}
	if err := inv.walk.prepare(c, in.writes, hexDigest(inv.header.ID, inv.run.id), now); err != nil {
		return err
	}
	if err := inv.walk.planStart(c, to, now); err != nil {
		return err
	}
	inv.record(c)
	inv.run.first = c.ID
	inv.rememberKey()
	return nil
}

func (inv *invocation) rememberKey() {
	if inv.options.Key != "" {
		inv.put(tableRequests, inv.options.Key, []byte(inv.run.id))
	}
}
