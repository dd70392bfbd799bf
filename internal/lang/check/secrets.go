package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// A secretSpan is a secret's place in some text, in bytes.
type secretSpan struct {
	from, to int
	what     string
}

// Secrets reports the keys and passwords that are written into a file: anywhere, those
// of a known form, and in the settings, any value under a key such as api_key.
func Secrets(file *syntax.File) diag.List {
	var findings diag.List
	lines := map[int]bool{}
	report := func(pos diag.Pos, what string) {
		if !lines[pos.Line] {
			lines[pos.Line] = true
			findings.Warnf(pos, "secret",
				"%s is written into the flow; keep it in the environment or in .env, and read it as `${env.NAME}` under models, knowledge or tools", what)
		}
	}
	for _, key := range []string{"vars", "models", "knowledge", "tools"} {
		secretsByName(file.Root.Get(key), report)
	}
	for number, line := range file.Lines() {
		if found := secretsByShape(line); len(found) > 0 {
			s := found[0]
			column, length := utf8.RuneCountInString(line[:s.from])+1, utf8.RuneCountInString(line[s.from:s.to])
			report(diag.Pos{File: file.Name, Line: number, Column: column, Length: length}, s.what)
		}
	}
	return findings
}

func secretsByName(n *syntax.Node, report func(diag.Pos, string)) {
	if n == nil {
		return
	}
	for _, pair := range n.Pairs {
		switch key, v := pair.Key.Text, pair.Value; {
		case key == "parameters":
		case (v.Kind == syntax.String || v.Kind == syntax.Int) && isSecretName(key) && isLiteralSecret(v.Text) && !isTextToken(key, v.Text):
			report(v.Pos, "the value of `"+key+"`")
		default:
			secretsByName(v, report)
		}
	}
}

func isSecretName(name string) bool {
	name = strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
	return name == "auth" || name == "cookie" || slices.ContainsFunc([]string{
		"apikey", "accesskey", "secretkey", "privatekey", "subscriptionkey", "authorization", "secret", "password", "passwd", "token",
	}, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// isTextToken tells max_token: 5 and stop_token: END from a token that grants access.
func isTextToken(name, text string) bool {
	const shortestSecret = 8
	return strings.HasSuffix(strings.ToLower(name), "token") && len(text) < shortestSecret
}

// isLiteralSecret is false for a template, a placeholder such as YOUR_KEY, and
// what local servers take in place of a key.
func isLiteralSecret(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	bare := strings.TrimPrefix(text, "bearer ")
	isPlaceholder := strings.HasPrefix(bare, "your_") || strings.HasPrefix(bare, "your-") || strings.Trim(bare, "x*.…") == "" ||
		strings.HasPrefix(bare, "<") && strings.HasSuffix(bare, ">")
	return !strings.Contains(text, "${") && !isPlaceholder && !slices.Contains([]string{
		"none", "empty", "unused", "dummy", "not-needed", "no-key", "sk-no-key-required", "ollama", "lm-studio",
	}, text)
}

// keyPrefixes are how providers' keys begin.
var keyPrefixes = [...]struct {
	prefix string
	least  int // characters in all
}{
	{"sk-", 20}, {"sk_live_", 20}, {"sk_test_", 20}, {"rk_live_", 20}, {"AIza", 35}, {"AKIA", 20}, {"ASIA", 20}, {"LTAI", 20},
	{"ghp_", 30}, {"gho_", 30}, {"ghs_", 30}, {"ghu_", 30}, {"github_pat_", 40}, {"glpat-", 24}, {"hf_", 30}, {"gsk_", 30},
	{"xoxb-", 24}, {"xoxp-", 24}, {"xai-", 40}, {"pplx-", 40}, {"tvly-", 24}, {"npm_", 36}, {"eyJhbGci", 40},
}

var (
	urlPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s:@]*:([^/\s]+)@`) })
	assignment  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:[?&]|--)([\w-]+)=([^\s&#"',\]]+)`) })
	bearer      = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:Bearer |(?i:authorization)\W+Basic )([\w.~+/=-]{16,})`)
	})
	entry = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w-]+)["']?\s*[:：]\s*`) })
)

// secretsByShape returns the secrets that can be recognised by their form. Cheap
// substring tests keep the regular expressions off nearly every line.
func secretsByShape(line string) []secretSpan {
	found := providerKeys(line)
	scan := func(worthIt bool, pattern func() *regexp.Regexp, what string, accept func(name, secret string) bool) {
		if !worthIt {
			return
		}
		for _, m := range pattern().FindAllStringSubmatchIndex(line, -1) {
			from, to := m[len(m)-2], m[len(m)-1]
			if isLiteralSecret(line[from:to]) && accept(line[m[2]:m[3]], line[from:to]) {
				found = append(found, secretSpan{from, to, what})
			}
		}
	}
	scan(strings.Contains(line, "@"), urlPassword, "a password in a URL", func(_, secret string) bool { return !strings.Contains(secret, "}") })
	scan(strings.Contains(line, "Bearer ") || strings.Contains(line, "Basic "), bearer, "a token", func(_, secret string) bool { return looksRandom(secret) })
	scan(strings.Contains(line, "://") || strings.Contains(line, "--"), assignment, "a key in a URL or command", func(name, secret string) bool {
		return isSecretName(name) && !isTextToken(name, secret) || (name == "key" || name == "appid" || name == "sig") && len(secret) >= 16
	})
	if at := strings.Index(line, "PRIVATE KEY-----"); at >= 0 && strings.Contains(line, "-----BEGIN") {
		found = append(found, secretSpan{at, len(line), "a private key"})
	}
	return found
}

func providerKeys(line string) (found []secretSpan) {
	const shortest = 20
	for from, to := 0, 0; to <= len(line); to++ {
		if to < len(line) && isKeyByte(line[to]) {
			continue
		}
		if word := line[from:to]; len(word) >= shortest && looksRandom(word) {
			for _, shape := range keyPrefixes {
				if strings.HasPrefix(word, shape.prefix) && len(word) >= shape.least {
					found = append(found, secretSpan{from, to, "what looks like an API key"})
				}
			}
		}
		from = to + 1
	}
	return found
}

func isKeyByte(b byte) bool {
	return b == '-' || b == '_' || b == '.' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

// looksRandom tells a key from words with hyphens between them.
func looksRandom(word string) bool {
	const longestWord = 19
	return strings.ContainsFunc(word, unicode.IsDigit) ||
		slices.ContainsFunc(strings.Split(word, "-"), func(part string) bool { return len(part) > longestWord })
}

// Redact hides secrets in the findings' source lines and messages. It goes by
// the text alone, since the file may not have parsed.
func Redact(findings diag.List) {
	var line, hidden string
	var secrets []string
	for i := range findings {
		d := &findings[i]
		d.Example, _ = hide(d.Example, secretsByShape(d.Example))
		if d.Source != line {
			line = d.Source
			hidden, secrets = hide(line, append(secretsByShape(line), secretsByNameInLine(line)...))
		}
		if d.Source = hidden; d.Code == "secret" {
			d.Source = hideAt(hidden, d.Pos)
			continue
		}
		for _, secret := range secrets {
			d.Message = strings.ReplaceAll(d.Message, secret, "***")
		}
		d.Message, _ = hide(d.Message, secretsByShape(d.Message))
	}
}

// secretsByNameInLine returns the values that follow a key such as api_key. Short ones
// are left out, since they may be the name of a type.
func secretsByNameInLine(line string) (found []secretSpan) {
	const shortest = 8
	for _, m := range entry().FindAllStringSubmatchIndex(line, -1) {
		if !isSecretName(line[m[2]:m[3]]) {
			continue
		}
		rest := strings.TrimLeft(line[m[1]:], `"'`)
		from, ends := len(line)-len(rest), ",}"
		if from > m[1] {
			ends = line[m[1] : m[1]+1]
		}
		secret := strings.TrimSpace(rest[:strings.IndexAny(rest+ends, ends)])
		if len(secret) >= shortest && secret[0] != '{' && isLiteralSecret(secret) {
			found = append(found, secretSpan{from: from, to: from + len(secret)})
		}
	}
	return found
}

// hide puts an asterisk for each character of the secrets, so that columns stay right.
func hide(text string, spans []secretSpan) (hidden string, secrets []string) {
	if len(spans) == 0 {
		return text, nil
	}
	isSecret := make([]bool, len(text))
	for _, s := range spans {
		secrets = append(secrets, text[s.from:s.to])
		for i := s.from; i < s.to; i++ {
			isSecret[i] = true
		}
	}
	var out strings.Builder
	for i, r := range text {
		if isSecret[i] {
			r = '*'
		}
		out.WriteRune(r)
	}
	return out.String(), secrets
}

func hideAt(line string, pos diag.Pos) string {
	runes := []rune(line)
	for i := max(pos.Column-1, 0); i < min(pos.Column-1+pos.Length, len(runes)); i++ {
		runes[i] = '*'
	}
	return string(runes)
}
