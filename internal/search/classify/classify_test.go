package classify

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func classified(t testing.TB, c *Classifier, text string) Result {
	t.Helper()
	r, err := c.Classify(t.Context(), text)
	must(t, err)
	return r
}

// examplesOf reads groups such as "label: one text | another".
func examplesOf(groups ...string) (examples []Example) {
	for _, group := range groups {
		label, texts, _ := strings.Cut(group, ": ")
		for text := range strings.SplitSeq(texts, " | ") {
			examples = append(examples, Example{text, label})
		}
	}
	return examples
}

var shop = examplesOf("small_talk: Hello | Thanks a lot | 谢谢 | 👍", "refund: I want my money back | 我要退款")

// checkLabels takes "" for a text that no label should be near.
func checkLabels(t *testing.T, c *Classifier, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		r, got := classified(t, c, text), ""
		if r.Score >= DefaultMinScore {
			got = r.Nearest[0].Label
		}
		if got != want || !(r.Score >= 0 && r.Score <= 1) {
			t.Errorf("%.40q: got %q with %.2f, want %q", text, got, r.Score, want)
		}
	}
}

func TestAFewExamples(t *testing.T) {
	checkLabels(t, New(Config{Examples: shop}), map[string]string{
		"hello there": "small_talk", "thanks!": "small_talk", "谢谢你": "small_talk", "謝謝你": "small_talk", "helloo": "small_talk", "👍👍": "small_talk",
		"I'd like my money back": "refund", "我想退款": "refund", "我要退款 iPhone": "refund",
		"How do I return an item?": "", "What does shipping cost?": "", "今天天气怎么样": "", "我要买东西": "",
		"hi, how do I return an item?": "", "Hello, how do I return an item?": "", "I want to return an item": "",
		"": "", "?!": "", "\xff": "",
	})
}

func TestCounterExamples(t *testing.T) {
	c := New(Config{Examples: examplesOf("forget: Forget what I said | 忘掉我说的话", "other: Don't forget what I said | 别忘掉我说的话")})
	checkLabels(t, c, map[string]string{
		"please forget what I said": "forget", "forget what I just said": "forget", "请忘掉我说的话": "forget",
		"please don’t forget what I said": "other", "do not forget what I said": "other", "请别忘掉我说的话": "other",
	})
}

func TestALargeLabelDoesNotDrownASmallOne(t *testing.T) {
	examples := examplesOf("cancel: cancel my order")
	for i := range 500 {
		examples = append(examples, Example{fmt.Sprint("where is my order ", i), "track"})
	}
	checkLabels(t, New(Config{Examples: examples}), map[string]string{"please cancel my order": "cancel", "where's my order": "track"})
}

func TestUnknownWordsLowerTheScore(t *testing.T) {
	c, text, last := New(Config{Examples: shop}), "I want my money back", 1.01
	for _, word := range []string{"", " for", " these", " shoes"} {
		text += word
		score := classified(t, c, text).Score
		if score >= last || word == "" && score < 0.99 {
			t.Errorf("%q scores %.3f, after %.3f", text, score, last)
		}
		last = score
	}
}

func TestATextBetweenTwoLabelsIsNotClear(t *testing.T) {
	c := New(Config{Examples: examplesOf("lost: my card is lost", "late: my card is late", "hello: good morning")})
	if r := classified(t, c, "my card"); r.Clear || r.Score < DefaultMinScore || r.Nearest[2].Label != "hello" {
		t.Errorf("%+v", r)
	}
	if r := classified(t, c, "I lost my card"); !r.Clear || r.Nearest[0].Label != "lost" {
		t.Errorf("%+v", r)
	}
}

func TestCandidatesAreTheNearest(t *testing.T) {
	var examples []Example
	for i := range 300 {
		examples = append(examples, Example{fmt.Sprintf("topic%c case%d", 'a'+i%20, i), string(rune('a' + i%20))})
	}
	r := classified(t, New(Config{Examples: examples}), "about topict case299")
	if best := r.Nearest[0]; len(r.Nearest) != nearLabels || best.Label != "t" || len(best.Examples) != shownExamples || best.Examples[0] != "topict case299" {
		t.Errorf("%+v", r)
	}
	// A resumed run finds the model's answer by its prompt, which holds the candidates.
	if again := classified(t, New(Config{Examples: examples}), "about topict case299"); !reflect.DeepEqual(r, again) {
		t.Errorf("the result changed to %+v", again)
	}
}

func TestLookup(t *testing.T) {
	c := New(Config{Examples: examplesOf("a: Thanks a lot | 谢谢 | I'm done | ? | C", "b: ! | C#")})
	for text, want := range map[string]string{
		" THANKS  a\tlot!! ": "a", "Ｔｈａｎｋｓ a lot…": "a", "谢 谢。": "a", "謝謝": "a", "I’m done\u200b": "a", "？": "a", "!": "b", "c#": "b", "c.": "a",
		"thanks": "", "": "",
	} {
		if got, found := c.Lookup(text); got != want || found != (want != "") {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWords(t *testing.T) {
	got := slices.Collect(wordsOf("Don’t sell Ｍy café's iPhone15手机, ok?👍"))
	if want := strings.Fields("do not sell my café s iphone15 手 机 ok 👍"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestLongTexts(t *testing.T) {
	var numbers strings.Builder
	for i := 0; numbers.Len() < 1<<20; i++ {
		fmt.Fprint(&numbers, i, " ")
	}
	checkLabels(t, New(Config{Examples: shop}), map[string]string{
		strings.Repeat("I want my money back. ", 50_000): "refund", strings.Repeat("x", 1<<20): "", "Hello " + numbers.String(): "",
	})
}

func TestNumberingGrows(t *testing.T) {
	n := newNumbering(0)
	for range 2 {
		for i := range int32(1000) {
			if got := n.add(feature(i) << 40); got != i {
				t.Fatalf("feature %d has the number %d", i, got)
			}
		}
	}
	if _, known := n.find(1); known {
		t.Error("a feature that was never added is known")
	}
}

func TestRidgeSolvesItsEquations(t *testing.T) {
	matrix, right := [][]float64{{1, 0.5, 1}, {0.5, 1, 0.5}, {1, 0.5, 1}}, []float64{0.9, 0.1, 0.7}
	among := newTriangle(3)
	for i := range among {
		copy(among[i], matrix[i])
	}
	w := ridge(among, right)
	for i, row := range matrix {
		if got := dot(row, w) + penalty*w[i]; math.Abs(got-right[i]) > 1e-12 {
			t.Errorf("row %d gives %v, want %v", i, got, right[i])
		}
	}
}
