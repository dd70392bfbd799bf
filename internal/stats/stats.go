// Package stats has the intervals and the paired test for scores, which lie in 0..1.
package stats

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Alpha is the chance that an interval misses the true mean.
const Alpha = 0.05

// Epsilon is the most by which two equal means may differ through rounding.
const Epsilon = 1e-9

// Mean returns 0 for no values.
func Mean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += v
	}
	return sum / float64(max(len(values), 1))
}

// Interval returns the 95% interval of the mean of scores: Wilson's if each is 0 or 1, and otherwise Student's.
func Interval(scores []float64) (low, high float64) {
	n, mean := float64(len(scores)), Mean(scores)
	centre, half := mean, 1.0
	switch isFraction := func(v float64) bool { return v != 0 && v != 1 }; {
	case n > 0 && !slices.ContainsFunc(scores, isFraction):
		z := mathext.NormalQuantile(1 - Alpha/2)
		centre, half = (n*mean+z*z/2)/(n+z*z), z*math.Sqrt(n*mean*(1-mean)+z*z/4)/(n+z*z)
	case n > 1:
		var squares float64
		for _, v := range scores {
			squares += (v - mean) * (v - mean)
		}
		freedom := n - 1
		t := math.Sqrt(freedom * (1/mathext.InvRegIncBeta(freedom/2, 0.5, Alpha) - 1))
		half = t * math.Sqrt(squares/freedom/n)
	}
	return max(min(centre-half, mean), 0), min(max(centre+half, mean), 1)
}

// SignFlip tests the changes of paired scores. It returns the chance of a total at least as far
// in the same direction, if each change had been as likely to go the other way. That is exact
// if the changes are of one size, where it is McNemar's test, or are few; otherwise it is sampled.
func SignFlip(changes []float64) float64 {
	var sizes []float64
	var total float64
	for _, change := range changes {
		if math.Abs(change) > Epsilon {
			sizes, total = append(sizes, math.Abs(change)), total+change
		}
	}
	if sizes == nil {
		return 1
	}
	slices.Sort(sizes) // so that the order of the cases does not matter
	if n := float64(len(sizes)); sizes[len(sizes)-1]-sizes[0] <= Epsilon {
		most := math.Round((n + math.Abs(total)/sizes[0]) / 2)
		return mathext.RegIncBeta(most, n-most+1, 0.5)
	}
	return flipAtRandom(sizes, math.Abs(total))
}

func flipAtRandom(sizes []float64, total float64) float64 {
	const bits, samples = 16, 1 << 16
	exact, random, reached := len(sizes) <= bits, rand.NewPCG(1, 1), 0 // a fixed seed, so that a verdict can be repeated
	for sample := range uint64(samples) {
		signs, sum := sample, 0.0
		for i, size := range sizes {
			if !exact && i%64 == 0 {
				signs = random.Uint64()
			}
			sum, signs = sum+size*(float64(signs&1)*2-1), signs>>1
		}
		if sum >= total-Epsilon {
			reached++
		}
	}
	if exact {
		return float64(reached) / samples
	}
	return float64(reached+1) / (samples + 1) // what was seen is one of the samples
}

// Threshold returns the chance below which one of several tests counts. Together they
// then err in at most Alpha of all tries, and a single one as seldom as one end of an interval.
func Threshold(tests int) float64 { return Alpha / float64(max(tests, 2)) }
