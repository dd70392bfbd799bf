// Package token verifies the tokens with which end users sign in.
package token

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// Config says whose tokens are accepted, and how they are read.
type Config struct {
	JWKS             string // a URL or a file
	Issuer, Audience string
	UserClaim        string
	VarClaims        map[string]string // by var
}

// An Identity is what a valid token says.
type Identity struct {
	User string
	Vars map[string]any

	expires time.Time
}

// A Verifier is safe for concurrent use.
type Verifier struct {
	config Config
	keys   *keySource
	oidc   *oidc.IDTokenVerifier

	// A signature is slow to check, and a client sends one token many times.
	mu       sync.RWMutex
	verified map[[sha256.Size]byte]Identity
	with     *keySet // the keys by which those were verified
}

// New reads the keys. If their server cannot be reached yet, it only warns.
func New(ctx context.Context, config Config, log *slog.Logger) (*Verifier, error) {
	keys, err := newKeySource(ctx, config.JWKS, log)
	if err != nil {
		return nil, err
	}
	names := lists.Map(algorithms(), func(a jose.SignatureAlgorithm) string { return string(a) })
	return &Verifier{config: config, keys: keys, oidc: oidc.NewVerifier(config.Issuer, keys, &oidc.Config{ClientID: config.Audience, SupportedSigningAlgs: names})}, nil
}

// ErrNoKeys says that no token can be checked yet, through no fault of its own.
var ErrNoKeys = errors.New("the keys that sign users' tokens could not be fetched yet")

// Verify checks a token's signature, issuer, audience and times. Its errors do not quote the token.
func (v *Verifier) Verify(ctx context.Context, token string) (Identity, error) {
	sum, keys := sha256.Sum256([]byte(token)), v.keys.current(ctx)
	v.mu.RLock()
	identity, known := v.verified[sum]
	known = known && v.with == keys
	v.mu.RUnlock()
	if known && time.Now().Before(identity.expires) {
		return identity, nil
	}
	if keys == nil {
		return Identity{}, ErrNoKeys
	}
	checked, err := v.oidc.Verify(ctx, token)
	if err != nil {
		return Identity{}, errors.New(strings.TrimPrefix(err.Error(), "oidc: "))
	}
	if identity, err = v.read(checked); err != nil {
		return Identity{}, err
	}
	const mostKept = 50_000
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.with != keys || len(v.verified) >= mostKept {
		v.with, v.verified = keys, map[[sha256.Size]byte]Identity{}
	}
	v.verified[sum] = identity
	return identity, nil
}

func (v *Verifier) read(token *oidc.IDToken) (Identity, error) {
	var payload json.RawMessage
	if err := token.Claims(&payload); err != nil {
		return Identity{}, err
	}
	claims, err := value.ParseJSON(string(payload))
	if err != nil {
		return Identity{}, fmt.Errorf("its claims: %w", err)
	}
	identity := Identity{Vars: map[string]any{}, expires: token.Expiry}
	switch user := claim(claims, v.config.UserClaim); user.(type) {
	case string, int:
		identity.User = value.Text(user)
	}
	switch verified := claim(claims, "email_verified"); {
	case strings.TrimSpace(identity.User) == "":
		return Identity{}, fmt.Errorf("it has no claim %q that names a user", v.config.UserClaim)
	case v.config.UserClaim == "email" && verified != nil && value.Text(verified) != "true": // anyone can type another's address
		return Identity{}, errors.New("its email address is not verified")
	}
	for name, from := range v.config.VarClaims {
		if identity.Vars[name] = claim(claims, from); strings.TrimSpace(value.Text(identity.Vars[name])) == "" {
			return Identity{}, fmt.Errorf("it lacks the claim %q", from)
		}
	}
	return identity, nil
}

// claim finds a name as it is, since some are URLs, or else as a path such as org.id.
func claim(claims any, name string) any {
	entries, _ := claims.(map[string]any)
	if outer, inner, isPath := strings.Cut(name, "."); entries[name] == nil && isPath {
		return claim(entries[outer], inner)
	}
	return entries[name]
}
