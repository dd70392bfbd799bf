package nodes

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/tokens"
)

func TestWhatOutlastsASummary(t *testing.T) {
	for _, c := range []struct {
		name, messages string
		keep           int
		preferred      func(value.Message) bool
		want           string
	}{
		{"nothing", "", 5, nil, ""},
		{"the newest", "u1 a1 u2 a2", 3, nil, "a1 u2 a2"},
		{"none", "u1 a1", 0, nil, ""},
		{"a system message besides", "s u1 a1 u2 a2", 2, nil, "s u2 a2"},
		{"an unanswered user", "u1 a1 u2", 0, nil, "u2"},
		{"a question behind tool calls", "u1 c1 r1 c2 r2", 1, nil, "u1 c2 r2"},
		{"a call that waits for its result", "u1 a1 u2 c1", 0, nil, "u2 c1"},
		{"no result without its call", "u1 c1 r1 a1", 2, nil, "a1"},
		{"cited answers", "u1 q1 u2 a2 u3 a3 u4 a4", 4, citedOrCall, "q1 a3 u4 a4"},
	} {
		messages := sketch(c.messages)
		if kept, _ := partition(messages, keptVerbatim(messages, c.keep, c.preferred)); sketchOf(kept) != c.want {
			t.Errorf("%s: kept %q, want %q", c.name, sketchOf(kept), c.want)
		}
	}
}

func TestALongBacklogIsCutIntoPartsAndNothingIsLost(t *testing.T) {
	const limit, labels = 100, 20
	for _, sentence := range []string{"My order is late. ", "我的订单还没到。", "无", "x"} {
		for _, repeats := range []int{3, 2000} {
			m := value.Message{Role: value.RoleUser, Content: strings.Repeat(sentence, repeats)}
			parts := transcriptParts([]value.Message{m, m, m}, limit)
			for _, part := range parts {
				if n := tokens.Count(part); n > limit+labels || !utf8.ValidString(part) {
					t.Fatalf("a part of %d tokens: %q", n, part)
				}
			}
			bare := strings.NewReplacer("user (continued): ", "", "user: ", "", "\n", "").Replace(strings.Join(parts, ""))
			if bare != strings.Repeat(m.Content, 3) {
				t.Errorf("%q × %d: the parts do not add up to the messages", sentence, repeats)
			}
			if repeats == 3 && len(parts) != 1 {
				t.Errorf("%q: a short backlog took %d parts", sentence, len(parts))
			}
		}
	}
}

func TestTheSummaryIsAskedForInChineseOnlyOfChineseUsers(t *testing.T) {
	for text, want := range map[string]bool{
		"我叫小明，想买 iPhone": true, "My name is 小明 and I live in Leeds": false, "東京都内に住んでいます": false, "": false,
	} {
		conversation := []value.Message{{Role: value.RoleUser, Content: text}, {Role: value.RoleAssistant, Content: "好的，我记住了。"}}
		if got := userWritesChinese(conversation); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
