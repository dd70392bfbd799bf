package servertest

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// An Issuer signs users' tokens, and serves its keys.
type Issuer struct {
	URL     string
	Fetches atomic.Int64

	tb   testing.TB
	mu   sync.Mutex
	keys []jose.JSONWebKey // the last one signs
}

// Audience is that of the tokens.
const Audience = "shop"

// NewIssuer returns an issuer with one key, which stops when the test ends.
func NewIssuer(tb testing.TB) *Issuer {
	i := &Issuer{tb: tb}
	i.Rotate(false)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		i.Fetches.Add(1)
		_, _ = w.Write(i.JWKS())
	}))
	tb.Cleanup(server.Close)
	i.URL = server.URL
	return i
}

// Flags make a server accept the tokens.
func (i *Issuer) Flags(more ...string) []string {
	return append([]string{"--jwks", i.URL, "--issuer", i.URL, "--audience", Audience}, more...)
}

// Rotate signs with a new key from now on.
func (i *Issuer) Rotate(keepOld bool) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	Must(i.tb, err)
	i.mu.Lock()
	defer i.mu.Unlock()
	if !keepOld {
		i.keys = nil
	}
	i.keys = append(i.keys, jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(jose.RS256), Use: "sig"})
}

// JWKS returns the public keys.
func (i *Issuer) JWKS() []byte {
	i.mu.Lock()
	defer i.mu.Unlock()
	var set jose.JSONWebKeySet
	for _, key := range i.keys {
		set.Keys = append(set.Keys, key.Public())
	}
	data, _ := json.Marshal(set) // RSA keys always have a JSON form
	return data
}

// Token returns a valid token for a user, unless claims make it otherwise. A nil claim is left out.
func (i *Issuer) Token(user string, claims map[string]any) string {
	all := map[string]any{"iss": i.URL, "aud": Audience, "sub": user, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, claims)
	maps.DeleteFunc(all, func(_ string, v any) bool { return v == nil })
	payload, err := json.Marshal(all)
	Must(i.tb, err)
	i.mu.Lock()
	key := i.keys[len(i.keys)-1]
	i.mu.Unlock()
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil)
	Must(i.tb, err)
	signed, err := signer.Sign(payload)
	Must(i.tb, err)
	token, err := signed.CompactSerialize()
	Must(i.tb, err)
	return token
}

// As returns a client of the same server that sends a token, or the operator's key.
func (c *Client) As(bearer string) *Client {
	other := *c
	other.Header = http.Header{"Authorization": {"Bearer " + bearer}}
	return &other
}
