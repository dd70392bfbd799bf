package terms

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
	frenchwords "github.com/kljensen/snowball/french"
	hungarianwords "github.com/kljensen/snowball/hungarian"
	norwegianwords "github.com/kljensen/snowball/norwegian"
	russianwords "github.com/kljensen/snowball/russian"
	spanishwords "github.com/kljensen/snowball/spanish"
	swedishwords "github.com/kljensen/snowball/swedish"
	"github.com/zoomio/stopwords"
	"golang.org/x/text/unicode/norm"
)

// A grammar is what we know of one language. All but its words is constant, and so costs nothing at start-up.
type grammar struct {
	code, name string
	script     script
	stemmer    func(*snowballstem.Env) bool
	isStopWord func(string) bool   // by Snowball's list, where a library has it
	common     string              // a longer list, which has words such as "day" too, so they only count less
	own        *wordLists          // these overrule both
	respell    func(string) string // another way of writing a word's letters
	elides     bool                // l'eau
	compounds  bool                // nouns are joined without a space

	once  sync.Once
	roles map[string]role
}

// grammars has English last, so that a word's first stem is that of the other language.
var grammars = [...]*grammar{
	{code: "ar", name: "Arabic", script: arabicScript, stemmer: arabic.Stem, common: stopwords.StopWordsAr, own: &arabicWords},
	{code: "da", name: "Danish", stemmer: danish.Stem, own: &danishWords, compounds: true},
	&germanGrammar,
	{code: "es", name: "Spanish", stemmer: spanish.Stem, isStopWord: spanishwords.IsStopWord, own: &spanishWords},
	{code: "fi", name: "Finnish", stemmer: finnish.Stem, own: &finnishWords, compounds: true},
	{code: "fr", name: "French", stemmer: french.Stem, isStopWord: frenchwords.IsStopWord, own: &frenchWords, respell: withoutLigatures, elides: true},
	{code: "ga", name: "Irish", stemmer: irish.Stem, own: &irishWords, elides: true},
	{code: "hu", name: "Hungarian", stemmer: hungarian.Stem, isStopWord: hungarianwords.IsStopWord, own: &hungarianWords, compounds: true},
	{code: "it", name: "Italian", stemmer: italian.Stem, own: &italianWords, elides: true},
	{code: "nl", name: "Dutch", stemmer: dutch.Stem, own: &dutchWords, compounds: true},
	{code: "no", name: "Norwegian", stemmer: norwegian.Stem, isStopWord: norwegianwords.IsStopWord, own: &norwegianWords, compounds: true},
	{code: "pt", name: "Portuguese", stemmer: portuguese.Stem, own: &portugueseWords},
	{code: "ro", name: "Romanian", stemmer: romanian.Stem, own: &romanianWords, respell: withCedillas},
	{code: "ru", name: "Russian", script: cyrillicScript, stemmer: russian.Stem, isStopWord: russianwords.IsStopWord, own: &russianWords},
	{code: "sv", name: "Swedish", stemmer: swedish.Stem, isStopWord: swedishwords.IsStopWord, own: &swedishWords, respell: withoutArticle, compounds: true},
	{code: "ta", name: "Tamil", script: tamilScript, stemmer: tamil.Stem, own: &tamilWords},
	&turkishGrammar,
	&chineseGrammar,
	&japaneseGrammar,
	&koreanGrammar,
	&englishGrammar,
}

var (
	englishGrammar  = grammar{code: "en", name: "English", stemmer: english.Stem, own: &englishWords, respell: umlautsAsE}
	germanGrammar   = grammar{code: "de", name: "German", stemmer: german.Stem, common: stopwords.StopWordsDe, own: &germanWords, respell: eAsUmlauts, compounds: true}
	turkishGrammar  = grammar{code: "tr", name: "Turkish", stemmer: turkish.Stem, own: &turkishWords}
	chineseGrammar  = grammar{code: "zh", name: "Chinese", script: unspacedScript}
	japaneseGrammar = grammar{code: "ja", name: "Japanese", script: unspacedScript}
	koreanGrammar   = grammar{code: "ko", name: "Korean", script: unspacedScript}

	// Russian's endings are near enough to its neighbours' to help them all. Its stop words are not.
	anyCyrillic = grammar{script: cyrillicScript, stemmer: russian.Stem, own: &wordLists{}}
)

// roleOf takes a word in small letters.
func (g *grammar) roleOf(word string) role {
	g.once.Do(g.loadRoles)
	if r, ok := g.roles[word]; ok {
		return r
	}
	// The single letters of the French list are elided words, and elsewhere sizes or vitamins.
	if g.isStopWord != nil && len(word) > 1 && g.isStopWord(word) {
		return filler
	}
	return content
}

func (g *grammar) loadRoles() {
	g.roles = make(map[string]role, 320)
	for w := range strings.FieldsSeq(g.common) {
		if utf8.RuneCountInString(w) > 1 {
			g.roles[lower(w)] = light
		}
	}
	for w, r := range g.own.all() {
		g.roles[w] = r
		if g.script == latinScript && !IsASCII(w) {
			g.roles[unaccented(w)] = r
			g.roles[umlautsAsE(w)] = r
		}
	}
}

// baseForm returns the word to stem, given it as written and in small letters.
func (g *grammar) baseForm(written, small string) string {
	switch {
	case g == &englishGrammar:
		return cmp.Or(englishBases()[small], small)
	case g == &turkishGrammar && !IsASCII(written): // or else its writer may not tell I from İ
		return turkishLower(written)
	}
	return small
}

// turkishLower keeps the dotless ı, which the stemmer needs and lower loses.
func turkishLower(word string) string {
	pieces := strings.Split(strings.ReplaceAll(norm.NFC.String(word), "I", "ı"), "ı")
	for i, piece := range pieces {
		pieces[i] = lower(piece)
	}
	return strings.Join(pieces, "ı")
}

// appendStems appends those stems of a word's spellings that list lacks.
func (g *grammar) appendStems(list []Term, word string) []Term {
	if g == &englishGrammar && IsASCII(word) {
		return appendNew(list, hash(g.stem(word)))
	}
	spellings := [3]string{word, word, word}
	if g.respell != nil {
		spellings[1] = g.respell(word)
	}
	if g.script == latinScript {
		spellings[2] = unaccented(word)
	}
	if g != &englishGrammar { // the other stemmers expect the respelled word
		spellings[0], spellings[1] = spellings[1], spellings[0]
	}
	for i, spelling := range spellings {
		if !slices.Contains(spellings[:i], spelling) {
			list = appendNew(list, hash(g.stem(spelling)))
		}
	}
	if g == &turkishGrammar { // its stemmer takes endings off bare words too: iadeler gives iade, but iade gives ia
		list = appendNew(list, hash(unaccented(word)))
	}
	return list
}

func appendNew(list []Term, term Term) []Term {
	if slices.Contains(list, term) {
		return list
	}
	return append(list, term)
}

// maxStemmed is the length in letters beyond which a word is taken for a code.
const maxStemmed = 40

// stem takes a word in small letters. It removes accents last, since endings are known by them.
func (g *grammar) stem(word string) string {
	if g == &englishGrammar {
		word = unaccented(word)
	}
	last, _ := utf8.DecodeLastRuneInString(word)
	if n := utf8.RuneCountInString(word); n < 3 || n > maxStemmed || unicode.IsDigit(last) {
		return unaccented(word)
	}
	env := snowballstem.NewEnv(word)
	g.stemmer(env)
	return unaccented(env.Current())
}

func umlautsAsE(word string) string { return replaceAll(word, "ä", "ae", "ö", "oe", "ü", "ue") }

// eAsUmlauts leaves the ue of Quelle, Steuer and bauen alone.
func eAsUmlauts(word string) string {
	return replaceAll(word, "ue", "ü", "qü", "que", "eü", "eue", "aü", "aue", "ae", "ä", "oe", "ö")
}

func withoutLigatures(word string) string { return replaceAll(word, "œ", "oe", "æ", "ae") }

// withoutArticle removes those of Swedish's definite endings that its stemmer leaves: fakturan, paketet, kontot.
func withoutArticle(word string) string {
	switch {
	case len(word) < 6:
		return word
	case strings.HasSuffix(word, "an"), strings.HasSuffix(word, "ot"):
		return word[:len(word)-1]
	}
	return strings.TrimSuffix(word, "et")
}

// withCedillas gives the older spelling, which the Romanian stemmer expects.
func withCedillas(word string) string { return replaceAll(word, "ș", "ş", "ț", "ţ") }

// replaceAll applies pairs of old and new in turn.
func replaceAll(word string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		word = strings.ReplaceAll(word, pairs[i], pairs[i+1])
	}
	return word
}
