package terms

import (
	"testing"

	"github.com/graphrun/graphrun/internal/search/rank"
)

var collection = []string{
	"Refunds reach your card in five days.",
	"Parcels ship in two days.",
	"Gift cards never expire.",
	"会员可以免费退货。",
	"员工下单后两天发货。",
	"发票在邮件里。",
}

// scoreOf scores one text of the collection.
func scoreOf(query string, expand map[string][]string, text int) float64 {
	return scoreAmong(collection, query, expand, text)
}

func scoreAmong(texts []string, query string, expand map[string][]string, text int) float64 {
	q := NewQuery(query, expand)
	holding, matches := make([]int, len(q.Terms())), make([]Match, len(q.Terms()))
	for at, other := range texts {
		counts := map[Term]float64{}
		for _, term := range termsOf(other) {
			counts[term]++
		}
		for i, term := range q.Terms() {
			holding[i] += int(min(counts[term], 1))
			if at == text {
				matches[i].Count = counts[term]
			}
		}
	}
	return rank.Score(q.Scorer(len(texts), holding).Strength(matches, 1))
}

func TestScores(t *testing.T) {
	synonyms := map[string][]string{"money back": {"refund"}, "寄回": {"退货"}, "voucher": {"gift card"}}
	for _, c := range []struct {
		query     string
		text      int
		low, high float64
	}{
		{"refund", 0, 0.8, 0.9},
		{"when do gift cards expire?", 2, 0.8, 0.9},
		{"怎么退货", 3, 0.8, 0.9},
		{"怎么退货", 4, 0.01, 0.2},
		{"现在几点", 5, 0, 0.35},
		{"会员", 3, 0.8, 0.9},
		{"I moved to Leeds with two children. When do parcels ship?", 1, 0.7, 0.9},
		{"我住在上海，怎么退货？", 3, 0.7, 0.9},
		{"Do birthday cards contain glitter?", 2, 0.01, 0.3},
		{"money back", 0, 0.8, 0.9},
		{"money", 0, 0, 0},
		{"如何寄回", 3, 0.8, 0.9},
		{"voucher", 2, 0.8, 0.9},
		{"voucher", 0, 0, 0},
		{"what is it?", 0, 0, 0},
	} {
		if got := scoreOf(c.query, synonyms, c.text); got < c.low || got > c.high {
			t.Errorf("%q scores %.2f on text %d, want %v to %v", c.query, got, c.text, c.low, c.high)
		}
	}
}
