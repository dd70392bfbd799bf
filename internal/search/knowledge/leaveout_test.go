package knowledge

import (
	"fmt"
	"os"
	"testing"

	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/testkit/leaveout"
)

// These benchmarks are how the ranking's constants are chosen.

// merit counts the order and the threshold alike.
func (f figures) merit() float64 { return (f.at1 + f.at3 + f.finds + f.refuses) / 4 }

var setNames = lists.Map(dataSets, func(set dataSet) string { return set.name })

func BenchmarkLeavingOutASetByWords(b *testing.B) {
	bases, cases, t := map[string]*Base{}, map[string][]Case{}, &rank.Tuned
	for _, set := range setNames {
		bases[set], cases[set] = corpusOf(b, set, nil), casesOf(b, set, "queries", "unanswerable")
	}
	leaveout.Run(os.Stdout, []leaveout.Constant{
		leaveout.Try("Saturation", &t.Saturation, 0.6, 1.2),
		leaveout.Try("LightWeight", &t.LightWeight, 0.25, 1),
		leaveout.Try("LightMissing", &t.LightMissing, 0, 1),
		leaveout.Try("UnseenWeight", &t.UnseenWeight, 0.1, 0.4, 1),
		leaveout.Try("WordsPerTerm", &t.WordsPerTerm, 0.12, 0.2),
		leaveout.Try("MinWords", &t.MinWords, 1, 3),
		leaveout.Try("WordsGain", &t.WordsGain, 1, 1.1),
		leaveout.Try("HeadingStrength", &t.HeadingStrength, 0, 0.3, 0.9),
		leaveout.Try("HeadingOrder", &t.HeadingOrder, 0, 0.7, 2),
	}, setNames, func(set string) (float64, string) {
		f := figuresOf(b, bases[set], searchapi.Query{}, cases[set])
		return f.merit(), f.String()
	})
}

func BenchmarkLeavingOutASetWithVectors(b *testing.B) {
	m, bases, cases, t := models{}, make([]*Base, len(trials)), make([][]Case, len(trials)), &rank.Tuned
	for i, tr := range trials {
		bases[i], cases[i], _ = m.prepare(b, tr)
	}
	leaveout.Run(os.Stdout, []leaveout.Constant{
		leaveout.Try("NearerShare", &t.NearerShare, 0.5, 0.7, 1),
		leaveout.Try("MeaningGain", &t.MeaningGain, 2.1, 2.6),
		leaveout.Try("FamiliarLoss", &t.FamiliarLoss, 0, 0.3, 0.6),
		leaveout.Try("NoLeadWeight", &t.NoLeadWeight, 0, 0.16),
		leaveout.Try("LeadWeight", &t.LeadWeight, 0.08, 0.3, 0.7),
	}, setNames, func(set string) (merit float64, text string) {
		count := 0.0
		for i, tr := range trials {
			if tr.corpus == set {
				f := figuresOf(b, bases[i], searchapi.Query{}, cases[i])
				merit, count, text = merit+f.merit(), count+1, text+fmt.Sprintf("\n\t%-26s %v", tr.label, f)
			}
		}
		return merit / count, text
	})
}
