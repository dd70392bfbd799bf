package token

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"

	"github.com/graphrun/graphrun/internal/text/textfile"
)

const (
	maxKeyBytes  = 1 << 20
	fetchTimeout = 10 * time.Second
	urlInterval  = time.Minute // how long a key that was withdrawn may go on working
	minInterval  = time.Second // between two readings, so that forged tokens cannot flood the provider
)

// A keySource reads the provider's keys, and reads them again as they rotate. go-oidc's own
// has no files, never drops a key that was withdrawn, and fetches anew for every bad token.
type keySource struct {
	place    string
	isURL    bool
	log      *slog.Logger
	reading  singleflight.Group
	keys     atomic.Pointer[keySet] // replaced only when the keys change
	lastRead atomic.Pointer[time.Time]
}

type keySet struct {
	data []byte
	keys []jose.JSONWebKey
}

func newKeySource(ctx context.Context, place string, log *slog.Logger) (*keySource, error) {
	s := &keySource{place: place, isURL: strings.Contains(place, "://"), log: log}
	err := s.read(ctx)
	if errors.Is(err, errUnreachable) { // it may be starting at the same time
		log.Warn("the keys of --jwks could not be fetched yet", "error", err)
		return s, nil
	}
	return s, err
}

func (s *keySource) age() time.Duration { return time.Since(*s.lastRead.Load()) }

// current returns the keys, or nil if there have never been any.
func (s *keySource) current(ctx context.Context) *keySet {
	switch age := s.age(); {
	case age < minInterval:
	case !s.isURL || s.keys.Load() == nil:
		s.await(ctx)
	case age > urlInterval:
		// A slow provider must not hold up every request.
		brief, cancel := context.WithTimeout(ctx, minInterval)
		defer cancel()
		s.await(brief)
	}
	return s.keys.Load()
}

// await reads the keys again, as soon as that is allowed. If it fails, the old ones stay.
func (s *keySource) await(ctx context.Context) {
	done := s.reading.DoChan("", func() (any, error) {
		time.Sleep(minInterval - s.age())
		if err := s.read(context.WithoutCancel(ctx)); err != nil {
			s.log.Warn("reading the keys of --jwks failed", "error", err)
		}
		return nil, nil
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// VerifySignature implements oidc.KeySet.
func (s *keySource) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	signed, err := jose.ParseSignedCompact(token, algorithms())
	if err != nil {
		return nil, err
	}
	payload, named := s.keys.Load().verify(signed)
	if payload == nil && (!named || s.age() > minInterval) { // the provider may have a new key
		s.await(ctx)
		payload, _ = s.keys.Load().verify(signed)
	}
	if payload == nil {
		return nil, errors.New("none of the provider's keys signed it")
	}
	return payload, nil
}

// algorithms has none that is symmetric, or the public key could be used to sign.
func algorithms() []jose.SignatureAlgorithm {
	return []jose.SignatureAlgorithm{jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA}
}

// verify also reports whether the set has the key that the token names.
func (set *keySet) verify(signed *jose.JSONWebSignature) (payload []byte, named bool) {
	header := signed.Signatures[0].Header
	for _, key := range set.keys {
		if (header.KeyID == "" || key.KeyID == "" || key.KeyID == header.KeyID) && (key.Algorithm == "" || key.Algorithm == header.Algorithm) {
			if payload, err := signed.Verify(key); err == nil {
				return payload, true
			}
			named = true
		}
	}
	return nil, named
}

func (s *keySource) read(ctx context.Context) (err error) {
	defer func() { s.lastRead.Store(new(time.Now())) }()
	set := &keySet{}
	if s.isURL {
		set.data, err = fetch(ctx, s.place)
	} else {
		set.data, err = textfile.ReadBytes(s.place, maxKeyBytes)
	}
	if old := s.keys.Load(); err != nil || old != nil && bytes.Equal(old.data, set.data) {
		return err
	}
	if set.keys, err = parseKeys(set.data); err != nil {
		return err
	}
	if s.keys.Store(set); len(set.keys) == 0 { // kept all the same, since that is how the last key is withdrawn
		return errors.New("it has no public key for signatures")
	}
	return nil
}

// parseKeys passes over keys of other kinds, as the standard asks.
func parseKeys(data []byte) (keys []jose.JSONWebKey, err error) {
	var document struct {
		Keys    []json.RawMessage `json:"keys"`
		KeysURL string            `json:"jwks_uri"`
	}
	text, err := textfile.Decode(data)
	if err != nil || json.Unmarshal([]byte(text), &document) != nil || document.Keys == nil {
		if document.KeysURL != "" {
			return nil, fmt.Errorf("that is the provider's configuration; its keys are at %s", document.KeysURL)
		}
		return nil, errors.New(`it is not a JSON Web Key Set, which looks like {"keys": […]}`)
	}
	for _, raw := range document.Keys {
		var key jose.JSONWebKey
		if json.Unmarshal(raw, &key) == nil {
			keys = append(keys, key.Public())
		}
	}
	return slices.DeleteFunc(keys, func(key jose.JSONWebKey) bool { return !key.Valid() || key.Use == "enc" }), nil
}

var errUnreachable = errors.New("its server cannot be reached")

func fetch(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	client := http.Client{Timeout: fetchTimeout, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		const mostRedirects = 5
		if next.URL.Scheme != request.URL.Scheme || len(earlier) > mostRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%w: %w", errUnreachable, failed.Err) // without the URL, which may hold a secret
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return nil, fmt.Errorf("%w: it answers %s", errUnreachable, response.Status)
	} else if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("its server answers %s", response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxKeyBytes))
}
