package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Start handles an input. A message that matches an intercept starts a new run
// there. Otherwise, on a thread that waits for one answer, it is that answer.
// Otherwise a new run starts, and any open one is cancelled.
func (r *Runner) Start(ctx context.Context, input Input, options Options) (*Result, error) {
	in, err := r.graph.checkInput(input)
	if err != nil {
		return nil, refuse(err)
	}
	files := inputFilesOf(input.Uploads, in.writes)
	files.named, files.attached = append(files.named, in.files...), in.files
	in.markSent(r.graph.Conversation, options.EndUser)
	admit := func(inv *invocation) error { return inv.admitEndUser(in, input) }
	if input.Continue {
		if len(input.Attach) > 0 && len(input.Answers) != 1 {
			return nil, refusef("files go with one answer, and there are %d", len(input.Answers))
		}
		if len(input.Attach) == 0 {
			files.attached = nil // those of a message among the writes
		}
		return r.resume(ctx, request{Target: input.Target, files: files, vars: in.vars, admit: admit}, in.writes, input.Answers, options)
	}
	if input.Thread == "" {
		input.Thread = NewThreadID()
	}
	return r.handle(ctx, request{
		Target: input.Target, create: true, files: files, admit: admit,
		onBusy: func() {
			in.wasBusy = true
			if before, err := NewThreads(r.store).Show(ctx, input.Thread, ""); err == nil {
				in.seen = before.Questions
			}
		},
		serve: func(inv *invocation, branch *branchPoint) error { return inv.receive(ctx, in, branch) },
	}, options)
}

func (inv *invocation) receive(ctx context.Context, in *incoming, branch *branchPoint) error {
	base := inv.state
	if branch != nil {
		base = branch.state
	}
	intercept, err := inv.intercept(in, base)
	if err != nil {
		return refuse(err)
	}
	to := inv.graph.interceptTargets(intercept)
	if to == nil && branch == nil && in.answers(inv) {
		if w, at := lastUserMessage(in.writes, inv.graph.Conversation); w != nil {
			edits := w.value.([]edit)
			w.value = slices.Delete(edits, at, at+1) // the node that asked adds it
		}
		inv.noteUnusedVars(in.vars)
		return inv.resume(ctx, in.writes, map[string]string{"": in.text})
	}
	inv.cancelOpenRun(ctx)
	if branch != nil {
		*inv.state = *branch.state
	}
	if err := inv.beginRun(in, to); err != nil {
		return refuse(err)
	}
	inv.advance(ctx)
	inv.noteUnopened()
	return nil
}

func (in *incoming) answers(inv *invocation) bool {
	if !in.hasText || inv.run.status != Waiting {
		return false
	}
	open := inv.journal.questions(inv.header.ID, inv.state)
	return !in.wasBusy || slices.EqualFunc(in.seen, open, func(a, b Question) bool { return a.ID == b.ID })
}

// noteUnusedVars says which vars an answer came with in vain: a run keeps its own.
func (inv *invocation) noteUnusedVars(given map[string]any) {
	kept, _ := inv.graph.bindVars(inv.run.vars) // resuming reports a fault
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !reflect.DeepEqual(given[name], kept[name]) {
			inv.emit(Event{Kind: EventNotice, Text: fmt.Sprintf("vars.%s was not changed: the message is an answer, and its run keeps the vars it began with", name)})
		}
	}
}

// interceptTargets returns where an intercept leads, and nil only for NoIndex.
func (g *Graph) interceptTargets(intercept int) []string {
	if intercept == NoIndex {
		return nil
	}
	return append([]string{}, g.Intercepts[intercept].To...)
}

// intercept returns the index of the first intercept that matches, or NoIndex.
func (inv *invocation) intercept(in *incoming, base *threadState) (int, error) {
	if !in.hasText || len(inv.graph.Intercepts) == 0 {
		return NoIndex, nil
	}
	w := graphRun{program: inv.graph.program, inv: inv, state: new(*base)}
	w.state.input, w.state.values, w.state.visits = in.text, w.migratedValues(base, inv.now()), maps.Clone(base.visits)
	w.state.notes = nil
	w.state.renameNodes(w.renamedIn(base))
	w.countVisitsFromZero()
	var err error
	if w.vars, err = w.bindVars(in.vars); err != nil {
		return NoIndex, err
	}
	scope := w.scope(base.step, inv.now())
	for i, intercept := range w.Intercepts {
		matched, err := evalCondition(intercept.When, &scope)
		if err != nil {
			return NoIndex, fmt.Errorf("intercept: %w", err)
		}
		if matched {
			inv.emit(Event{Kind: EventIntercept, Index: i})
			return i, nil
		}
	}
	return NoIndex, nil
}

func (inv *invocation) beginRun(in *incoming, to []string) (err error) {
	if err := inv.graph.checkFixed(in.vars); err != nil {
		return err
	}
	now := inv.now()
	inv.switchRun(&run{
		id: inv.newRunID(), turn: in.turn, previous: cmp.Or(inv.state.run, in.previousTurn),
		flowHash: inv.graph.Hash, vars: in.vars, claims: in.claims, status: Running, createdAt: now,
	})
	inv.graph.setUsage(Usage{})
	if inv.graph.vars, err = inv.graph.bindVars(in.vars); err != nil {
		return err
	}
	c := &Checkpoint{Source: FromInput, run: inv.run.id}
	if in.hasText {
		c.input = &in.text
	}
	writes, err := inv.graph.startingWrites(in)
	if err != nil {
		return err
	}
	if err := inv.graph.prepare(c, writes, hexDigest(inv.header.ID, inv.run.id), now); err != nil {
		return err
	}
	if to != nil && len(inv.state.holders) > 0 {
		c.holders = map[string]string{}
	}
	if err := inv.graph.planStart(c, to, now); err != nil {
		return err
	}
	inv.record(c)
	inv.run.checkpoint = c.ID
	inv.rememberKey()
	return nil
}
