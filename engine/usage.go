package engine

import (
	"context"
	"math"
	"sync"

	"github.com/graphrun/graphrun/internal/storage/wire"
)

// Usage counts the calls that chat models have answered, their tokens, and what all models cost.
type Usage struct {
	Calls        int
	InputTokens  int
	CachedTokens int // those of InputTokens that the provider read from its cache
	OutputTokens int

	// Cost covers only the models that have a price. See [Usage.KnownCost].
	Cost             float64
	PricedCalls      int // those of Calls that are in Cost
	UnpricedSearches int // requests to embed or rerank that are not
}

// Add adds more to u.
func (u *Usage) Add(more Usage) {
	u.Calls += more.Calls
	u.InputTokens += more.InputTokens
	u.CachedTokens += more.CachedTokens
	u.OutputTokens += more.OutputTokens
	u.Cost += more.Cost
	u.PricedCalls += more.PricedCalls
	u.UnpricedSearches += more.UnpricedSearches
}

func (u *Usage) subtract(less Usage) {
	u.Add(Usage{-less.Calls, -less.InputTokens, -less.CachedTokens, -less.OutputTokens, -less.Cost, -less.PricedCalls, -less.UnpricedSearches})
}

// KnownCost returns the cost, or nil unless every model that was used has a price.
func (u Usage) KnownCost() *float64 {
	if u.PricedCalls < u.Calls || u.UnpricedSearches > 0 {
		return nil
	}
	const steps = 1e10 // the last digits of a sum depend on its order
	return new(math.Round(u.Cost*steps) / steps)
}

// value returns u as expressions read it.
func (u Usage) value() map[string]any {
	entries := map[string]any{
		"calls": u.Calls, "input_tokens": u.InputTokens, "cached_tokens": u.CachedTokens, "output_tokens": u.OutputTokens,
		"total_tokens": u.InputTokens + u.OutputTokens, "cost": nil,
	}
	if cost := u.KnownCost(); cost != nil {
		entries["cost"] = *cost
	}
	return entries
}

// The optional fields of a Usage.
const (
	usageCached wire.Tag = iota + 1
	usageCost
)

func writeUsage(w *wire.Writer, u Usage) {
	if u.CachedTokens != 0 {
		w.Tag(usageCached)
		w.Int(u.CachedTokens)
	}
	if u.Cost != 0 || u.PricedCalls != 0 || u.UnpricedSearches != 0 {
		w.Tag(usageCost)
		w.Float(u.Cost)
		w.Int(u.PricedCalls)
		w.Int(u.UnpricedSearches)
	}
	w.Int(u.Calls)
	w.Int(u.InputTokens)
	w.Int(u.OutputTokens)
}

func readUsage(r *wire.Reader) (u Usage) {
	if r.Tag(usageCached) {
		u.CachedTokens = r.Int()
	}
	if r.Tag(usageCost) {
		u.Cost, u.PricedCalls, u.UnpricedSearches = r.Float(), r.Int(), r.Int()
	}
	u.Calls, u.InputTokens, u.OutputTokens = r.Int(), r.Int(), r.Int()
	return u
}

// A Meter counts the requests that one call of [Task.Do] makes to models. There
// may be several, as when a reply breaks off or a fallback is asked. It travels in
// the call's context, so that a node need do nothing for it. A nil Meter counts nothing.
type Meter struct {
	run *graphRun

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
}

// AdmitSearch asks the run's budget for a request to embed or rerank.
func (m *Meter) AdmitSearch() error {
	if m == nil {
		return nil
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
	m.usage.Add(u)
	m.run.spend(u)
}

// total returns what the call used. The caller's own report counts only if nothing was metered.
func (m *Meter) total(reported Usage) Usage {
	if m.usage == (Usage{}) {
		m.Add(reported)
	}
	return m.usage
}
