package model

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
)

const (
	ollamaPort       = "11434"
	anthropicVersion = "2023-06-01"
	// A shorter secret is a placeholder, and hiding it would garble messages.
	minSecret = 4
)

// An endpoint is a server's address and the credentials that it may be sent.
type endpoint struct {
	base     *url.URL // nil if the provider has no address of its own and none was given
	header   http.Header
	hosted   bool // the provider's own service, not a compatible server
	lacksKey bool
	keyHint  string // the advice to give if the server refuses the key
	secrets  []string
}

func newEndpoint(p provider, config Config) (e endpoint, err error) {
	address, source := strings.TrimSpace(config.BaseURL), "base_url"
	if address == "" && p.urlVar != "" {
		address, source = strings.TrimSpace(config.Getenv(p.urlVar)), p.urlVar
		if p.name == providerOllama {
			address = ollamaAddress(address)
		}
	}
	e.hosted = !p.local && (address == "" || strings.TrimRight(address, "/") == p.baseURL || p.name == providerAzure)
	if address = cmp.Or(address, p.baseURL); address != "" {
		if e.base, err = parseBase(p, address, source); err != nil {
			return e, err
		}
	}
	key := e.findKey(p, config, strings.TrimSpace(config.BaseURL) != "" && !config.TrustBaseURL)
	e.lacksKey = key == "" && e.hosted && config.BaseURL == "" && !hasCredentials(config.Headers)
	e.secrets = secretsOf(key, config.Headers, e.base)
	e.header, err = newHeader(p, key, config.Headers)
	return e, err
}

// findKey never sends a key from the environment to an address that the flow
// chose, or a flow from a stranger could collect it.
func (e *endpoint) findKey(p provider, config Config, addressFromFlow bool) string {
	if key := strings.TrimSpace(config.APIKey); key != "" {
		e.keyHint = "check api_key"
		return key
	}
	if addressFromFlow {
		e.keyHint = fmt.Sprintf("set api_key: %s is not sent to a flow's own base_url", p.keyVars[0])
		return ""
	}
	for _, variable := range p.keyVars {
		if key := strings.TrimSpace(config.Getenv(variable)); key != "" {
			e.keyHint = "check " + variable
			return key
		}
	}
	e.keyHint = "set " + p.keyVars[0]
	return ""
}

func hasCredentials(headers map[string]string) bool {
	for name := range headers {
		if mentions(name, "authorization", "api-key") {
			return true
		}
	}
	return false
}

// ollamaAddress completes OLLAMA_HOST, which may be a bare host or port.
func ollamaAddress(host string) string {
	if host == "" || strings.Contains(host, "://") {
		return host
	}
	name, port, err := net.SplitHostPort(host)
	if err != nil {
		name, port = strings.Trim(host, "[]"), ollamaPort
	}
	if name == "" || net.ParseIP(name).IsUnspecified() {
		name = "localhost"
	}
	return "http://" + net.JoinHostPort(name, port)
}

// parseBase never quotes the address, which may hold a password.
func parseBase(p provider, address, source string) (*url.URL, error) {
	base, err := url.Parse(address)
	if err != nil || base.Hostname() == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, fmt.Errorf("%s must be an http or https address, such as http://localhost:8080/v1", source)
	}
	base.Path = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/"+openAIPath), "/responses")
	base.Path = cmp.Or(base.Path, p.rootPath)
	if p.name == providerAnthropic {
		// Its SDKs take the address without /v1, and others take it with.
		base.Path = strings.TrimSuffix(base.Path, "/v1") + "/v1"
	}
	return base, nil
}

func newHeader(p provider, key string, custom map[string]string) (http.Header, error) {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"graphrun"}}
	if p.name == providerAnthropic {
		header.Set("Anthropic-Version", anthropicVersion)
	}
	switch {
	case strings.ContainsFunc(key, unicode.IsControl):
		return nil, failf("the API key holds a line break or another control character")
	case key != "" && p.keyHeader != "":
		header.Set(p.keyHeader, key)
	case key != "":
		header.Set("Authorization", "Bearer "+key)
	}
	for name, text := range custom {
		text = strings.TrimSpace(text)
		if !httpguts.ValidHeaderFieldName(name) || strings.ContainsFunc(text, unicode.IsControl) {
			return nil, fmt.Errorf("header %q has a character that HTTP does not allow in its name or value", name)
		}
		header.Set(name, text)
	}
	return header, nil
}

// secretsOf lists, longest first, what a server might echo in an error.
func secretsOf(key string, headers map[string]string, base *url.URL) []string {
	secrets := []string{key}
	for _, text := range headers {
		text = strings.TrimSpace(text)
		_, token, _ := strings.Cut(text, " ")
		secrets = append(secrets, text, token)
	}
	if base != nil {
		if user := base.User; user != nil {
			password, _ := user.Password()
			basic := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
			secrets = append(secrets, cmp.Or(password, user.Username()), basic)
		}
		query := base.Query()
		query.Del("api-version")
		for _, values := range query {
			secrets = append(secrets, values[0], url.QueryEscape(values[0]))
		}
	}
	secrets = slices.DeleteFunc(secrets, func(s string) bool { return len(s) < minSecret })
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}

func (e *endpoint) redact(text string) string {
	for _, secret := range e.secrets {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	return text
}
