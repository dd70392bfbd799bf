package vector

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(n int) []float32 {
	rng := rand.New(rand.NewPCG(uint64(n), 1))
	v := make([]float32, n)
	for i := range v {
		v[i] = rng.Float32() - 0.5
	}
	return v
}

func TestDotMatchesExactArithmeticAtEveryLength(t *testing.T) {
	for n := range 150 {
		a, b := random(n), random(n + 3)[1:]
		var want float64
		for i := range a {
			want += float64(a[i]) * float64(b[i])
		}
		for _, got := range []float32{Dot(a, b), Dot(b, a), portableDot(a, b[:n])} {
			if math.Abs(float64(got)-want) > 1e-5 {
				t.Errorf("%d dimensions: got %v, want %v", n, got, want)
			}
		}
	}
}

func TestBytesRoundTripAtAnyAlignment(t *testing.T) {
	if got := AppendBytes(nil, []float32{1}); string(got) != "\x00\x00\x80\x3f" {
		t.Errorf("1 is written as %x", got)
	}
	v := random(33)
	for offset := range 5 {
		data := AppendBytes(make([]byte, offset), v)[offset:]
		if got := FromBytes(data); !slices.Equal(got, v) {
			t.Errorf("offset %d: got %v", offset, got)
		}
	}
}

func TestRankingEqualsAStableSort(t *testing.T) {
	scores := random(200)
	var order []int
	for i := range scores {
		scores[i] = float32(int(scores[i] * 20))
		order = append(order, i)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	for _, limit := range []int{-1, 0, 1, 7, 200, math.MaxInt} {
		ranking := NewRanking[int](limit)
		ranking.Add(float32(math.NaN()), -1)
		for i, score := range scores {
			ranking.Add(score, i)
		}
		if got, want := ranking.Sorted(), order[:min(max(limit, 0), 200)]; !slices.Equal(got, want) {
			t.Errorf("limit %d: got %v, want %v", limit, got, want)
		}
	}
}

func BenchmarkScan100000By384(b *testing.B) {
	query, all := random(384), random(100_000*384)
	b.SetBytes(int64(4 * len(all)))
	for b.Loop() {
		for row := range slices.Chunk(all, len(query)) {
			Dot(query, row)
		}
	}
}
