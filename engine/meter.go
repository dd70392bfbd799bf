package engine

import (
	"cmp"
	"context"
	"sync"
)

// A Meter counts the requests that one call of [Task.Do] makes to models. There
// may be several, as when a reply breaks off or a fallback is asked. It travels in
// the call's context, so that a node need do nothing for it. A nil Meter counts nothing.
type Meter struct {
	run *graphRun

	// In place of run, for a meter of a SharedBudget:
	shared *SharedBudget
	outer  *Meter

	mu         sync.Mutex
	spare      bool // the budget has counted a call that has not been made
	turnedAway bool // a server has refused one
	usage      Usage
}

type meterKey struct{}

// MeterOf returns the meter of the call that ctx was made for, or nil.
func MeterOf(ctx context.Context) *Meter {
	m, _ := ctx.Value(meterKey{}).(*Meter)
	return m
}

// AdmitChat asks the run's budget for a request to a chat model, just before it is sent.
func (m *Meter) AdmitChat(ctx context.Context) error {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shared != nil {
		return m.admitShared(ctx)
	}
	if m.spare {
		// Others may have used up the tokens while this one waited for its turn.
		err := m.run.admit(forSending)
		m.spare = err != nil
		return err
	}
	if err := m.run.admit(forCall); err != nil {
		return err
	}
	return m.run.inv.save(ctx)
}

// TurnedAway says that the server refused the latest request for its rate or its form,
// and did no work on it. The next request is then the same call.
func (m *Meter) TurnedAway() {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spare, m.turnedAway = true, true
	m.outer.TurnedAway()
}

// AdmitSearch asks the run's budget for a request to embed or rerank.
func (m *Meter) AdmitSearch() error {
	if m == nil {
		return nil
	}
	if m.shared != nil {
		return cmp.Or(m.shared.admit(forSearch), m.outer.AdmitSearch())
	}
	return m.run.admit(forSearch)
}

// Add counts what a request has used.
func (m *Meter) Add(u Usage) {
	if m == nil || u == (Usage{}) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.usage.Add(u); m.shared != nil {
		m.shared.spend(u)
		m.outer.Add(u)
	} else {
		m.run.spend(u)
	}
}

// Used returns what has been counted.
func (m *Meter) Used() Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.usage
}

// total returns what the call used. The caller's own report counts only if nothing was metered.
func (m *Meter) total(reported Usage) Usage {
	if m.usage == (Usage{}) {
		m.Add(reported)
	}
	return m.usage
}
