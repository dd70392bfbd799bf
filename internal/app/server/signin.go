package server

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/server/token"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service"
)

// signIn gives an endpoint the client of whoever is asking. Only some endpoints are for end users.
func (s *server) signIn(e web.Endpoint, forEndUsers bool) web.Endpoint {
	return func(r *web.Request) (_ any, err error) {
		if r.Client, err = s.clientOf(r.Request); err != nil {
			if web.StatusOf(err) == http.StatusUnauthorized {
				r.Writer.Header().Set("WWW-Authenticate", "Bearer")
			}
			return nil, err
		}
		if r.EndUser() == "" || forEndUsers {
			return e(r)
		}
		if thread := r.PathValue("thread"); thread != "" { // another's is not found on any route
			if _, err := r.Threads.Get(r.Context(), thread); err != nil {
				return nil, err
			}
		}
		return nil, engine.Forbiddenf("only the operator may use %s", r.Pattern)
	}
}

func (s *server) clientOf(r *http.Request) (service.Client, error) {
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	key := r.Header.Get("X-Api-Key")
	if s.Tokens == nil {
		if s.APIKey != "" && !s.isKey(cmp.Or(key, bearer)) {
			return service.Client{}, web.Errorf(http.StatusUnauthorized, "the API key is missing or wrong; send it as X-Api-Key, or as Authorization: Bearer")
		}
		return s.Service.Operator().Client, nil
	}
	// If a proxy adds the key to a user's request, the token still decides.
	given := []string{strings.TrimSpace(bearer), key}
	at := slices.IndexFunc(given, func(text string) bool { return looksLikeToken(text) && (!looksLikeToken(s.APIKey) || !s.isKey(text)) })
	switch {
	case at >= 0:
	case s.APIKey != "" && slices.ContainsFunc(given, s.isKey):
		return s.Service.Operator().Client, nil
	default:
		return service.Client{}, web.Errorf(http.StatusUnauthorized, "send a user's token, which is a JWT, or the operator's key as Authorization: Bearer")
	}
	identity, err := s.Tokens.Verify(r.Context(), given[at])
	if errors.Is(err, token.ErrNoKeys) {
		return service.Client{}, web.Errorf(http.StatusServiceUnavailable, "%w", err)
	}
	var client service.Client
	if err == nil {
		client, err = s.Service.EndUser(identity.User, identity.Vars)
	}
	if err != nil {
		return client, web.Errorf(http.StatusUnauthorized, "the token is not valid: %v", err)
	}
	return client, nil
}

func looksLikeToken(text string) bool { return strings.Count(text, ".") == 2 }

// isKey compares digests, which have one length, so that not even the key's length shows in the time taken.
func (s *server) isKey(given string) bool {
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(s.APIKey))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
