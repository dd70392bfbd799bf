package scorecard

import (
	"bytes"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/graphrun/graphrun/internal/lists"
)

//go:embed page.css
var pageStyle string

// attrs are the names and values of an element's attributes, in turn.
type attrs []string

// el returns an element. A tag may have classes, as in "p.note". The page is built
// as a tree, so that no text can become markup; html/template would slow every start.
func el(tag string, parts ...any) *html.Node {
	name, classes, _ := strings.Cut(tag, ".")
	n := &html.Node{Type: html.ElementNode, Data: name}
	if classes != "" {
		parts = append(parts, attrs{"class", strings.ReplaceAll(classes, ".", " ")})
	}
	for _, part := range parts {
		switch part := part.(type) {
		case attrs:
			for pair := range slices.Chunk(part, 2) {
				n.Attr = append(n.Attr, html.Attribute{Key: pair[0], Val: pair[1]})
			}
		case string:
			n.AppendChild(&html.Node{Type: html.TextNode, Data: part})
		case *html.Node:
			if part != nil {
				n.AppendChild(part)
			}
		case []*html.Node:
			for _, child := range part {
				n.AppendChild(child)
			}
		}
	}
	return n
}

func each(tag string, texts []string) []*html.Node {
	return lists.Map(texts, func(text string) *html.Node { return el(tag, text) })
}

// HTML returns one page that needs no other file, and runs no script.
func HTML(evaluations []*Evaluation) ([]byte, error) {
	files := lists.Map(evaluations, func(e *Evaluation) string { return e.File })
	page := bytes.NewBufferString("<!doctype html>\n")
	err := html.Render(page, el("html", attrs{"lang", "en"},
		el("head",
			el("meta", attrs{"charset", "utf-8"}),
			el("meta", attrs{"name", "viewport", "content", "width=device-width, initial-scale=1"}),
			el("meta", attrs{"http-equiv", "Content-Security-Policy", "content", "default-src 'none'; style-src 'unsafe-inline'"}),
			el("title", strings.Join(files, ", ")),
			el("style", pageStyle),
		),
		el("body", lists.Map(evaluations, (*Evaluation).section)),
	))
	return page.Bytes(), err
}

func (e *Evaluation) section() *html.Node {
	faults := e.Faults()
	header, rows := e.Table()
	table := el("table.scores", el("tr", el("th", header[0]), el("th.axis", each("span", []string{"0", "50", "100%"})), each("th", header[1:])))
	section := el("section",
		el("h1", e.File+" ", el("span.tag."+outcome(faults), outcome(faults))),
		each("p.fault", faults), el("p", e.Headline()+"."), el("div.wide", table), e.legend(), el("p.note", strings.Join(e.Notes(), " ")),
	)
	for i, s := range e.order {
		table.AppendChild(el("tr", el("th", s.Name, el("small", shorten(s.Rule, 120))), el("td.plot", s.plot()), each("td", rows[i][1:])))
		if s.mistakes() != nil {
			section.AppendChild(el("h2", s.Name+": what was mistaken for what"))
			section.AppendChild(el("div.wide", s.matrix()))
		}
	}
	section.AppendChild(el("h2", "Cases"))
	section.AppendChild(e.caseList())
	return section
}

func (e *Evaluation) legend() *html.Node {
	legend := el("p.legend", el("i.now"), "mean and 95% interval")
	if e.Baseline != nil {
		legend = el("p.legend", el("i.now"), "now, with its 95% interval", el("i.before"), "the baseline, on all its cases")
	}
	if slices.ContainsFunc(e.order, func(s *Score) bool { return s.Min != nil }) {
		legend.AppendChild(el("span", el("i.min"), "min"))
	}
	return legend
}

// plot draws the mean and its interval on a scale from 0 to 1, with the baseline's beneath.
func (s *Score) plot() *html.Node {
	line := func(class string, from, to float64, y1, y2 string) *html.Node {
		return el("line."+class, attrs{"x1", percent(from), "x2", percent(to), "y1", y1, "y2", y2})
	}
	interval := func(class string, s *Score, y string) *html.Node {
		return el("g."+class, line("range", s.Low, s.High, y, y), el("circle", attrs{"cx", percent(s.Mean), "cy", y, "r", "5"}))
	}
	svg := el("svg", attrs{"role", "img", "aria-label", fmt.Sprintf("%s, from %s to %s", percent(s.Mean), percent(s.Low), percent(s.High))})
	for _, x := range []float64{0, 0.25, 0.5, 0.75, 1} {
		svg.AppendChild(line("grid", x, x, "0", "100%"))
	}
	if s.Min != nil {
		svg.AppendChild(line("min", *s.Min, *s.Min, "0", "100%"))
	}
	if s.Change == nil {
		svg.AppendChild(interval("now", s, "50%"))
	} else {
		svg.AppendChild(el("g", interval("now", s, "32%"), interval("before", s.Change.was, "70%")))
	}
	return svg
}

// matrix lists the mistakes instead, if there are too many labels for a grid.
func (s *Score) matrix() *html.Node {
	const mostLabels, mostMistakes = 12, 30
	counts, totals := map[Labels]int{}, map[string]int{}
	for _, c := range s.Confusion {
		counts[c.Labels], totals[c.Expected] = c.Count, totals[c.Expected]+c.Count
		totals[c.Got] += 0
	}
	if mistakes := s.mistakes(); len(totals) > mostLabels {
		rows := lists.Map(mistakes, func(item Item) *html.Node { return el("li", item.Name+": "+item.Text) })
		if len(rows) <= mostMistakes {
			return el("ul.mistakes", rows)
		}
		rest := el("details", el("summary", fmt.Sprintf("%d more", len(rows)-mostMistakes)), el("ul.mistakes", rows[mostMistakes:]))
		return el("div", el("ul.mistakes", rows[:mostMistakes]), rest)
	}
	labels := slices.Sorted(maps.Keys(totals))
	table := el("table.matrix", el("tr", el("th.corner", "expected ↓  got →"), each("th", labels)))
	for _, expected := range labels {
		table.AppendChild(el("tr", el("th", expected), lists.Map(labels, func(got string) *html.Node {
			n := counts[Labels{expected, got}]
			if n == 0 {
				return el("td")
			}
			class := map[bool]string{true: "td.right", false: "td.wrong"}[expected == got]
			return el(class, attrs{"style", "--share:" + percent(float64(n)/float64(totals[expected]))}, fmt.Sprint(n))
		})))
	}
	return table
}
