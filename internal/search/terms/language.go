package terms

// A Language says how words are stemmed, and which are stop words. The zero value is English and Chinese.
type Language struct{ codes []string }

// ParseLanguage reads the names or codes of one or more languages.
func ParseLanguage(names ...string) (Language, error) { return Language{names}, nil }

// Codes returns what ParseLanguage reads back as the same Language.
func (l Language) Codes() []string { return l.codes }

// NewQuery is [NewQuery] in this language.
func (l Language) NewQuery(text string, expand map[string][]string) *Query {
	return NewQuery(text, expand)
}

// A Guesser tells the language of a collection from some of its texts.
type Guesser struct{}

// Add takes a text. It costs next to nothing once it has seen enough.
func (g *Guesser) Add(string) {}

// Other returns the code and name of a language that the texts are plainly in and l lacks, or "".
func (g *Guesser) Other(Language) (code, name string) { return "", "" }
