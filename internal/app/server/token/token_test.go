package token

import (
	"encoding/base64"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

type claims = map[string]any

func verifierOf(t *testing.T, issuer *servertest.Issuer, change func(*Config)) *Verifier {
	config := Config{JWKS: issuer.URL, Issuer: issuer.URL, Audience: servertest.Audience, UserClaim: "sub"}
	change(&config)
	v, err := New(t.Context(), config, slog.New(slog.DiscardHandler))
	servertest.Must(t, err)
	return v
}

// age makes the keys as old as if that much time had passed.
func (v *Verifier) age(d time.Duration) { v.keys.lastRead.Store(new(time.Now().Add(-d))) }

func TestTokens(t *testing.T) {
	t.Parallel()
	issuer := servertest.NewIssuer(t)
	v := verifierOf(t, issuer, func(c *Config) { c.VarClaims = map[string]string{"tenant": "org.id"} })
	good := func(more claims) string {
		if more["org"] == nil {
			more["org"] = claims{"id": 7}
		}
		return issuer.Token("ann", more)
	}
	valid := good(claims{"aud": []string{"other", servertest.Audience}})
	if identity, err := v.Verify(t.Context(), valid); err != nil || identity.User != "ann" || identity.Vars["tenant"] != 7 {
		t.Fatalf("got %+v, %v", identity, err)
	}

	parts, other := strings.Split(valid, "."), strings.Split(good(claims{"sub": "bo"}), ".")
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: issuer.JWKS()}, nil)
	signed, _ := signer.Sign(payload)
	symmetric, _ := signed.CompactSerialize()
	for name, token := range map[string]string{
		"expired": good(claims{"exp": time.Now().Add(-time.Second).Unix()}), "without expiry": good(claims{"exp": nil}),
		"early": good(claims{"nbf": time.Now().Add(time.Hour).Unix()}), "of another issuer": good(claims{"iss": "https://example.com"}),
		"for another audience": good(claims{"aud": "other"}), "for no audience": good(claims{"aud": nil}),
		"without a user": good(claims{"sub": nil}), "with a blank user": good(claims{"sub": " "}),
		"without the var's claim": good(claims{"org": claims{}}), "with that blank": good(claims{"org": claims{"id": ""}}),
		"altered": parts[0] + "." + other[1] + "." + parts[2], "signed with the public key": symmetric,
		"unsigned": base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".",
	} {
		if _, err := v.Verify(t.Context(), token); err == nil || strings.Contains(err.Error(), parts[2]) {
			t.Errorf("a token that is %s: %v", name, err)
		}
	}
}

func TestAKnownTokenStillExpires(t *testing.T) {
	t.Parallel()
	issuer := servertest.NewIssuer(t)
	v, token := verifierOf(t, issuer, func(*Config) {}), issuer.Token("ann", claims{"exp": time.Now().Add(3 * time.Second).Unix()})
	_, _ = v.Verify(t.Context(), token)
	servertest.Eventually(t, "the token to expire", func() bool { _, err := v.Verify(t.Context(), token); return err != nil })
}

func TestAnEmailAddressMustNotBeUnverified(t *testing.T) {
	t.Parallel()
	issuer := servertest.NewIssuer(t)
	v := verifierOf(t, issuer, func(c *Config) { c.UserClaim = "email" })
	for verified, ok := range map[any]bool{true: true, "true": true, nil: true, false: false} {
		if _, err := v.Verify(t.Context(), issuer.Token("1", claims{"email": "ann@example.com", "email_verified": verified})); (err == nil) != ok {
			t.Errorf("email_verified %v: %v", verified, err)
		}
	}
}

func TestKeysRotate(t *testing.T) {
	t.Parallel()
	for _, inFile := range []bool{false, true} {
		issuer, file := servertest.NewIssuer(t), filepath.Join(t.TempDir(), "keys.json")
		publish := func() { servertest.Must(t, os.WriteFile(file, issuer.JWKS(), 0o600)) }
		publish()
		v := verifierOf(t, issuer, func(c *Config) { c.JWKS = map[bool]string{true: file, false: issuer.URL}[inFile] })
		accepts := func(token string) bool { _, err := v.Verify(t.Context(), token); return err == nil }

		old := issuer.Token("ann", nil)
		issuer.Rotate(true)
		if publish(); !accepts(old) || !accepts(issuer.Token("ann", nil)) || !accepts(old) {
			t.Errorf("in a file: %v; both keys should work while both are published", inFile)
		}
		issuer.Rotate(false)
		publish()
		v.age(2 * urlInterval)
		servertest.Eventually(t, "a withdrawn key to stop working", func() bool { return !accepts(old) })
	}
}

func TestForgedTokensShareTheirFetches(t *testing.T) {
	t.Parallel()
	issuer, forged := servertest.NewIssuer(t), servertest.NewIssuer(t).Token("ann", nil)
	v := verifierOf(t, issuer, func(*Config) {})
	var group sync.WaitGroup
	for range 200 {
		group.Go(func() {
			if _, err := v.Verify(t.Context(), forged); err == nil {
				t.Error("a forged token was accepted")
			}
		})
	}
	if group.Wait(); issuer.Fetches.Load() > 20 {
		t.Errorf("the keys were fetched %d times", issuer.Fetches.Load())
	}
}

func TestAProviderThatIsDown(t *testing.T) {
	t.Parallel()
	issuer, status := servertest.NewIssuer(t), make(chan int, 3)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(<-status)
		_, _ = w.Write(issuer.JWKS())
	}))
	defer proxy.Close()
	defer close(status)
	status <- http.StatusBadGateway
	v := verifierOf(t, issuer, func(c *Config) { c.JWKS = proxy.URL })
	for _, step := range []struct {
		status int
		want   error
	}{{http.StatusBadGateway, ErrNoKeys}, {http.StatusOK, nil}, {http.StatusBadGateway, nil}} {
		status <- step.status
		v.age(2 * urlInterval)
		if _, err := v.Verify(t.Context(), issuer.Token("ann", nil)); !errors.Is(err, step.want) {
			t.Errorf("after %d: got %v, want %v", step.status, err, step.want)
		}
	}
}
