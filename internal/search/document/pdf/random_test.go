package pdf

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Whatever is taken for a table, a column or a paragraph, each word must come out.
func TestNoLayoutLosesAWord(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...float64) float64 { return from[random.IntN(len(from))] }
		var words []string
		pages := make([]string, 2)
		for i := range pages {
			columns, y := 1+random.IntN(5), 580.0
			for range 3 + random.IntN(15) {
				y -= pick(6, 12, 12, 12, 16, 16, 24)
				for column := range columns {
					x, word := 50+110*float64(column), fmt.Sprintf([]string{"%d.50", "w%dx", "Item%dx", "Label%d:", "n%d and so on"}[random.IntN(5)], 1000+len(words))
					if random.IntN(4) > 0 {
						words = append(words, strings.Fields(word)[0])
						pages[i] += fmt.Sprintf("/%c %g Tf ", "FFFB"[random.IntN(4)], pick(10, 10, 10, 10, 8, 14)) + at(x+pick(0, 0, 0, 20), y, word)
					}
					if seed%2 == 0 && random.IntN(5) > 0 {
						pages[i] += strokes([4]float64{x - 5, y - 4, x - 5, y + 20}, [4]float64{x - 5, y - 4, x + 105, y - 4})
					}
				}
			}
		}
		got, err := Read(t.Context(), book(pages...), nil)
		text := strings.Join(outline(got), "\n")
		for _, word := range words {
			if err != nil || !strings.Contains(text, word) {
				t.Fatalf("layout %d lacks %q, with error %v:\n%s", seed, word, err, text)
			}
		}
	}
}
