package scorecard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

// What follows is the wording that the terminal, Markdown and HTML share.

// Faults returns the reasons why a score fails its evaluation.
func (s *Score) Faults() (faults []string) {
	if s.isBelowMin() {
		faults = append(faults, fmt.Sprintf("%s is %s, below its min of %s", s.Name, percent(s.Mean), percent(*s.Min)))
	}
	if c := s.Change; c != nil && c.Verdict == Worse {
		faults = append(faults, fmt.Sprintf("%s fell from %s to %s, which is beyond chance (%s)", s.Name, percent(c.Before), percent(c.After), chance(c.P)))
	}
	return faults
}

// Faults returns the reasons why the evaluation fails.
func (e *Evaluation) Faults() []string {
	faults := slices.Concat(lists.Map(e.order, (*Score).Faults)...)
	if why := e.WhyUnmeasured(); why != "" {
		faults = append(faults, why+", so nothing was measured")
	}
	return faults
}

// WhyUnmeasured returns "" unless the scores say nothing about the flow and its models.
func (e *Evaluation) WhyUnmeasured() string {
	switch {
	case e.FailedRuns == e.Cases*e.Repeat:
		return "every case failed"
	case e.Usage.Calls == 0 && slices.ContainsFunc(e.Results, func(c *Case) bool { return c.Caught != "" }):
		return "no model answered"
	default:
		return ""
	}
}

// Faults returns why a case failed, or else the scores for which it got 0.
func (c *Case) Faults() (faults []string) {
	if c.Error != nil {
		return []string{*c.Error}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Scores)) {
		if c.Scores[name] == 0 {
			faults = append(faults, strings.TrimSuffix(name+" is 0: "+c.Reasons[name], ": "))
		}
	}
	return faults
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func chance(p float64) string {
	if p < 0.001 {
		return "p < 0.001"
	}
	return fmt.Sprintf("p = %.3f", p)
}

// Headline counts the cases.
func (e *Evaluation) Headline() string {
	parts := []string{phrase.Count(e.Cases, "case")}
	if e.Repeat > 1 {
		parts[0] += fmt.Sprintf(", each run %d times", e.Repeat)
	}
	if e.Failed > 0 && e.Repeat > 1 {
		parts = append(parts, phrase.Count(e.FailedRuns, "run")+" failed and scored 0")
	} else if e.Failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed and scored 0", e.Failed))
	}
	if b := e.Baseline; b != nil {
		parts = append(parts, fmt.Sprintf("%d paired with the baseline", b.Paired))
	}
	return strings.Join(parts, ", ")
}

// Table has a row for each score.
func (e *Evaluation) Table() (header []string, rows [][]string) {
	header = []string{"Score", "Mean", "95% interval"}
	hasMin := slices.ContainsFunc(e.order, func(s *Score) bool { return s.Min != nil })
	if hasMin {
		header = append(header, "Min")
	}
	if e.Baseline != nil {
		header = append(header, "Baseline", "Change", "Verdict")
	}
	for _, s := range e.order {
		row := []string{s.Name, percent(s.Mean), fmt.Sprintf("%.1f–%s", 100*s.Low, percent(s.High))}
		switch {
		case s.isBelowMin():
			row = append(row, percent(*s.Min)+" missed")
		case s.Min != nil:
			row = append(row, percent(*s.Min)+" met")
		case hasMin:
			row = append(row, "")
		}
		if c := s.Change; c != nil {
			row = append(row, c.cells(len(e.Baseline.New) > 0)...)
		} else if e.Baseline != nil {
			row = append(row, "", "", "not compared")
		}
		rows = append(rows, row)
	}
	return header, rows
}

// cells shows the mean of the paired cases too, if new ones make it differ from the score's.
func (c *Change) cells(hasNew bool) []string {
	cells := []string{percent(c.Before), fmt.Sprintf("%+.1f", 100*(c.After-c.Before)), fmt.Sprintf("%s (%s)", c.Verdict, chance(c.P))}
	if hasNew {
		cells[0] += " → " + percent(c.After)
	}
	if c.Verdict == Same {
		cells[1], cells[2] = "0.0", string(Same)
	}
	return cells
}

// Notes tell what the flow took, and what else a reader of the table should know.
func (e *Evaluation) Notes() []string {
	notes := []string{fmt.Sprintf("The flow took %s, and %s in models and tools.", DescribeUsage(e.Usage), length(e.Milliseconds))}
	if e.JudgeUsage.Calls > 0 {
		notes = append(notes, "The judges took "+DescribeUsage(e.JudgeUsage)+".")
	}
	if e.uncompared != "" {
		notes = append(notes, "Nothing was compared: "+e.uncompared+".")
	}
	b := e.Baseline
	if b == nil || b.Paired == 0 {
		return notes
	}
	parts := []string{"tokens " + trend(b.Before.Tokens, b.After.Tokens, func(n float64) string { return fmt.Sprintf("%.0f", n) })}
	if b.Before.Cost != nil && b.After.Cost != nil {
		parts = append(parts, "cost "+trend(*b.Before.Cost, *b.After.Cost, money))
	}
	notes = append(notes, "For each case, against the baseline: "+strings.Join(append(parts, "time "+trend(b.Before.Milliseconds, b.After.Milliseconds, length)), ", ")+".")
	if b.runs < max(e.Repeat, b.repeat) {
		notes = append(notes, "The baseline has another --repeat, so the test takes only the first "+phrase.Count(b.runs, "run")+" of each case.")
	}
	if len(b.New)+len(b.Gone) > 0 {
		notes = append(notes, "The baseline's means and the changes cover only the paired cases.")
	}
	for _, s := range e.order {
		if s.Change != nil && s.Change.was.Rule != s.Rule {
			notes = append(notes, "The score "+s.Name+" had another rule in the baseline.")
		}
	}
	return notes
}

// DescribeUsage returns a phrase such as "2 calls, 90 tokens".
func DescribeUsage(u report.Usage) string {
	text := phrase.Count(u.Calls, "call") + ", " + phrase.Count(u.TotalTokens, "token")
	if u.Cost != nil && *u.Cost > 0 {
		text += ", a cost of " + money(*u.Cost)
	}
	return text
}

func money(cost float64) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.6f", cost), "0"), ".")
}

func length(milliseconds float64) string {
	d, unit := time.Duration(milliseconds*float64(time.Millisecond)), time.Millisecond
	if d > 10*time.Second {
		unit = time.Second
	}
	return d.Round(unit).String()
}

func trend(before, after float64, format func(float64) string) string {
	text := format(before) + " → " + format(after)
	if before > 0 && format(before) != format(after) {
		text += fmt.Sprintf(" (%+.0f%%)", 100*(after/before-1))
	}
	return text
}

// A List names some of the cases, or of the mistaken labels.
type List struct {
	Title string
	Items []Item
	More  int // how many were left off
}

// An Item has texts that come from cases and models.
type Item struct{ Name, Text string }

// Lists returns the lists that are not empty, each with at most limit items.
func (e *Evaluation) Lists(limit int) (all []List) {
	add := func(title string, items []Item) {
		if n := len(items); n > 0 {
			all = append(all, List{fmt.Sprintf("%s (%d)", title, n), items[:min(n, limit)], max(n-limit, 0)})
		}
	}
	add("Failed", itemsOf(e.Results, func(c *Case) bool { return c.Error != nil }, func(c *Case) string { return dashed(c.opening(), *c.Error) }))
	add("Went on after a model failed", itemsOf(e.Results, func(c *Case) bool { return c.Caught != "" }, func(c *Case) string { return dashed(c.opening(), c.Caught) }))
	for _, s := range e.order {
		add(s.Name+" mistook", s.mistakes())
		note := func(c *Case) string { return c.note(s.Name) }
		if s.Change != nil {
			add(s.Name+" got worse", itemsOf(e.Results, func(c *Case) bool { return c.gain(s.Name) < 0 }, note))
			add(s.Name+" got better", itemsOf(e.Results, func(c *Case) bool { return c.gain(s.Name) > 0 }, note))
		} else {
			low := itemsOf(slices.SortedStableFunc(slices.Values(e.Results), func(a, b *Case) int { return cmp.Compare(a.Scores[s.Name], b.Scores[s.Name]) }),
				func(c *Case) bool { return c.Error == nil && c.Scores[s.Name] < 1 }, note)
			add(s.Name+" fell short", low)
		}
	}
	if b := e.Baseline; b != nil {
		add("New", itemsOf(e.Results, func(c *Case) bool { return c.before == nil }, (*Case).opening))
		add("Gone", itemsOf(b.gone, func(*Case) bool { return true }, (*Case).opening))
	}
	return all
}

func (s *Score) mistakes() (items []Item) {
	for _, c := range s.Confusion {
		if c.Expected != c.Got {
			items = append(items, Item{shorten(c.Expected, 60) + " for " + shorten(c.Got, 60), phrase.Count(c.Count, "time")})
		}
	}
	return items
}

func itemsOf(cases []*Case, wanted func(*Case) bool, text func(*Case) string) (items []Item) {
	const mostShown = 400
	for _, c := range cases {
		if wanted(c) {
			items = append(items, Item{c.Name(), shorten(text(c), mostShown)})
		}
	}
	return items
}

// Name returns the case's own id or, if it has none, its place.
func (c *Case) Name() string {
	if !c.hasID() {
		return fmt.Sprintf("%s:%d", c.File, c.Line)
	}
	return shorten(c.ID, 80)
}

func (c *Case) opening() string {
	if len(c.Turns) == 0 {
		return ""
	}
	t := c.Turns[0]
	return shorten(cmp.Or(t.Message, strings.Join(t.Files, ", "), fieldsText(t.Fields)), 80)
}

func (c *Case) note(score string) string {
	parts, now := []string{c.opening()}, c.Scores[score]
	switch gain := c.gain(score); {
	case gain != 0 && gain != 1 && gain != -1:
		parts = append(parts, fmt.Sprintf("%.2f → %.2f", now-gain, now))
	case gain == 0 && now > 0:
		parts = append(parts, fmt.Sprintf("%.2f", now))
	}
	if parts = append(parts, c.Reasons[score]); c.Error != nil {
		parts = append(parts, "failed")
	}
	return dashed(parts...)
}

func dashed(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " — ")
}

// shorten returns text on one line, with at most limit characters.
func shorten(text string, limit int) string {
	line := []rune(phrase.OneLine(text))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}
