package terms

import (
	"slices"
	"strings"
	"unicode"
)

// Languages are told apart by their stop words.

const (
	maxSamples = 200
	sampleSize = 400 // bytes

	minStopWords    = 3    // distinct ones, before a language is named
	minStopShare    = 0.15 // of the words in its samples, each counted once a sample
	minLanguageSize = 0.25 // the share of all words that its samples must have
)

// A Guesser tells the language of a collection from some of its texts.
type Guesser struct {
	samples []string
	seen    int
	halved  int // how often every other sample was dropped
}

// Add takes a text. It keeps the start of a few, spread evenly over all.
func (g *Guesser) Add(text string) {
	if g.seen++; (g.seen-1)%(1<<g.halved) != 0 {
		return
	}
	g.samples = append(g.samples, strings.Clone(text[:min(len(text), sampleSize)]))
	if len(g.samples) == maxSamples {
		for i := range maxSamples / 2 {
			g.samples[i] = g.samples[2*i]
		}
		g.samples = g.samples[:maxSamples/2]
		g.halved++
	}
}

// Other returns the code and name of a language that the texts are plainly in and l lacks, or "".
func (g *Guesser) Other(l Language) (code, name string) {
	type evidence struct {
		words, stops int
		distinct     map[string]bool
	}
	found, total := map[*grammar]*evidence{}, 0
	for _, sample := range g.samples {
		words := plainWords(sample)
		total += len(words) + countFunc(sample, IsUnspaced)/2
		best, stops := Language{1<<len(grammars) - 1}.likeliest(words)
		if best == nil || !isProse(words) || strings.ContainsAny(sample, neighbourLetters) {
			continue
		}
		if found[best] == nil {
			found[best] = &evidence{distinct: map[string]bool{}}
		}
		e := found[best]
		e.words, e.stops = e.words+len(words), e.stops+len(stops)
		for _, w := range stops {
			e.distinct[w] = true
		}
	}
	most := 0
	for _, other := range grammars {
		e := found[other]
		if e == nil || l.reads(other) || e.words <= most {
			continue
		}
		if len(e.distinct) >= minStopWords && float64(e.stops) >= minStopShare*float64(e.words) && float64(e.words) >= minLanguageSize*float64(total) {
			code, name, most = other.code, other.name, e.words
		}
	}
	return code, name
}

// reads is has, and true for English too unless another language has taken its letters.
func (l Language) reads(g *grammar) bool {
	return slices.Contains(l.appendGrammars(nil, 'a'), g) || l.has(g)
}

// neighbourLetters mark languages that have no stemmer here, and share stop words with one that has:
// Ukrainian, Belarusian, Serbian, Persian, Polish, Czech, Croatian and Vietnamese.
const neighbourLetters = "іїєўјљњћپچگیłżęąřěůčđơư"

// isProse tells sentences from code and tables, whose short names may look like stop words.
func isProse(words []string) bool {
	long := 0
	for _, w := range words {
		if len(w) > 3 {
			long++
		}
	}
	return 4*long >= len(words)
}

func countFunc(text string, test func(rune) bool) (n int) {
	for _, r := range text {
		if test(r) {
			n++
		}
	}
	return n
}

// plainWords returns the words of text in small letters. Those that hold digits or symbols, as code does, are "".
func plainWords(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || IsUnspaced(r) })
	for i, w := range words {
		w = strings.Trim(w, `.,;:!?¿¡"„“”«»()،؟`)
		if words[i] = ""; !strings.ContainsFunc(w, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M) }) {
			words[i] = lower(w)
		}
	}
	return words
}

// likeliest returns the language that stops more distinct words than any other, if there is one, and those words.
func (l Language) likeliest(words []string) (best *grammar, stops []string) {
	for g := range l.grammars() {
		if g.script == unspacedScript {
			continue
		}
		var stopped []string
		for _, w := range words {
			if len(w) > 1 && !g.roleOf(w).searched() && !slices.Contains(stopped, w) {
				stopped = append(stopped, w)
			}
		}
		if len(stopped) > len(stops) {
			best, stops = g, stopped
		} else if len(stopped) == len(stops) {
			best = nil
		}
	}
	return best, stops
}

// spokenIn returns the one of several languages that a query is plainly in, or nil. One stop word is no proof: "war crimes".
func (l Language) spokenIn(text string) *grammar {
	if l.set&(l.set-1) == 0 {
		return nil
	}
	if best, stops := l.likeliest(plainWords(text)); len(stops) > 1 {
		return best
	}
	return nil
}
