package check

import "strings"

// SecretsIn returns the secrets in a text that stands under a name, as [Secrets] would
// find them in a flow: all of it if the name says so, and else the parts of a known form.
func SecretsIn(name, text string) (secrets []string) {
	if isSecretName(name) && isLiteralSecret(text) && !isTextToken(name, text) {
		return []string{text}
	}
	if from, to := strings.Index(text, "-----BEGIN"), strings.LastIndex(text, "PRIVATE KEY-----"); from >= 0 && to > from {
		secrets, text = []string{text[from:to] + "PRIVATE KEY-----"}, text[:from]+text[to:]
	}
	for line := range strings.SplitSeq(text, "\n") {
		for _, s := range secretsByShape(line) {
			secrets = append(secrets, line[s.from:s.to])
		}
	}
	return secrets
}
