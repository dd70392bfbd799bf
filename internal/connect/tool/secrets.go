package tool

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/graphrun/graphrun/engine/value"
)

const redacted = "[redacted]"

// Secrets are values that must not come back from a tool.
type Secrets struct {
	replacer *strings.Replacer
	words    *regexp.Regexp // weak secrets, which are hidden only as whole words; may be nil
	longest  int
}

// NewSecrets finds the secrets among all of a flow's variables, and matches each in
// every encoding in which a server may echo it. A weak secret may also occur in
// ordinary text, so it is hidden only if it is in own, the variables of this tool.
func NewSecrets(all, own []Variable) *Secrets {
	var forms, words []string
	for _, v := range all {
		if v.IsSecret() {
			forms = append(forms, encodings(strings.TrimSpace(v.Value))...)
		}
	}
	s := &Secrets{}
	for _, v := range own {
		if word := strings.TrimSpace(v.Value); v.IsWeakSecret() {
			forms = append(forms, slices.DeleteFunc(encodings(word), func(form string) bool { return form == word })...)
			words, s.longest = append(words, regexp.QuoteMeta(word)), max(s.longest, len(word))
		}
	}
	if words != nil {
		// An escape such as \n or %3D also begins a word.
		s.words = regexp.MustCompile(`(\b|\\[nrt]|%[[:xdigit:]]{2})(?:` + strings.Join(words, "|") + `)\b`)
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // longest first: one may be a prefix of another
	var pairs []string
	for _, form := range forms {
		pairs, s.longest = append(pairs, form, redacted), max(s.longest, len(form))
	}
	s.replacer = strings.NewReplacer(pairs...)
	return s
}

// Hide returns text without the secrets.
func (s *Secrets) Hide(text string) string {
	if text = s.replacer.Replace(text); s.words != nil {
		text = s.words.ReplaceAllString(text, "${1}"+redacted)
	}
	return text
}

// hideIn hides the secrets in the texts of a JSON value, and keeps its shape.
func (s *Secrets) hideIn(v any) any {
	switch v := v.(type) {
	case string:
		return s.Hide(v)
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = s.hideIn(v[i])
		}
		return list
	case map[string]any:
		entries := make(map[string]any, len(v))
		for key := range v {
			entries[key] = s.hideIn(v[key])
		}
		return entries
	default:
		return v
	}
}

func encodings(secret string) []string {
	unquote := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	inJSON := unquote(value.JSON(secret))
	forHTML, _ := json.Marshal(secret) // a string cannot fail
	forms := []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), escapeData(secret), escapeLiteral(secret),
		inJSON, unquote(string(forHTML)), strings.ReplaceAll(inJSON, "/", `\/`),
	}
	// Inside base64, as in Basic authentication, a secret starts at one of three
	// offsets. Only the characters that do not depend on neighbouring bytes are matched.
	const minEncoded = 8
	for offset := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, offset), secret...))
		if own := encoded[(offset*8+5)/6 : (offset+len(secret))*8/6]; len(own) >= minEncoded {
			forms = append(forms, own)
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// A Variable is an environment variable that a flow reads.
type Variable struct {
	Name, Value string
	Key         string // the YAML key under which the flow uses it, such as Authorization
}

// minSecret is the length below which a value cannot be told from other text.
const minSecret = 4

const password = `(password|passwd|passphrase|pwd|secret|mnemonic) | pin |pass (,|$)`

// Flows read settings from the environment as well as secrets, and hiding a
// setting would rewrite data. These patterns tell the two apart.
var (
	// These match the output of nameWords.
	keyName      = lazyPattern(`(key|token|secret|credentials?|auth|authorization|cookie|signature|webhook|dsn) | (creds?|pat|keys|secrets|sid) | session (id )?(,|$)|` + password)
	passwordName = lazyPattern(password)
	dataKeyName  = lazyPattern(` (sort|partition|primary|foreign|project|cache|group|object|row) key `)
	wordStart    = lazyPattern(`(\p{Ll})(\p{Lu})`)
	// A number with a fraction, a date or a time.
	numberOrDate = lazyPattern(`^-?[0-9]+([-.,/:][0-9]+){1,2}$`)
	// One word or number, too short to have been issued as a key.
	plainValue = lazyPattern(`^([A-Za-z][a-z]{0,10}|[A-Z]{1,11}|[0-9]{1,11})$`)
	// A word, or a number with a short prefix or unit, as in v2 and 30s.
	plainPart       = lazyPattern(`^((\p{Lu}?\p{Ll}{2,19}){1,3}|\pL{1,6}|\p{Lu}{1,15}|\p{Lo}+|\pL{0,3}[0-9]{1,7}\pL{0,3})$`)
	addressWithKeys = lazyPattern(`://[^/]*@|://.*\?.*=|(?i:password|pwd)=`)
	uuid            = lazyPattern(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func (v Variable) isNamed(like func() *regexp.Regexp) bool {
	return like().MatchString(dataKeyName().ReplaceAllString(nameWords(v.Name)+","+nameWords(v.Key), " "))
}

// nameWords puts spaces around the words of a name, so that AUTHOR is not taken for AUTH.
func nameWords(name string) string {
	name = strings.ToLower(wordStart().ReplaceAllString(name, "$1 $2"))
	return " " + strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }), " ") + " "
}

// IsSecret reports whether the value must be hidden wherever it occurs: it is
// named like a secret and is no plain word or number, or else it looks like one.
func (v Variable) IsSecret() bool {
	text := strings.TrimSpace(v.Value)
	switch {
	case len(text) < minSecret || plainValue().MatchString(text) || numberOrDate().MatchString(text) && !v.isNamed(passwordName):
		return false
	case v.isNamed(keyName) || addressWithKeys().MatchString(text) || uuid().MatchString(text):
		return true
	case !strings.ContainsFunc(text, unicode.IsLetter):
		return false // a number, date or IP address
	}
	const longestWord = 20
	parts := strings.FieldsFunc(text, func(r rune) bool { return !isWordCharacter(r) })
	return slices.ContainsFunc(parts, func(part string) bool { return !plainPart().MatchString(part) || len([]rune(part)) > longestWord })
}

// IsWeakSecret reports a password, or a long key, that is a plain word or number.
// A short key of that kind is only a placeholder, such as local servers accept.
func (v Variable) IsWeakSecret() bool {
	const shortestKey = 8
	text := strings.TrimSpace(v.Value)
	return len(text) >= minSecret && plainValue().MatchString(text) && (v.isNamed(passwordName) || len(text) >= shortestKey && v.isNamed(keyName))
}

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
