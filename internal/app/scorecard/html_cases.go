package scorecard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// group returns the heading under which a case is listed, and the heading's rank.
func (e *Evaluation) group(c *Case) (rank int, heading string) {
	has := func(test func(score string) bool) bool {
		return slices.ContainsFunc(e.order, func(s *Score) bool { return test(s.Name) })
	}
	switch {
	case c.Error != nil:
		return 0, "Failed"
	case has(func(s string) bool { return c.gain(s) < 0 }):
		return 1, "Worse"
	case has(func(s string) bool { return c.gain(s) > 0 }):
		return 2, "Better"
	case e.Baseline != nil && c.before == nil:
		return 3, "New"
	case has(func(s string) bool { return c.Scores[s] < 1 }):
		return 4, "Short of a full score"
	default:
		return 5, "Full scores"
	}
}

func (e *Evaluation) caseList() *html.Node {
	var groups [7]struct {
		heading string
		cases   []*html.Node
	}
	for _, c := range e.Results {
		rank, heading := e.group(c)
		sides := el("div.sides", e.side(c, ""))
		if c.before != nil {
			sides = el("div.sides", e.side(c.before, "Baseline"), e.side(c, "Now"))
		}
		groups[rank].heading, groups[rank].cases = heading, append(groups[rank].cases, e.details(c, sides))
	}
	if gone := &groups[len(groups)-1]; e.Baseline != nil {
		gone.heading, gone.cases = "Gone", lists.Map(e.Baseline.gone, func(c *Case) *html.Node { return e.details(c, el("div.sides", e.side(c, "Baseline"))) })
	}
	list := el("div")
	for _, g := range groups {
		if len(g.cases) > 0 {
			list.AppendChild(el("div", el("h3", fmt.Sprintf("%s (%d)", g.heading, len(g.cases))), g.cases))
		}
	}
	return list
}

func (e *Evaluation) details(c *Case, sides *html.Node) *html.Node {
	return el("details.case", el("summary", el("b", c.Name()), el("span.opening", c.opening()), el("span.marks", e.marks(c))), sides)
}

func (e *Evaluation) marks(c *Case) (tags []*html.Node) {
	for _, s := range e.order {
		score, scored := c.Scores[s.Name]
		class, text := "span.tag.partly", fmt.Sprintf("%.2f", score)
		switch score {
		case 0:
			class, text = "span.tag.failed", "✗"
		case 1:
			class, text = "span.tag.passed", "✓"
		}
		if gain := c.gain(s.Name); gain != 0 {
			text += map[bool]string{true: " ↑", false: " ↓"}[gain > 0]
		}
		if scored {
			tags = append(tags, el(class, s.Name+" "+text))
		}
	}
	return tags
}

// side shows what happened in a case.
func (e *Evaluation) side(c *Case, heading string) *html.Node {
	list := el("dl")
	add := func(class, label, text string) {
		if text != "" {
			list.AppendChild(el("div."+class, el("dt", label), el("dd", text)))
		}
	}
	for _, t := range c.Turns {
		add("sent", "message", t.Message)
		add("sent", "files", strings.Join(t.Files, ", "))
		add("sent", "fields", fieldsText(t.Fields))
		add("sent", "answers", value.Text(t.Answers))
		for _, call := range t.Calls {
			add("call", "call", call.Name+" "+value.JSON(call.Args)+"\n→ "+cmp.Or(call.Error, value.Text(call.Result)))
		}
		add("said", "reply", t.Reply)
		add("said", "asks", strings.Join(t.Questions, "\n"))
		add("said", "state", fieldsText(t.State))
	}
	if c.Error != nil {
		add("fault", "failed", *c.Error)
	}
	add("fault", "caught", c.Caught)
	for _, s := range e.order {
		add("reason", s.Name, c.Reasons[s.Name])
	}
	add("note", "case", fieldsText(c.Row))
	add("note", "took", DescribeUsage(c.Usage)+", "+length(c.Milliseconds))
	if heading == "" {
		return list
	}
	return el("div", el("h4", heading, el("span.marks", e.marks(c))), list)
}

func fieldsText(fields map[string]any) string {
	return strings.Join(lists.Map(slices.Sorted(maps.Keys(fields)), func(name string) string { return name + ": " + value.Text(fields[name]) }), "\n")
}
