package tool

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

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
