package rank

import (
	"math"
	"slices"
	"testing"
)

// byMeaning scores the first of some cosines, for a query whose words no text has.
func byMeaning(cosines ...float32) float64 {
	scale := NewScale(len(cosines), func(i int) float32 { return cosines[i] })
	return Score(Strength(0, scale.Meaning(cosines[0]), 0))
}

func TestMeaningIsTheSameForModelsWithOtherRanges(t *testing.T) {
	wide, narrow := byMeaning(0.6, 0.2, 0.2, 0.2, 0.2, 0.2), byMeaning(0.85, 0.7, 0.7, 0.7, 0.7, 0.7)
	if wide < 0.4 || math.Abs(wide-narrow) > 1e-3 {
		t.Errorf("%v and %v", wide, narrow)
	}
}

func TestTheThresholdHoldsAmongAFewTexts(t *testing.T) {
	for _, related := range [][]float32{{0.7}, {0.6, 0.1}, {0.7, 0.5}, {0.7, 0.7, 0.1}, {0.98, 0.98}, {0.87, 0.75}, {0.87, 0.76, 0.74}} {
		if got := byMeaning(related...); got < 0.4 || got > 1 {
			t.Errorf("%v scores %v", related, got)
		}
	}
	for _, unrelated := range [][]float32{{0.2}, {0.2, 0.1}, {0.25, 0.1, -0.1}, {0.77, 0.74}, {0.78, 0.76, 0.73}} {
		if got := byMeaning(unrelated...); got >= 0.4 {
			t.Errorf("%v scores %v", unrelated, got)
		}
	}
}

func TestWordsAloneKeepTheirStrength(t *testing.T) {
	if got := Score(Strength(1, 0, 1)); got != 0.4 {
		t.Errorf("a strength of 1 scores %v", got)
	}
}

func TestWordsDecideOnlyWhereTextsLeadByThem(t *testing.T) {
	for name, c := range map[string]struct {
		words []float64 // the model prefers the last text
		want  int
	}{
		"a name in one text":     {[]float64{1.4, 0.3, 0.2, 0.2, 0.2, 0.2}, 0},
		"a code in many texts":   {[]float64{1.4, 1.3, 1.3, 1.3, 1.3, 1.3, 1.3, 1.3, 0}, 0},
		"words that all repeat":  {[]float64{0.9, 0.9, 0.8, 0.8, 0.8, 0.3}, 5},
		"no word in any of them": {[]float64{0, 0}, 1},
	} {
		meanings := slices.Repeat([]float64{0.3}, len(c.words))
		meanings[len(meanings)-1] = 0.6
		if keys := Order(c.words, meanings, 0.6); slices.Index(keys, slices.Max(keys)) != c.want {
			t.Errorf("%s: the keys are %v", name, keys)
		}
	}
}

func TestKeysOrderTheScoresOfTheStrengths(t *testing.T) {
	if got, want := Scores([]float64{1, 3, 1, 0}, []float64{2, 1, 1, 0}), []float64{0.4, Score(2), 0.4, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
