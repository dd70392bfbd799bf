package engine

import (
	"cmp"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

// A ledger sums up a task's dealings with the outside. Ledgers are merged in
// the graph's order, so that the sum does not depend on who finished first.
type ledger struct {
	usage        Usage
	model        string
	fresh        bool      // some call was really made, not replayed
	latest       time.Time // of any call or answer
	answer       *Answer   // the user's latest
	said         []string
	spoke        bool // to the user, in this try of the step or an earlier one
	course       course
	waitingOn    []string // journal keys
	denials      []string // the journal keys of refusals that no node has dealt with
	retryForgets []string // the journal keys of model replies and caught failures
	cacheable    []store.Entry
	exchanges    []Exchange
	caughtInside []Failure // in subflows
}

func (l *ledger) merge(other *ledger) {
	l.usage.add(other.usage)
	l.model = cmp.Or(other.model, l.model)
	l.fresh = l.fresh || other.fresh
	l.reach(other.latest)
	if other.answer != nil && (l.answer == nil || !other.answer.At.Before(l.answer.At)) {
		l.answer = other.answer
	}
	l.said = append(l.said, other.said...)
	l.spoke = l.spoke || other.spoke
	l.course += other.course
	l.waitingOn = append(l.waitingOn, other.waitingOn...)
	l.denials = append(l.denials, other.denials...)
	l.retryForgets = append(l.retryForgets, other.retryForgets...)
	l.cacheable = append(l.cacheable, other.cacheable...)
	l.exchanges = append(l.exchanges, other.exchanges...)
	l.caughtInside = append(l.caughtInside, other.caughtInside...)
}

func (l *ledger) reach(at time.Time) {
	if at.After(l.latest) {
		l.latest = at
	}
}
