// Package pace splits a long job on a store into short transactions. Others
// wait for one of those at most, and an interrupted job stops between two.
package pace

import (
	"context"
	"time"
)

// What a transaction spends on a record. A page of its bytes costs as much as reading it.
const (
	Read   = 1
	Remove = 8
)

// Limit is what one transaction may spend.
const Limit = 4096

const (
	pageSize = 4096
	duration = 5 * time.Millisecond
	// longestRest is for a step that was slow because it waited for a lock.
	longestRest = 250 * time.Millisecond
	// atomic is what a transaction may spend however slow the machine is, so that a small job is never split.
	atomic = Limit / 8
)

// A Budget is the work that is left to one transaction.
type Budget struct {
	Spent int

	limit    int
	deadline time.Time
}

// NewBudget returns the budget of a transaction that begins now, times scale.
func NewBudget(scale int) *Budget {
	return &Budget{limit: scale * Limit, deadline: time.Now().Add(time.Duration(scale) * duration)}
}

// Cost returns what it costs to read or remove a record of some bytes.
func Cost(action, bytes int) int { return action + bytes/pageSize }

// Spend counts work that has been done.
func (b *Budget) Spend(cost int) { b.Spent += cost }

// Exhausted reports whether the transaction should end.
func (b *Budget) Exhausted() bool {
	return b.Spent >= b.limit || b.Spent >= atomic && time.Now().After(b.deadline)
}

// Repeat calls step until it is done or fails, or ctx ends, and rests after each call.
func Repeat(ctx context.Context, step func() (done bool, err error)) error {
	for {
		began := time.Now()
		if done, err := step(); done || err != nil {
			return err
		}
		if err := Rest(ctx, began); err != nil {
			return err
		}
	}
}

// Rest leaves the store to others for as long as a step has had it. A turn takes
// several transactions, and would otherwise wait for a step before each of them.
func Rest(ctx context.Context, began time.Time) error {
	select {
	case <-time.After(min(time.Since(began), longestRest)):
	case <-ctx.Done():
	}
	return ctx.Err()
}
