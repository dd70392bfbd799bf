package memory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/terms"
)

// What a turn loses of its score for each sign that it holds no answer.
const (
	costOfBrevity  = 0.3  // of an empty turn; half of it at the mean length
	costOfAsking   = 0.15 // it ends in a question
	costOfFollower = 0.1  // it does not open its thread, which is where news is told
	costOfSpeaker  = 0.4  // the query names a speaker of the transcript, and this is another
	costOfTimeless = 0.3  // the query asks when, and it speaks of no time
)

const (
	whenPhrases = "when |how long|what time|what day|which day|什么时候|何时|哪天|哪一天|多久|几号|几点"
	timeWords   = `yesterday today tonight tomorrow ago last next week weekend month year night recently
		monday tuesday wednesday thursday friday saturday sunday 天 周 月 年 号 点 星期 礼拜 最近`
	maxSpeaker = 32 // bytes
)

// cues is what a query says about the turns that could answer it.
type cues struct {
	wanted   []terms.Term
	analyzer terms.Analyzer
	times    *sieve          // nil unless it asks when
	speakers map[string]bool // whether it names each; nil until first needed
	namesOne bool
}

func newCues(text string, query *terms.Query) *cues {
	q := &cues{wanted: query.Terms()}
	text = strings.ToLower(text)
	if slices.ContainsFunc(strings.Split(whenPhrases, "|"), func(phrase string) bool { return asksWith(text, phrase) }) {
		q.times = newSieve(q.analyzer.Append(nil, timeWords))
	}
	return q
}

// asksWith tells "When did I go?" from "What did I eat when I went?". Chinese asks in mid-sentence.
func asksWith(text, phrase string) bool {
	return strings.HasPrefix(text, phrase) || (phrase != "when " && strings.Contains(text, phrase))
}

// promise returns the share of its score that turn i keeps.
func (q *cues) promise(c *collection, i int) float64 {
	v, kept := c.all[i], 1-costOfBrevity/(1+c.relativeLength(i))
	if strings.HasSuffix(v.text, "?") || strings.HasSuffix(v.text, "？") {
		kept *= 1 - costOfAsking
	}
	if c.together(i, i-1) {
		kept *= 1 - costOfFollower
	}
	if q.speakers == nil {
		q.findSpeakers(c)
	}
	if q.namesOne && speakerOf(v) != "" && !q.speakers[speakerOf(v)] {
		kept *= 1 - costOfSpeaker
	}
	if q.times != nil && !q.times.count(v.terms, nil) {
		kept *= 1 - costOfTimeless
	}
	return kept
}

func (q *cues) findSpeakers(c *collection) {
	q.speakers = map[string]bool{}
	for _, v := range c.all {
		speaker := speakerOf(v)
		if _, seen := q.speakers[speaker]; !seen {
			name := q.analyzer.Append(nil, speaker)
			q.speakers[speaker] = len(name) > 0 && !slices.ContainsFunc(name, func(t terms.Term) bool { return !slices.Contains(q.wanted, t) })
			q.namesOne = q.namesOne || q.speakers[speaker]
		}
	}
}

// speakerOf returns the name in a turn that begins "Ann: ", as those of a transcript do.
func speakerOf(v *version) string {
	start := v.text[:min(len(v.text), maxSpeaker)]
	for _, colon := range [...]string{": ", "："} {
		if name, _, found := strings.Cut(start, colon); found && v.isTurn() {
			return name
		}
	}
	return ""
}

// A calendar finds the terms of a query that name a day.
type calendar struct {
	text     string
	wanted   []terms.Term
	analyzer terms.Analyzer
	days     map[int64][]bool
}

func newCalendar(text string, wanted []terms.Term) *calendar {
	return &calendar{text: strings.ToLower(text), wanted: wanted, days: map[int64][]bool{}}
}

// named returns, for each term, whether it is a word of t's date; nil if none is.
func (c *calendar) named(t time.Time) []bool {
	const secondsADay = 24 * 60 * 60
	day := t.Unix() / secondsADay
	marks, seen := c.days[day]
	if !seen {
		words := c.analyzer.Append(nil, c.words(t))
		for i, term := range c.wanted {
			if slices.Contains(words, term) {
				marks = append(marks, make([]bool, len(c.wanted)-len(marks))...)
				marks[i] = true
			}
		}
		c.days[day] = marks
	}
	return marks
}

// words spells a date as the query might. Its small numbers count only if the
// query names the month, so that "2 dogs" does not find every second of a month.
func (c *calendar) words(t time.Time) string {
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
func (c *calendar) mentions(s string) bool {
	before, _, found := strings.Cut(c.text, s)
	return found && strings.TrimRight(before, "0123456789十") == before
}
