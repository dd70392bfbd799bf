package rank

import (
	"math"
	"testing"
)

func TestMeaningIsTheSameForModelsWithOtherRanges(t *testing.T) {
	wide := NewScale([]float32{0.5, 0, 0, 0, 0, 0}, RelatedChunks).WithFamiliarity(0).Meaning(0.5)
	narrow := NewScale([]float32{0.85, 0.7, 0.7, 0.7, 0.7, 0.7}, RelatedChunks).WithFamiliarity(0).Meaning(0.85)
	if wide < 0.4 || math.Abs(wide-narrow) > 1e-3 {
		t.Errorf("%v and %v", wide, narrow)
	}
}

func TestAFewChunksMayAllBeRelated(t *testing.T) {
	for _, cosines := range [][]float32{{0.7}, {0.7, 0.7, 0.1}, {0.98, 0.98}} {
		if got := NewScale(cosines, RelatedChunks).WithFamiliarity(0).Meaning(cosines[0]); got < 0.4 || got > 1 {
			t.Errorf("%v: %v", cosines, got)
		}
	}
}

func TestFusion(t *testing.T) {
	for c, want := range map[struct{ Keywords, Meaning float64 }]float64{
		{Keywords: 0.6}:               0.6,
		{Meaning: 0.6}:                0.6,
		{Keywords: 0.6, Meaning: 0.6}: 0.73,
		{Keywords: 0.3, Meaning: 0.3}: 0.38,
		{Keywords: 1, Meaning: 1}:     1,
	} {
		if got := Fuse(c.Keywords, c.Meaning, FusePower); math.Abs(got-want) > 0.01 {
			t.Errorf("%+v scores %v, want %v", c, got, want)
		}
	}
}
