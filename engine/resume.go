package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Resume goes on with a thread's open run, after a question, a pause, a failure
// or a crash. An answer is keyed by its question's id, or by a prefix that fits
// no other, so "" suits a lone question. A run that has ended stays as it is.
func (r *Runner) Resume(ctx context.Context, target Target, answers map[string]string, options Options) (*Result, error) {
	return r.resume(ctx, request{Target: target}, nil, answers, options)
}

func (r *Runner) resume(ctx context.Context, req request, writes []write, answers map[string]string, options Options) (*Result, error) {
	if req.At == Origin {
		return nil, refusef("no run has begun at checkpoint %s; start one there with a message or input", Origin)
	}
	req.serve = func(inv *invocation, branch *branchPoint) error {
		if branch == nil && (req.At == "" || len(answers) > 0) { // an answer does not change its run's vars
			return inv.resume(ctx, writes, answers)
		}
		if branch != nil {
			if err := inv.edit(ctx, branch, writes); err != nil {
				return err
			}
		}
		if err := inv.overrideVars(req.vars); err != nil {
			return err
		}
		if branch == nil {
			return inv.resume(ctx, writes, nil)
		}
		return inv.rerun(ctx, answers)
	}
	return r.handle(ctx, req, options)
}

func (inv *invocation) resume(ctx context.Context, writes []write, answers map[string]string) error {
	if !inv.run.status.open() && len(answers) == 0 && len(writes) == 0 {
		return nil
	}
	if inv.run.status == Paused && len(answers) > 0 {
		return refusef("thread %q is paused, not waiting for an answer; resume it without one first", inv.header.ID)
	}
	answers, err := inv.matchAnswers(answers)
	if err != nil {
		return err
	}
	if err := inv.graph.checkOpenQuestions(inv.journal, answers); err != nil {
		return refusef("thread %q cannot go on: %w", inv.header.ID, err)
	}
	inv.answer(answers)
	writes = slices.DeleteFunc(writes, func(w write) bool {
		edits, isEdits := w.value.([]edit)
		return isEdits && len(edits) == 0
	})
	if len(writes) > 0 || inv.graph.isOutdated() {
		err = inv.edit(ctx, nil, writes)
	}
	if err == nil {
		err = inv.makeReady()
	}
	if err != nil {
		return err
	}
	inv.rememberKey()
	inv.advance(ctx)
	return nil
}

// rerun goes on from a new branch. Its questions have to be asked anew before
// they can be answered.
func (inv *invocation) rerun(ctx context.Context, answers map[string]string) error {
	if len(answers) > 0 && len(inv.state.next) == 0 {
		return refusef("no question follows that checkpoint")
	}
	if err := inv.makeReady(); err != nil {
		return err
	}
	inv.rememberKey()
	inv.advance(ctx)
	if len(answers) == 0 {
		return nil
	}
	if answers, err := inv.matchAnswers(answers); err != nil {
		inv.emit(Event{Kind: EventNotice, Text: "the answer was not used: " + err.Error()})
	} else {
		inv.answer(answers)
		inv.advance(ctx)
	}
	return nil
}

// makeReady checks that the graph can take the current run's next step.
func (inv *invocation) makeReady() (err error) {
	if err = inv.graph.checkPending(inv.state); err != nil {
		return refusef("thread %q cannot go on: %w", inv.header.ID, err)
	}
	if inv.graph.vars, err = inv.graph.bindVars(inv.run.vars); err != nil {
		return refusef("thread %q cannot go on: %w", inv.header.ID, err)
	}
	inv.graph.countVisitsFromZero()
	return nil
}

// checkOpenQuestions reports an open question whose node is gone from its subflow, or whose
// tool is gone from its node. The step would be replayed without it, and the answer lost.
// A refusal does no harm in the second case, and is the way to go on without the tool.
func (g *Graph) checkOpenQuestions(j *journal, answers map[string]string) error {
	for _, key := range j.openKeys() {
		q := j.entries[key].question
		tool := q.tool
		if said, isAnswered := answers[key]; isAnswered && isRefusal(said) {
			tool = ""
		}
		if err := g.checkQuestion(q.node, tool); err != nil {
			return fmt.Errorf("it waits on the question of %s, but %w", q.node, err)
		}
	}
	return nil
}

// checkQuestion checks that a name such as parent/child still leads to a node, which has the tool if one is named.
func (g *Graph) checkQuestion(name, tool string) error {
	p, err := g.link()
	if err != nil {
		return err
	}
	name, child, nested := strings.Cut(name, "/")
	at, err := p.resolve([]string{p.presentName(name)})
	if err != nil {
		return withRenameHint(err)
	}
	switch node := &p.Nodes[at[0]]; {
	case !nested && tool != "" && node.HasTool != nil && !node.HasTool(tool):
		return fmt.Errorf("that no longer has the tool %s; put the tool back, or answer no", tool)
	case nested && node.Subflows != nil:
		err = fmt.Errorf("node %q no longer runs the flow that has %q", name, child)
		for _, subflow := range node.Subflows {
			if err = subflow.checkQuestion(child, tool); err == nil {
				break
			}
		}
	}
	return err
}

// Fits reports why the Runner's graph could not go on with a stored thread.
func (r *Runner) Fits(ctx context.Context, thread string) error {
	p, err := r.graph.link()
	if err != nil {
		return refuse(err)
	}
	var s commitBuffer
	if err := viewThread(ctx, r.store, thread, func(v view) error { return s.loadHead(v, nil) }); err != nil {
		return err
	}
	if err := checkOwner(s.header, r.graph.Name, ""); err != nil {
		return err
	}
	var suppliedAnew []write // a new run sets these whatever they hold
	for i := range p.Fields {
		if f := &p.Fields[i]; f.PerRun && !s.run.status.open() {
			suppliedAnew = append(suppliedAnew, write{field: f, overwrite: true})
		}
	}
	_, err = p.adjust(s.state, suppliedAnew, false, time.Now())
	s.state.renameNodes(p.renamedIn(s.state))
	if err = errors.Join(err, cmp.Or(p.checkPending(s.state), p.checkOpenQuestions(s.journal, nil))); err != nil {
		return refuse(fmt.Errorf("thread %q: %w", thread, err))
	}
	return nil
}
