package stats

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"
)

func repeated(v float64, n int) []float64 { return slices.Repeat([]float64{v}, n) }

func TestIntervalsOfKnownScores(t *testing.T) {
	for _, c := range []struct {
		scores    []float64
		low, high float64
	}{
		{append(repeated(1, 7), 0), 0.5291, 0.9776},
		{repeated(1, 10), 0.7225, 1},
		{repeated(0, 10), 0, 0.2775},
		{[]float64{0.4, 0.5, 0.6}, 0.2516, 0.7484},
		{[]float64{0.5, 1, 1}, 0.1162, 1},
		{[]float64{0.5}, 0, 1},
	} {
		if low, high := Interval(c.scores); math.Abs(low-c.low) > 1e-4 || math.Abs(high-c.high) > 1e-4 {
			t.Errorf("%v: got %.4f to %.4f, want %v to %v", c.scores, low, high, c.low, c.high)
		}
	}
}

func TestSignFlipOfKnownChanges(t *testing.T) {
	for _, c := range []struct {
		changes []float64
		want    float64
	}{
		{repeated(0, 5), 1},
		{append(repeated(-1, 6), 0, 0), 1.0 / 64},
		{[]float64{-1, -1, -1, 1}, 5.0 / 16},
		{[]float64{1, -1}, 0.75},
		{[]float64{-0.5, -0.3, 0.1}, 2.0 / 8},
	} {
		if got := SignFlip(c.changes); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%v: got %v, want %v", c.changes, got, c.want)
		}
	}
}

func TestAgainstSciPy(t *testing.T) {
	python := os.Getenv("GRAPHRUN_TEST_PYTHON")
	if python == "" {
		t.Skip("GRAPHRUN_TEST_PYTHON is not set")
	}
	type sample struct{ Scores, Changes []float64 }
	var samples []sample
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{2, 3, 8, 14, 40, 200, 1000} {
		for _, steps := range []float64{1, 1, 1, 3, 1e6} { // true or false, three repeats, and any number
			score := func(lean float64) float64 { return math.Round(math.Pow(random.Float64(), lean)*steps) / steps }
			var s sample
			for range n {
				s.Scores, s.Changes = append(s.Scores, score(0.4)), append(s.Changes, score(0.5)-score(0.4))
			}
			samples = append(samples, s)
		}
	}
	input, _ := json.Marshal(samples)
	cmd := exec.Command(python, "testdata/reference.py")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	var wants []struct{ Low, High, P, Tolerance float64 }
	if err != nil || json.Unmarshal(output, &wants) != nil || len(wants) != len(samples) {
		t.Fatalf("%v: %s", err, output)
	}
	for i, want := range wants {
		low, high := Interval(samples[i].Scores)
		if p := SignFlip(samples[i].Changes); math.Abs(low-want.Low) > 1e-9 || math.Abs(high-want.High) > 1e-9 || math.Abs(p-want.P) > want.Tolerance {
			t.Errorf("sample %d: got %v to %v and p = %v, want %+v", i, low, high, p, want)
		}
	}
}
