package engine

import (
	"cmp"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

// taskEffects records what a task did outside the state: calls, questions and
// replies. Those of a step are merged in the graph's order, so that the result
// does not depend on which task finished first.
type taskEffects struct {
	usage        Usage
	model        string
	fresh        bool      // some call was really made, not replayed
	latest       time.Time // of any call or answer
	answer       *Answer   // the user's latest
	said         []string
	shownToUser  bool // to the user, in this try of the step or an earlier one
	fingerprint  replayFingerprint
	waitingOn    []string // journal keys
	denials      []string // the journal keys of refusals that no node has dealt with
	dropOnRetry  []string // the journal keys of model replies and caught failures
	cacheable    []store.Entry
	exchanges    []Exchange
	caughtInside []Failure // in subflows
}

func (l *taskEffects) merge(other *taskEffects) {
	l.usage.Add(other.usage)
	l.model = cmp.Or(other.model, l.model)
	l.fresh = l.fresh || other.fresh
	l.noteTime(other.latest)
	if other.answer != nil && (l.answer == nil || !other.answer.At.Before(l.answer.At)) {
		l.answer = other.answer
	}
	l.said = append(l.said, other.said...)
	l.shownToUser = l.shownToUser || other.shownToUser
	l.fingerprint += other.fingerprint
	l.waitingOn = append(l.waitingOn, other.waitingOn...)
	l.denials = append(l.denials, other.denials...)
	l.dropOnRetry = append(l.dropOnRetry, other.dropOnRetry...)
	l.cacheable = append(l.cacheable, other.cacheable...)
	l.exchanges = append(l.exchanges, other.exchanges...)
	l.caughtInside = append(l.caughtInside, other.caughtInside...)
}

func (l *taskEffects) noteTime(at time.Time) {
	if at.After(l.latest) {
		l.latest = at
	}
}
