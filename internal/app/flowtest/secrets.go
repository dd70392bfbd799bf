package flowtest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/tool"
	flowcheck "github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lists"
)

// secrets are the values that must not reach a recording or a thread's test: the variables that the flow
// reads, and any others whose names suggest a secret, since a tool may echo either.
type secrets struct {
	mu    sync.Mutex
	names map[string]string // by value
}

const redacted = "[redacted "

func newSecrets(environ []string) *secrets {
	s := &secrets{names: map[string]string{}}
	for _, entry := range environ {
		name, text, _ := strings.Cut(entry, "=")
		s.addIfNamed(name, text)
	}
	return s
}

func (s *secrets) addIfNamed(name, text string) {
	if slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL"}, func(word string) bool {
		return strings.Contains(strings.ToUpper(name), word)
	}) {
		s.add(name, text)
	}
}

func (s *secrets) add(name, text string) {
	const shortest = 8 // a shorter word would be found in ordinary text
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := (tool.Variable{Name: name, Value: text}); v.IsSecret() || v.IsWeakSecret() && len(text) >= shortest {
		s.names[text] = name
	}
}

// search adds the secrets in a JSON value that no variable holds: texts under a
// name such as api_key, and those in the form of a provider's key.
func (s *secrets) search(name string, v any) {
	const shortest = 6 // a shorter text would be found in ordinary ones
	s.mu.Lock()
	defer s.mu.Unlock()
	eachEntry(name, v, func(name string, entry any) {
		text, _ := entry.(string)
		for _, secret := range flowcheck.SecretsIn(name, text) {
			if secret != text || name == "" || name == "content" {
				name = "secret"
			}
			if len(secret) >= shortest && !strings.Contains(secret, "[redacted") {
				s.names[secret] = cmp.Or(s.names[secret], name)
			}
		}
	})
}

// eachEntry visits a JSON value and all that it holds, each with the nearest key.
func eachEntry(name string, v any, visit func(name string, entry any)) {
	visit(name, v)
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			eachEntry(name, item, visit)
		}
	case map[string]any:
		for _, key := range sortedKeys(v) {
			eachEntry(key, v[key], visit)
		}
	}
}

func (s *secrets) watch(getenv func(string) string) func(string) string {
	return func(name string) string {
		text := getenv(name)
		s.add(name, text)
		return text
	}
}

func (s *secrets) redactText(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	longestFirst := sortedKeys(s.names)
	slices.SortStableFunc(longestFirst, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range longestFirst {
		text = strings.ReplaceAll(text, secret, redacted+s.names[secret]+"]")
	}
	return text
}

// redact returns a JSON value with the secrets' names in their place.
func (s *secrets) redact(v any) any {
	switch v := v.(type) {
	case string:
		return s.redactText(v)
	case []any:
		return lists.Map(v, s.redact)
	case map[string]any:
		hidden := make(map[string]any, len(v))
		for name, entry := range v {
			hidden[s.redactText(name)] = s.redact(entry)
		}
		return hidden
	default:
		return v
	}
}

// matchesRedacted reports whether redacting v could have given hidden. A replay may
// not know the secrets, so each redaction matches any text.
func matchesRedacted(hidden, v any) bool {
	pieces := strings.Split(value.JSON(hidden), redacted)
	for i, piece := range pieces {
		if i > 0 {
			_, piece, _ = strings.Cut(piece, "]")
		}
		pieces[i] = regexp.QuoteMeta(piece)
	}
	if len(pieces) == 1 {
		return false
	}
	matched, _ := regexp.MatchString("^"+strings.Join(pieces, `(?:[^"\\]|\\.)+`)+"$", value.JSON(v))
	return matched
}
