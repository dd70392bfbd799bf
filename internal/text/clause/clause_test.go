package clause_test

import (
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/text/clause"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"Hi, I prefer email. How do I pay?": "Hi|I prefer email|How do I pay?",
		"我喜欢顺丰，运费多少钱？谢谢":                    "我喜欢顺丰|运费多少钱？|谢谢",
		"Pay 1,000.50 to ann@a.com.":        "Pay 1,000.50 to ann@a.com",
		"Well...so?!?\nyes,no":              "Well|so?|yes|no",
		"好.可以":                              "好|可以",
		" ,. ":                              "",
		"a\xff":                             "a\xff",
	} {
		if got := strings.Join(clause.Split(text), "|"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestAsks(t *testing.T) {
	for text, want := range map[string]bool{
		"Express?": true, "how do I pay": true, "Thanks, do you sell bikes": true, "I prefer email how do I pay": true,
		"is the shop open": true, "可以退货吗": true, "能退货不": true, "在哪退货": true, "贵不贵": true, "不不不对": false,
		"I prefer what you sent": false, "I live in Leeds": false, "The box that I have is the wrong one": false,
		"我住在杭州": false, "不要重新开始": false, "": false,
	} {
		if clause.Asks(text) != want {
			t.Errorf("Asks(%q) is not %v", text, want)
		}
	}
}
