package engine

import (
	"context"
	"sync"
)

// A SharedBudget bounds the requests of many runs together, such as those of an evaluation.
type SharedBudget struct {
	Budget Budget
	Name   string // of what it bounds, for the error

	mu      sync.Mutex
	spent   spending
	refusal error
}

// Meter returns a context whose requests count against b, as well as against the run that makes them.
func (b *SharedBudget) Meter(ctx context.Context) (context.Context, *Meter) {
	m := &Meter{shared: b, outer: MeterOf(ctx)}
	return context.WithValue(ctx, meterKey{}, m), m
}

// Spent returns what the requests have used, and the error of the first that was refused.
func (b *SharedBudget) Spent() (Usage, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent.usage, b.refusal
}

func (b *SharedBudget) admit(d demand) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	exhausted := b.spent.meet(b.Budget, d)
	if exhausted == "" {
		return nil
	}
	if b.refusal == nil {
		b.refusal = budgetError(b.Name + " has reached its budget of " + exhausted)
	}
	return b.refusal
}

func (b *SharedBudget) spend(u Usage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent.usage.Add(u)
}

// admitShared asks the run first, so that what a run refuses takes nothing from the others.
func (m *Meter) admitShared(ctx context.Context) error {
	if err := m.outer.AdmitChat(ctx); err != nil {
		return err
	}
	d := forCall
	if m.spare {
		d, m.spare = forSending, false
	}
	return m.shared.admit(d)
}
