// Package model holds the clients for chat, embedding and rerank models.
//
// Every chat model is a langchaingo llms.Model: a builtIn, which speaks one of four
// APIs, or one that a Go program plugs in. One adapter shapes a Prompt into its
// GenerateContent call, and the response into a Reply. For the built-in ones, Client
// adds retries and a rate limiter, and finds the dialect that the server accepts.
package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

const (
	defaultTimeout = 10 * time.Minute // a model may think for minutes before its first word
	defaultRetries = 3
)

// Config is one entry of a flow's models.
type Config struct {
	Model   string // PROVIDER/NAME, split at the first slash
	BaseURL string
	// TrustBaseURL says that the user chose BaseURL, not the flow, so it may
	// be sent the key in the provider's usual variable.
	TrustBaseURL bool
	APIKey       string
	Headers      map[string]string
	Extra        map[string]any      // more members of the request body; nil removes one
	Timeout      time.Duration       // for a whole response, or for a stream's next piece; 0 is the default
	Retries      *int                // nil is the default
	API          string              // chat or responses; "" is what the address is known to want
	Price        *Price              // nil if none is known
	RPM          float64             // the most requests in a minute; 0 is as many as the server allows
	Concurrency  int                 // the most requests at once; 0 is any number
	Getenv       func(string) string // nil is os.Getenv
	Notify       func(string)        // is told when calls are slowed or changed; may be nil
}

// A Client is a modelapi.Model, Embedder and Reranker for one built-in provider.
// It is safe for concurrent use.
type Client struct {
	name     string // PROVIDER/NAME
	model    string // NAME
	config   Config
	provider provider
	endpoint endpoint
	extra    object
	timeout  time.Duration
	retries  int
	backoff  time.Duration // before the first retry
	price    *Price
	limits   limits
	limiter  func() *limiter
	notify   func(string)

	// Learned from the server's responses.
	dialect atomic.Pointer[dialect]
	scale   atomic.Int32 // of rerank scores

	systems systemTexts
}

// New checks config and returns its client. It does no I/O.
func New(config Config) (*Client, error) {
	provider, model, err := parseName(config.Model)
	if err != nil {
		return nil, err
	}
	c := &Client{
		name: config.Model, model: model, config: config, provider: provider,
		timeout: cmp.Or(config.Timeout, defaultTimeout), retries: defaultRetries, backoff: firstBackoff,
		price: config.Price, limits: limits{concurrency: config.Concurrency}, notify: config.Notify,
	}
	if err := c.configure(config); err != nil {
		return nil, fmt.Errorf("model %s: %w", c.name, err)
	}
	return c, nil
}

func (c *Client) configure(config Config) (err error) {
	if config.Retries != nil {
		c.retries = *config.Retries
	}
	if c.retries < 0 || c.timeout < 0 {
		return errors.New("timeout and retries cannot be negative")
	}
	if config.Getenv == nil {
		config.Getenv = os.Getenv
	}
	if c.notify == nil {
		c.notify = func(string) {}
	}
	if config.RPM > 0 {
		const margin = 1.03 // requests do not arrive as evenly as they leave
		c.limits.interval = scaled(time.Minute, margin/config.RPM)
	}
	if c.endpoint, err = newEndpoint(c.provider, config); err != nil {
		return err
	}
	c.limiter = sync.OnceValue(func() *limiter {
		shared, _ := limiters.LoadOrStore(fmt.Sprint(c.name, c.endpoint.base, c.endpoint.header), newLimiter())
		return shared.(*limiter)
	})
	c.extra, err = encodeExtra(config.Extra)
	c.dialect.Store(c.firstDialect(api(config.API)))
	return err
}

// Fingerprint covers all that can change a model's answer. The API key, the limits and the price cannot.
func (c Config) Fingerprint() string { return fmt.Sprintf("%q", []string{c.Model, c.Address(), c.API}) }

// Address returns BaseURL, and a digest of the address in the environment, Extra and Headers if there are any.
// It is part of the stored keys of a node's cache.
func (c Config) Address() string {
	if c.Getenv == nil {
		c.Getenv = os.Getenv
	}
	fromEnv := ""
	if p, _, err := parseName(c.Model); err == nil && c.BaseURL == "" && p.urlVar != "" {
		fromEnv = c.Getenv(p.urlVar)
	}
	if fromEnv == "" && len(c.Extra) == 0 && len(c.Headers) == 0 {
		return c.BaseURL
	}
	return fmt.Sprintf("%s %x", c.BaseURL, sha256.Sum256(fmt.Appendf(nil, "%q", []any{fromEnv, value.JSON(c.Extra), c.Headers})))
}

func encodeExtra(extra map[string]any) (object, error) {
	encoded := object{}
	for key, member := range extra {
		if key == "model" || key == "messages" || key == "stream" {
			return nil, fmt.Errorf("extra cannot set %q, which each call sets itself", key)
		}
		data, err := json.Marshal(member)
		if err != nil {
			return nil, fmt.Errorf("extra.%s cannot be sent as JSON: %w", key, err)
		}
		encoded[key] = data
	}
	return encoded, nil
}

// Name returns PROVIDER/NAME.
func (c *Client) Name() string { return c.name }

// Ready reports, offline, whether a key or address that calls need is missing.
func (c *Client) Ready() error {
	switch p := c.provider; {
	case c.endpoint.base == nil:
		return c.publicError(failf("no address: set %s, or base_url in the flow", p.urlVar))
	case c.endpoint.lacksKey:
		return c.publicError(failf("no API key: set %s, or api_key in the flow", strings.Join(p.keyVars, " or ")))
	}
	return nil
}
