package check

import (
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

// Redact hides secrets in the findings' source lines and messages. It goes by
// the text alone, since the file may not have parsed.
func Redact(findings diag.List) {
	var line, hidden string
	var secrets []string
	for i := range findings {
		d := &findings[i]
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
