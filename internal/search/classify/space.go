package classify

import (
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/storage/vector"
)

// maxFloor keeps labels whose examples all mean the same from turning noise into scores.
const maxFloor = 0.9

// A space is the examples' vectors under one embedding model.
type space struct {
	vectors [][]float32
	// floor is the cosine of unrelated texts, which is about 0.1 with some models and
	// 0.75 with others. It is measured as the mean between examples of different labels.
	floor float64
}

func newSpace(vectors [][]float32, groups [][]int) *space {
	// A group's sum times the sum of the earlier groups gives all those pairs at once.
	earlier, sum := make([]float64, len(vectors[0])), make([]float64, len(vectors[0]))
	var cosines float64
	var pairs, seen int
	for _, group := range groups {
		clear(sum)
		for _, i := range group {
			for d, x := range vectors[i] {
				sum[d] += float64(x)
			}
		}
		cosines, pairs, seen = cosines+dot(sum, earlier), pairs+len(group)*seen, seen+len(group)
		for d, x := range sum {
			earlier[d] += x
		}
	}
	return &space{vectors, min(max(cosines/float64(pairs), 0), maxFloor)}
}

// similarities rescales v's cosine with each example, so that unrelated is 0 and the same is 1.
func (s *space) similarities(v []float32) []float64 {
	return lists.Map(s.vectors, func(example []float32) float64 {
		return (float64(vector.Dot(v, example)) - s.floor) / (1 - s.floor)
	})
}

// product compares two examples on that scale. It keeps the floor, since without it
// the numbers would not be dot products, and the regression might have no solution.
func (s *space) product(a, b int) float64 {
	return float64(vector.Dot(s.vectors[a], s.vectors[b])) / (1 - s.floor)
}
