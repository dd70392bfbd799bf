package draw

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"image/png"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/engine"
)

func always(*engine.Scope) (bool, error) { return true, nil }

// edge reads "a b" as two names.
func edge(from, to, when string) engine.Edge {
	e := engine.Edge{From: strings.Fields(from), To: strings.Fields(to), Label: when}
	if when != "" {
		e.When = always
	}
	return e
}

// oneNode returns the diagram of a node that START leads to on a condition.
func oneNode(name, condition string) *Diagram {
	return New(&engine.Graph{
		Name:  name,
		Nodes: []engine.Node{{Name: name, Type: "set", Description: condition}},
		Edges: []engine.Edge{{From: []string{engine.Start}, To: []string{name}, When: always, Label: condition}},
	}, nil)
}

func render(t *testing.T, d *Diagram, format string) string {
	t.Helper()
	out, err := d.Render(format)
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestSVGKeepsTextAsTextAndHasNoStyleOrScript(t *testing.T) {
	const name, condition = `a"><script>'&`, "x < \"</text>\x01\""
	decoder := xml.NewDecoder(strings.NewReader(render(t, oneNode(name, condition), "svg")))
	found := map[string]bool{}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			found[token.Name.Local] = true
			for _, a := range token.Attr {
				found[a.Name.Local], found[a.Name.Local+"="+a.Value] = true, true
			}
		case xml.CharData:
			found[string(token)] = true
		}
	}
	for item, want := range map[string]bool{
		"data-node=" + name: true, "data-edge=0": true, name: true, "x < \"</text>\uFFFD\"": true,
		"script": false, "style": false, "id": false,
	} {
		if found[item] != want {
			t.Errorf("has %q: %v", item, found[item])
		}
	}
}

func TestTextIsEscaped(t *testing.T) {
	for _, c := range []struct{ format, name, condition, want string }{
		{"mermaid", "end", "a > 1 && b_c", `START -.->|"a > 1 && b_c"| n_end`},
		{"mermaid", "a b", `x == "<b>&lt;#1;"`, `|"x == #quot;#60;b>#38;lt;#35;1;#quot;"| node1`},
		{"mermaid", "a", "`a` || %%{init}%%", `"#96;a#96; || #37;#37;{init}#37;#37;"`},
		{"mermaid", "a", "- direction TB\n fa:fa-car", `"#45; direction#32;TB fa#58;fa-car"`},
		{"dot", `a"\`, `x && "\N"`, `"START" -> "a\"\\" [label="x && \"\\N\""`},
		{"dot", "a\nb", "&lt;", `"START" -> "node#1" [label="&amp;lt;"`},
	} {
		if got := render(t, oneNode(c.name, c.condition), c.format); !strings.Contains(got, c.want) {
			t.Errorf("want %s in\n%s", c.want, got)
		}
	}
}

func TestWrap(t *testing.T) {
	for text, want := range map[string][]string{
		"":                    nil,
		"one two\nthree four": {"one two", "three", "four"},
		"any(messages)":       {"any(", "messages)"},
		"一二三四五六七":             {"一二三四", "五六七"},
	} {
		if diff := cmp.Diff(want, wrap(text, 9)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
	if lines := wrap(strings.Repeat("x", 1000), 9); len(lines) != maxLines || !strings.HasSuffix(lines[maxLines-1], "…") {
		t.Errorf("a long text became %q", lines)
	}
}

func TestPNGTellsChineseCharactersApartWithNoSystemFont(t *testing.T) {
	seen := map[string]rune{}
	for _, r := range "　询预龙單あ한" {
		s, err := oneNode("名"+string(r)+"字", "x").scene()
		if err != nil {
			t.Fatal(err)
		}
		data, err := s.png([]string{"no-such-font.ttc", "draw_test.go"})
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		pixels := string(picture.(*image.RGBA).Pix)
		if other, same := seen[pixels]; same {
			t.Errorf("%c looks like %c", r, other)
		}
		seen[pixels] = r
	}
}

func TestPNGRefusesAHugeFlowThatSVGDraws(t *testing.T) {
	g, last := &engine.Graph{}, engine.Start
	for i := range 5000 {
		name := strconv.Itoa(i)
		g.Nodes, g.Edges, last = append(g.Nodes, engine.Node{Name: name}), append(g.Edges, edge(last, name, "")), name
	}
	if _, err := New(g, nil).Render("png"); err == nil || !strings.Contains(err.Error(), "use the format svg") {
		t.Errorf("got %v", err)
	}
	if !strings.Contains(render(t, New(g, nil), "svg"), `data-node="4999"`) {
		t.Error("the last node is missing")
	}
}

func TestMarkFindsTheLinksTaken(t *testing.T) {
	g := &engine.Graph{
		Nodes:      []engine.Node{{Name: "a", OnError: "d"}, {Name: "b"}, {Name: "c"}, {Name: "d"}},
		Intercepts: []engine.Intercept{{To: []string{"d"}, Label: "reset"}},
		Edges: []engine.Edge{
			edge("START", "a", ""), edge("a", "END", "x"), edge("a", "b", "y"), edge("a", "b c", ""),
			edge("b c", "d", "z"), edge("c b", "END", ""),
		},
	}
	for name, c := range map[string]struct{ steps, want string }{
		"to the end":       {">a, a>", "START>a a>END"},
		"one of a join":    {">a, a>b, b>", "START>a a>b b>join join>END"},
		"a fan-out":        {">a, a>b c, b c>d", "START>a a> >b >c b>join c>join join>d"},
		"an error":         {">a, a!>d", "START>a a>d"},
		"the latest run":   {">a, a>, >d", "intercept>d"},
		"a node long gone": {">a, gone>", "START>a"},
	} {
		var history []*engine.Checkpoint
		for step := range strings.SplitSeq(c.steps, ",") {
			finished, following, _ := strings.Cut(step, ">")
			checkpoint := &engine.Checkpoint{Next: strings.Fields(following)}
			for _, node := range strings.Fields(finished) {
				run := engine.NodeRun{Name: strings.TrimSuffix(node, "!"), Caught: make([]engine.Failure, strings.Count(node, "!"))}
				checkpoint.Source, checkpoint.Nodes = engine.FromStep, append(checkpoint.Nodes, run)
			}
			history = append([]*engine.Checkpoint{checkpoint}, history...)
		}
		d := New(g, nil)
		d.Mark(history, &engine.Result{})
		var taken []string
		for _, l := range d.links {
			if l.taken {
				taken = append(taken, l.from.title+">"+l.to.title)
			}
		}
		if got := strings.Join(taken, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
