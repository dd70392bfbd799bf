package terms

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func termsOf(text string) []Term { return new(Analyzer).Append(nil, text) }

func TestSpellingsOfOneThingGiveTheSameTerms(t *testing.T) {
	for _, c := range [][2]string{
		{"Returning PARCELS", "return parcel"},
		{"how do I get the refund", "get refund"},
		{"ＶＩＳＡ　１２３", "visa 123"},
		{"café cafe\u0301 Straße", "cafe cafe strasse"},
		{"ofﬁce in\u00advoice", "office invoice"},
		{"Ada's, Ada’s", "Ada Ada"},
		{"we don't ship, and won’t", "ship"},
		{"bought children", "buying child"},
		{"1,000 items.", "1000 item"},
		{"ΟΔΌΣ Привет", "οδος привет"},
		{"⽤⼾", "用戶"},
		{"ｶﾞｲﾄﾞ", "ガイド"},
		{"用iPhone付", "用 iphone 付"},
		{"snake\xffword _case_", "snake word case"},
		{"WHO SHIPS IT", "ship"},
	} {
		if got := termsOf(c[0]); len(got) == 0 || !slices.Equal(got, termsOf(c[1])) {
			t.Errorf("%q and %q give different terms", c[0], c[1])
		}
	}
}

func TestTermCounts(t *testing.T) {
	for text, want := range map[string]int{
		"":                0,
		"to be or not":    0,
		"退货政策":            7,
		"退货，政策":           6,
		"version 3.5.1":   2,
		"1,2,3":           3,
		"ship to the US":  2,
		"write to us":     1,
		"size S, T-shirt": 5,
		"हिन्दी भाषा":     2,
		"배송비":             5,
	} {
		if got := len(termsOf(text)); got != want {
			t.Errorf("%q gives %d terms, want %d", text, got, want)
		}
	}
}

func FuzzSpansLieInOrderWithinTheText(f *testing.F) {
	f.Add("I live in Leeds. 我想退货，怎么办？ it's 1,000 ｶﾞ ค่าส่ง")
	f.Add("Wi-Fi's e‑mail-2 10-15 m^2 iPhone 15 256GB 货-a- it's-a")
	f.Fuzz(func(t *testing.T, text string) {
		end := -1
		for _, s := range NewQuery(text, map[string][]string{text: {text}}).Spans(text) {
			if s.Start <= end || s.End <= s.Start || s.End > len(text) {
				t.Fatalf("span %v after %d", s, end)
			}
			end = s.End
		}
	})
}

// The text has 250,000 words, drawn from 8,000 by Zipf's law.
func BenchmarkAnalyze(b *testing.B) {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 2, 8000)
	var text strings.Builder
	for range 250_000 {
		n := zipf.Uint64()
		fmt.Fprintf(&text, "%ca%co%c%s ", 'a'+n%26, 'a'+n/26%26, 'a'+n/676, []string{"", "s", "ing", "ed,"}[n%4])
	}
	var list []Term
	for b.Loop() {
		list = new(Analyzer).Append(list[:0], text.String())
	}
}
