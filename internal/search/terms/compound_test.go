package terms

import (
	"slices"
	"testing"
)

func TestACompoundIsFoundInEachSpelling(t *testing.T) {
	for _, spellings := range [][]string{
		{"iPhone15", "iPhone 15", "iphone-15"},
		{"wifi", "Wi-Fi", "Wi‑Fi"},
		{"email", "e-mail", "E-mails"},
		{"E1042", "E-1042", "E 1042"},
		{"256GB", "256 GB"},
		{"XJ200B", "XJ-200-B"},
		{"A4", "A-4"},
		{"km2", "km^2", "km²"},
		{"coopérer", "co-opérer"},
	} {
		for _, query := range spellings {
			for _, written := range spellings {
				if got := scoreAmong([]string{"见" + written + "。", "Parcels ship."}, query, nil, 0); got < 0.8 {
					t.Errorf("%q scores %.2f on %q", query, got, written)
				}
			}
		}
	}
}

func TestOtherWordsAreNoSpellingOfACompound(t *testing.T) {
	for query, text := range map[string]string{
		"1015":      "10-15 days",
		"103":       "10^3 litres",
		"10 15":     "1015",
		"iPhone 15": "iPhone14",
		"E1042":     "E-1043 and E-104",
		"A380":      "380 seats",
		"B2":        "plan B takes 2 days",
		"carpet":    "car pet, car - pet",
	} {
		if got := scoreAmong([]string{text, "Parcels ship."}, query, nil, 0); got >= 0.4 {
			t.Errorf("%q scores %.2f on %q", query, got, text)
		}
	}
}

func TestACompoundIsMarkedWhole(t *testing.T) {
	for query, want := range map[string][]Span{"wifi": {{4, 9}}, "Wi-Fi": {{4, 9}}, "fi": {{7, 9}}} {
		if got := NewQuery(query, nil).Spans("Use Wi-Fi here"); !slices.Equal(got, want) {
			t.Errorf("%q marks %v, want %v", query, got, want)
		}
	}
}

func TestTheLetterOfACodeCountsThoughItIsAStopWord(t *testing.T) {
	texts := []string{"Expenses above 100 pounds", "Parcels ship."}
	if a, b := scoreAmong(texts, "A-100", nil, 0), scoreAmong(texts, "B-100", nil, 0); a > b {
		t.Errorf("A-100 scores %.2f on the bare number, and B-100 only %.2f", a, b)
	}
}
