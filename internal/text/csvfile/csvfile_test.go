package csvfile

import (
	"errors"
	"fmt"
	"testing"
)

func TestRead(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n\"1,\n1\", 2\n\n3":  `[{["a" "b"] 1} {["1,\n1" "2"] 2} {["3"] 5}]`,
		"a;b\n1,5;5\" pot":        `[{["a" "b"] 1} {["1,5" "5\" pot"] 2}]`,
		"a\tb\n\t2":               `[{["a" "b"] 1} {["" "2"] 2}]`,
		"sep=|\na,b|c\n1,2,3|4\n": `[{["a,b" "c"] 2} {["1,2,3" "4"] 3}]`,
	} {
		rows, err := Read(text)
		var got []string
		for _, row := range rows {
			got = append(got, fmt.Sprintf("{%q %d}", row.Cells, row.Line))
		}
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestAnOpenQuoteEndsTheRows(t *testing.T) {
	rows, err := Read("a,b\n1,\"2\n3,4\n")
	if len(rows) != 1 || !errors.Is(err, QuoteError{Line: 2}) {
		t.Errorf("got %v, %v", rows, err)
	}
}
