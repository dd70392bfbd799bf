package scorecard

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

// card makes an evaluation with a case for each letter of each score: x is 1, and anything else 0.
func card(scores ...string) []*Evaluation {
	var declared []*Score
	for i := range scores {
		declared = append(declared, &Score{Name: fmt.Sprint("s", i)})
	}
	e := New("a.eval.yaml", 1, declared)
	for i := range len(scores[0]) {
		marks := map[string]Mark{}
		for j, s := range declared {
			marks[s.Name] = Mark{Score: map[byte]float64{'x': 1}[scores[j][i]]}
		}
		e.Add(&Case{ID: fmt.Sprint(i), Content: fmt.Sprint("c", i)}, []Trial{{Marks: marks}})
	}
	e.Finish()
	return []*Evaluation{e}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		before, now []string
		want        Verdict
	}{
		{[]string{"xx.."}, []string{"xx.."}, Same},
		{[]string{"xx.."}, []string{"..xx"}, WithinChance},
		{[]string{"xxxxxxx"}, []string{".....xx"}, WithinChance},
		{[]string{"xxxxxxx"}, []string{"......x"}, Worse},
		{[]string{"......x"}, []string{"xxxxxxx"}, Better},
		// Other scores raise the bar only if they changed too.
		{slices.Repeat([]string{"xxxxxx"}, 4), []string{"......", "xxxxxx", "xxxxxx", "xxxxxx"}, Worse},
		{slices.Repeat([]string{"xxxxxx"}, 4), []string{"......", ".xxxxx", ".xxxxx", ".xxxxx"}, WithinChance},
		// New cases are not evidence of a loss.
		{[]string{"xx"}, []string{"xx........"}, Same},
	} {
		now := card(c.now...)
		Compare(now, card(c.before...))
		if got := now[0].Scores["s0"].Change.Verdict; got != c.want || (now[0].Faults() != nil) != (c.want == Worse) {
			t.Errorf("%v to %v: got %s with %v, want %s", c.before, c.now, got, now[0].Faults(), c.want)
		}
	}
}

const hostile = "</dd></details><script>a()</script><img src=x> **b** _c_ `d` [e](http://f.example) www.g.example @h #1 $i$ | &amp; \\"

// withText puts text wherever a case or a model could.
func withText(text string) []*Evaluation {
	build := func(score float64, gone string) []*Evaluation {
		e := New("a.eval.yaml", 1, []*Score{{Name: "s"}})
		turns := []Turn{{Message: text, Reply: text, Files: []string{text}, Calls: []Call{{Name: text, Args: text, Result: text}}}}
		e.Add(&Case{ID: text, Row: map[string]any{text: text}}, []Trial{{Turns: turns, Marks: map[string]Mark{"s": {score, text, &Labels{text, "x" + text}}}}})
		e.Add(&Case{ID: gone + text}, []Trial{{Turns: turns, Err: errors.New(text)}})
		e.Finish()
		return []*Evaluation{e}
	}
	now := build(0, "a")
	Compare(now, build(1, "b"))
	return now
}

func TestTextStaysText(t *testing.T) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	for name, render := range map[string]func([]*Evaluation) ([]byte, error){
		"HTML": HTML,
		"Markdown": func(evaluations []*Evaluation) ([]byte, error) {
			var page bytes.Buffer
			err := markdown.Convert(Markdown(evaluations), &page)
			return page.Bytes(), err
		},
	} {
		read := func(text string) (elements, shown string) {
			page, err := render(withText(text))
			root, parseErr := html.Parse(bytes.NewReader(page))
			if err != nil || parseErr != nil {
				t.Fatal(err, parseErr)
			}
			for n := range root.Descendants() {
				if n.Type == html.TextNode {
					shown += n.Data
				} else {
					elements += fmt.Sprintln(n.Data, len(n.Attr))
				}
			}
			return elements, shown
		}
		plain, _ := read("plain")
		if elements, shown := read(hostile); elements != plain || !strings.Contains(shown, hostile) {
			t.Errorf("%s has other elements, or does not show the text as it is:\n%s", name, shown)
		}
	}
}

// One run that happened to be right says little, against ten of which one was wrong.
func TestUnequalRepeatsAreNoLoss(t *testing.T) {
	now := New("a.eval.yaml", 10, []*Score{{Name: "s0"}})
	for i := range 20 {
		trials := slices.Repeat([]Trial{{Marks: map[string]Mark{"s0": {Score: 1}}}}, 10)
		trials[i%10] = Trial{Err: errors.New("down")}
		now.Add(&Case{ID: fmt.Sprint(i)}, trials)
	}
	now.Finish()
	Compare([]*Evaluation{now}, card(strings.Repeat("x", 20)))
	if now.Faults() != nil || !strings.Contains(now.Headline(), "20 runs failed") {
		t.Errorf("%s: %v", now.Headline(), now.Faults())
	}
}
