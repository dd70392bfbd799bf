package spell

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestNearestFindsWhatWasMeant(t *testing.T) {
	names := []string{"docs", "top_k", "description", "messages", "message_id", "when", "目的地", "预算", "a", "llm", "to"}
	backwards := slices.Clone(names)
	slices.Reverse(backwards)
	for word, want := range map[string]string{
		"doc": "docs", "DOCS": "docs", "dosc": "docs", "top-k": "top_k", "topK": "top_k",
		"descriptin": "description", "desc": "description", "mesages": "messages", "wnen": "when",
		"目地的": "目的地", "目的": "目的地", "预祘": "预算", "lmm": "llm", "ot": "to",
		"": "", "b": "", "docs": "", "weather": "", "天气": "", "--": "", strings.Repeat("docs", 99): "",
	} {
		for _, candidates := range [][]string{names, backwards} {
			if got, ok := Nearest(word, candidates); got != want || ok != (want != "") {
				t.Errorf("Nearest(%q) = %q, %v; want %q", word, got, ok, want)
			}
		}
	}
}

func TestHintIsAppendedToAMessage(t *testing.T) {
	if got, want := Hint("doc", []string{"docs"}), `; did you mean "docs"?`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Hint("doc", nil); got != "" {
		t.Errorf("got %q with no candidates", got)
	}
}

func BenchmarkNearestOf5000(b *testing.B) {
	names := make([]string, 5000)
	for i := range names {
		names[i] = fmt.Sprintf("node_%d", i)
	}
	for b.Loop() {
		Nearest("ndoe_4321", names)
	}
}
