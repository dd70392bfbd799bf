package memory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/graphrun/graphrun/internal/search/terms"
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
	dates    *calendar
	times    *sieve          // nil unless it asks when
	speakers map[string]bool // whether it names each
	namesOne bool
}

// signs is what cues found in one turn.
type signs struct {
	dated                                    []bool // the terms that name its date, or nil
	asks, endsAsking, timeless, unnamedVoice bool
}

func newCues(text string, wanted []terms.Term, zone *time.Location) *cues {
	text = strings.ToLower(text)
	q := &cues{wanted: wanted, dates: &calendar{text: text, zone: zone, wanted: wanted, days: map[int64][]bool{}}, speakers: map[string]bool{}}
	if slices.ContainsFunc(strings.Split(whenPhrases, "|"), func(phrase string) bool { return asksWith(text, phrase) }) {
		q.times = newSieve(q.analyzer.Append(nil, timeWords))
	}
	return q
}

// asksWith tells "When did I go?" from "What did I eat when I went?". Chinese asks in mid-sentence.
func asksWith(text, phrase string) bool {
	return strings.HasPrefix(text, phrase) || (phrase != "when " && strings.Contains(text, phrase))
}

func (q *cues) read(turn *version) signs {
	s := signs{dated: q.dates.named(turn.created), timeless: q.times != nil && !q.times.count(turn.terms, nil)}
	for _, mark := range [...]string{"?", "？"} {
		s.asks = s.asks || strings.Contains(turn.text, mark)
		s.endsAsking = s.endsAsking || strings.HasSuffix(turn.text, mark)
	}
	if speaker := speakerOf(turn.text); speaker != "" {
		s.unnamedVoice = !q.names(speaker)
	}
	return s
}

func (q *cues) names(speaker string) bool {
	named, seen := q.speakers[speaker]
	if !seen {
		name := q.analyzer.Append(nil, speaker)
		named = len(name) > 0 && !slices.ContainsFunc(name, func(t terms.Term) bool { return !slices.Contains(q.wanted, t) })
		q.speakers[strings.Clone(speaker)], q.namesOne = named, q.namesOne || named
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

// promise returns the share of its score that turn i keeps.
func (c *collection) promise(i int) float64 {
	e := c.all[i]
	kept := 1 - costOfBrevity/(1+c.relativeLength(e))
	if e.signs.endsAsking {
		kept *= 1 - costOfAsking
	}
	if c.beside(i, -1) != nil {
		kept *= 1 - costOfFollower
	}
	if e.signs.unnamedVoice && c.cues.namesOne {
		kept *= 1 - costOfSpeaker
	}
	if e.signs.timeless {
		kept *= 1 - costOfTimeless
	}
	return kept
}

// A calendar finds the terms of a query that name a day.
type calendar struct {
	text     string // in lower case
	zone     *time.Location
	wanted   []terms.Term
	analyzer terms.Analyzer
	days     map[int64][]bool
}

// named returns, for each term, whether it is a word of t's date; nil if none is.
func (c *calendar) named(t time.Time) []bool {
	const secondsADay = 24 * 60 * 60
	t = t.In(c.zone)
	_, offset := t.Zone()
	day := (t.Unix() + int64(offset)) / secondsADay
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
