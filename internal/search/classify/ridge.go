package classify

import "math"

// penalty is the ridge regression's. A lower one fits the examples more closely.
const penalty = 0.3

// A triangle is the lower half of a symmetric matrix: row i has i+1 numbers.
type triangle [][]float64

func newTriangle(n int) triangle {
	t, numbers := make(triangle, n), make([]float64, n*(n+1)/2)
	for i := range t {
		t[i], numbers = numbers[:i+1], numbers[i+1:]
	}
	return t
}

// ridge returns the weights with which some examples best add up to a text, given their
// dot products with each other and with it. It solves (among + penalty·I)·w = withText
// by Cholesky's method, and overwrites among.
func ridge(among triangle, withText []float64) []float64 {
	w := make([]float64, len(withText))
	for i, row := range among {
		for j := range i {
			row[j] = (row[j] - dot(row[:j], among[j])) / among[j][j]
		}
		row[i] = math.Sqrt(max(row[i]-dot(row[:i], row)+penalty, penalty)) // only rounding could make it less
		w[i] = (withText[i] - dot(row[:i], w)) / row[i]
	}
	for i := len(w) - 1; i >= 0; i-- {
		w[i] /= among[i][i]
		for j := range i {
			w[j] -= among[i][j] * w[i]
		}
	}
	return w
}

// dot reads as many numbers as a has.
func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}
