package tool

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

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
