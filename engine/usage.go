package engine

import (
	"math"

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
