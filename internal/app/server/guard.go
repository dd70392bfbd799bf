package server

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/app/server/web"
)

// guard keeps web pages from calling a server that has no key, and answers CORS for the origins of --cors.
func (s *server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header, origin := w.Header(), r.Header.Get("Origin")
		header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'") // the studio sets its own
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		allowed := origin != "" && (slices.Contains(s.Origins, origin) || slices.Contains(s.Origins, "*"))
		if err := s.checkSource(r, allowed); err != nil {
			s.answer(func(*web.Request) (any, error) { return nil, err }).ServeHTTP(w, r)
			return
		}
		if allowed {
			header.Set("Access-Control-Allow-Origin", origin)
			header.Set("Access-Control-Expose-Headers", "Content-Location, Location, Retry-After, X-Pagination-Next")
		}
		if !allowed || r.Method != http.MethodOptions {
			next.ServeHTTP(w, r)
			return
		}
		header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
		header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		header.Set("Access-Control-Max-Age", "600")
		w.WriteHeader(http.StatusNoContent)
	})
}

func (s *server) checkSource(r *http.Request, allowed bool) error {
	switch origin := r.Header.Get("Origin"); {
	case s.APIKey != "" || s.Tokens != nil:
		return nil
	case !IsLoopback((&url.URL{Host: r.Host}).Hostname()):
		return web.Errorf(http.StatusForbidden, "the Host %q is not this machine; to be reached by another name, the server needs --api-key", r.Host)
	case origin != "" && origin != "http://"+r.Host && !allowed:
		return web.Errorf(http.StatusForbidden, "pages of the Origin %q may not call this server; --cors lets them", origin)
	default:
		return nil
	}
}

// IsLoopback reports whether host can only mean this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}
