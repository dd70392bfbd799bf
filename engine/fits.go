package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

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
	_, err = p.adjustments(s.state, suppliedAnew, false)
	if err = errors.Join(err, cmp.Or(p.checkPending(s.state), p.checkOpenQuestions(s.journal))); err != nil {
		return refuse(fmt.Errorf("thread %q: %w", thread, err))
	}
	return nil
}
