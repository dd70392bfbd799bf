package memory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/search/terms"
)

// The share of its score that a turn loses for each sign that it holds no answer.
const (
	shortPenalty        = 0.3  // of an empty turn; half of it at the mean length
	questionPenalty     = 0.15 // it ends in a question
	laterTurnPenalty    = 0.1  // it is not the first of its thread, where people tell their news
	otherSpeakerPenalty = 0.4  // the query names a speaker of the transcript, and this is another
	noTimePenalty       = 0.3  // the query asks when, and it speaks of no time
)

const (
	whenPhrases = "when |how long|what time|what day|which day|什么时候|何时|哪天|哪一天|多久|几号|几点"
	timeWords   = `yesterday today tonight tomorrow ago last next week weekend month year night recently
		monday tuesday wednesday thursday friday saturday sunday 天 周 月 年 号 点 星期 礼拜 最近`
	maxSpeaker = 32 // bytes
)

// queryHints holds what a query says about the turns that could answer it.
type queryHints struct {
	wanted       []terms.Term
	analyzer     terms.Analyzer
	dates        *dateMatcher
	times        *termFilter     // nil unless the query asks when
	speakers     map[string]bool // whether the query names each
	namesSpeaker bool
}

// turnFeatures is what the hints look for in one turn.
type turnFeatures struct {
	dated                                                  []bool // the terms that name its date, or nil
	hasQuestion, endsInQuestion, noTimeWords, otherSpeaker bool
}

func newQueryHints(text string, wanted []terms.Term, zone *time.Location) *queryHints {
	text = strings.ToLower(text)
	q := &queryHints{wanted: wanted, dates: &dateMatcher{text: text, zone: zone, wanted: wanted, days: map[int64][]bool{}}, speakers: map[string]bool{}}
	if slices.ContainsFunc(strings.Split(whenPhrases, "|"), func(phrase string) bool { return asksWith(text, phrase) }) {
		q.times = newTermFilter(q.analyzer.Append(nil, timeWords))
	}
	return q
}

// asksWith tells "When did I go?" from "What did I eat when I went?". Chinese asks in mid-sentence.
func asksWith(text, phrase string) bool {
	return strings.HasPrefix(text, phrase) || (phrase != "when " && strings.Contains(text, phrase))
}

func (q *queryHints) read(turn *version) turnFeatures {
	s := turnFeatures{dated: q.dates.named(turn.created), noTimeWords: q.times != nil && !q.times.count(turn.terms, nil)}
	for _, mark := range [...]string{"?", "？"} {
		s.hasQuestion = s.hasQuestion || strings.Contains(turn.text, mark)
		s.endsInQuestion = s.endsInQuestion || strings.HasSuffix(turn.text, mark)
	}
	if speaker := speakerOf(turn.text); speaker != "" {
		s.otherSpeaker = !q.names(speaker)
	}
	return s
}

func (q *queryHints) names(speaker string) bool {
	named, seen := q.speakers[speaker]
	if !seen {
		name := q.analyzer.Append(nil, speaker)
		named = len(name) > 0 && !slices.ContainsFunc(name, func(t terms.Term) bool { return !slices.Contains(q.wanted, t) })
		q.speakers[strings.Clone(speaker)], q.namesSpeaker = named, q.namesSpeaker || named
	}
	return named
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

// answerLikelihood returns the share of its score that turn i keeps.
func (c *collection) answerLikelihood(i int) float64 {
	e := c.all[i]
	kept := 1 - shortPenalty/(1+c.relativeLength(e))
	if e.features.endsInQuestion {
		kept *= 1 - questionPenalty
	}
	if c.neighbour(i, -1) != nil {
		kept *= 1 - laterTurnPenalty
	}
	if e.features.otherSpeaker && c.hints.namesSpeaker {
		kept *= 1 - otherSpeakerPenalty
	}
	if e.features.noTimeWords {
		kept *= 1 - noTimePenalty
	}
	return kept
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
