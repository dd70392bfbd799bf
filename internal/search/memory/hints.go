package memory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/search/terms"
)

const (
	maxSpeaker = 32 // bytes
	// A speaker has at least two turns, and one in this many. "Note: " begins fewer.
	turnsPerSpeaker = 20
)

// queryHints holds what a query says about the turns that could answer it.
type queryHints struct {
	wanted   []terms.Term
	analyzer terms.Analyzer
	dates    *dateMatcher
	speakers map[string]*speaker
	turns    int
}

type speaker struct {
	named bool // by the query
	turns int
}

// turnFeatures is what the hints look for in one turn.
type turnFeatures struct {
	dated                        []bool // the terms that name its date, or nil
	endsInQuestion, otherSpeaker bool
}

func newQueryHints(text string, wanted []terms.Term, zone *time.Location) *queryHints {
	text = strings.ReplaceAll(strings.ToLower(text), "may i ", "") // which is not the month
	dates := &dateMatcher{text: text, zone: zone, wanted: wanted, days: map[int64][]bool{}}
	return &queryHints{wanted: wanted, dates: dates, speakers: map[string]*speaker{}}
}

func (q *queryHints) read(turn *version) turnFeatures {
	q.turns++
	s := turnFeatures{dated: q.dates.named(turn.created), endsInQuestion: strings.HasSuffix(turn.text, "?") || strings.HasSuffix(turn.text, "？")}
	if name := speakerOf(turn.text); name != "" {
		who := q.speaker(name)
		who.turns++
		s.otherSpeaker = !who.named
	}
	return s
}

func (q *queryHints) speaker(name string) *speaker {
	who := q.speakers[name]
	if who == nil {
		words := q.analyzer.Append(nil, name)
		who = &speaker{named: len(words) > 0 && !slices.ContainsFunc(words, func(t terms.Term) bool { return !slices.Contains(q.wanted, t) })}
		q.speakers[strings.Clone(name)] = who
	}
	return who
}

// namedSpeakers returns those whom the query names, once every turn is read.
func (q *queryHints) namedSpeakers() (names []string) {
	for name, who := range q.speakers {
		if who.named && who.turns >= max(2, q.turns/turnsPerSpeaker) {
			names = append(names, name)
		}
	}
	return names
}

// withoutSpeakers returns the query as a model should read it. To a model, a
// speaker's name makes it most like the turns that say little else.
func (q *queryHints) withoutSpeakers(text string) string {
	names := q.namedSpeakers()
	if names == nil {
		return text
	}
	rest := text
	for _, span := range slices.Backward(terms.NewQuery(strings.Join(names, "\n"), nil).Spans(text)) {
		rest = rest[:span.Start] + strings.TrimPrefix(strings.TrimPrefix(rest[span.End:], "'s"), " ")
	}
	if len(q.analyzer.Append(nil, rest)) == 0 {
		return text
	}
	return rest
}

// speakerOf returns the name in a turn that begins "Ann: ", as those of a transcript do.
func speakerOf(text string) string {
	for _, colon := range [...]string{": ", "："} {
		if name, _, found := strings.Cut(text[:min(len(text), maxSpeaker)], colon); found {
			return name
		}
	}
	return ""
}

// A dateMatcher finds the terms of a query that name a date.
type dateMatcher struct {
	text     string // in lower case
	zone     *time.Location
	wanted   []terms.Term
	analyzer terms.Analyzer
	days     map[int64][]bool
}

// named returns, for each term, whether it is a word of t's date; nil if none is.
func (c *dateMatcher) named(t time.Time) []bool {
	const secondsADay = 24 * 60 * 60
	t = t.In(c.zone)
	_, offset := t.Zone()
	day := (t.Unix() + int64(offset)) / secondsADay
	matched, seen := c.days[day]
	if !seen {
		words := c.analyzer.Append(nil, c.words(t))
		for i, term := range c.wanted {
			if slices.Contains(words, term) {
				matched = append(matched, make([]bool, len(c.wanted)-len(matched))...)
				matched[i] = true
			}
		}
		c.days[day] = matched
	}
	return matched
}

// words spells a date as the query might. Its small numbers count only if the
// query names the month, so that "2 dogs" does not find every second of a month.
func (c *dateMatcher) words(t time.Time) string {
	year, month, day := t.Date()
	var words string
	if c.mentions(strconv.Itoa(year)) {
		words = fmt.Sprintf("%d年 ", year)
	}
	chinese := strings.Fields("一 二 三 四 五 六 七 八 九 十 十一 十二")[month-1] + "月"
	if c.mentions(strings.ToLower(month.String())) || c.mentions(fmt.Sprintf("%d月", month)) || c.mentions(chinese) || c.mentions(t.Format("2006-01")) {
		words += fmt.Sprintf("%s %s %[3]d月 %02[3]d %[4]d日 号 %02[4]d %[4]dst %[4]dnd %[4]drd %[4]dth", month, chinese, int(month), day)
	}
	return words
}

// mentions reports whether the query holds s, and not as the end of a larger number.
func (c *dateMatcher) mentions(s string) bool {
	before, _, found := strings.Cut(c.text, s)
	return found && strings.TrimRight(before, "0123456789十") == before
}
