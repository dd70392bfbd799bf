package vector

import (
	"cmp"
	"math"
	"slices"
)

// A Ranking keeps the values with the highest scores. Of equal scores the one
// added first wins, and a score that is not a number never does.
//
// It gathers up to twice its limit, then sorts them and keeps the best. The lowest
// score kept is the threshold that later values must exceed.
type Ranking[T any] struct {
	limit     int
	threshold float32
	kept      []scored[T]
}

type scored[T any] struct {
	score float32
	value T
}

// NewRanking returns a Ranking of at most limit values.
func NewRanking[T any](limit int) *Ranking[T] {
	return &Ranking[T]{limit: limit, threshold: float32(math.Inf(-1))}
}

// Admits reports whether Add would keep a value with this score.
func (r *Ranking[T]) Admits(score float32) bool { return score > r.threshold && r.limit > 0 }

// Add offers a value.
func (r *Ranking[T]) Add(score float32, value T) {
	if !r.Admits(score) {
		return
	}
	r.kept = append(r.kept, scored[T]{score, value})
	if len(r.kept)/2 >= r.limit {
		r.cut()
		r.threshold = r.kept[r.limit-1].score
	}
}

func (r *Ranking[T]) cut() {
	slices.SortStableFunc(r.kept, func(a, b scored[T]) int { return cmp.Compare(b.score, a.score) })
	r.kept = r.kept[:min(len(r.kept), max(r.limit, 0))]
}

// Sorted returns the values kept, the highest score first.
func (r *Ranking[T]) Sorted() []T {
	r.cut()
	var values []T
	for _, one := range r.kept {
		values = append(values, one.value)
	}
	return values
}
