package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

func TestWithoutAKeyOnlyLocalAndInvitedPagesAreServed(t *testing.T) {
	t.Parallel()
	const invited = "http://localhost:3000"
	_, s := launch(t, "--cors", invited)
	for _, c := range []struct{ header, value, refusal string }{
		{"Host", "localhost:2024", ""},
		{"Host", "[::1]:2024", ""},
		{"Host", "rebound.example:2024", "Host"},
		{"Host", "127.0.0.1.example", "Host"},
		{"Origin", s.URL, ""},
		{"Origin", invited, ""},
		{"Origin", "http://localhost:3001", "Origin"},
		{"Origin", "https://page.example", "Origin"},
		{"Origin", "null", "Origin"},
	} {
		s.Header = http.Header{c.header: {c.value}}
		reply := s.Try("POST /threads", "")
		if c.refusal != "" {
			refused(t, reply, http.StatusForbidden, c.refusal)
		} else {
			equal(t, c.value, reply.Status, http.StatusOK)
		}
		equal(t, "CORS for "+c.value, reply.Header.Get("Access-Control-Allow-Origin") != "", c.value == invited)
	}
	s.Header = http.Header{"Origin": {invited}, "Access-Control-Request-Headers": {"x-api-key"}}
	preflight := s.Do("OPTIONS /threads", "").Header
	equal(t, "allowed headers", preflight.Get("Access-Control-Allow-Headers"), "x-api-key")
	contains(t, preflight.Get("Access-Control-Expose-Headers"), "Content-Location")
	equal(t, "threads made", s.Do("POST /threads/count", "").Get("@this"), "4")
}

func TestTheKeyIsNeededAndNeverLogged(t *testing.T) {
	t.Parallel()
	const key = "sesame-7"
	_, s := launch(t, "--api-key", key, "--log-level", "debug")
	for _, route := range []string{"GET /ok", "GET /ready", "GET /openapi.json", "GET /"} {
		s.Do(route, "")
	}
	for _, wrong := range []http.Header{{}, {"X-Api-Key": {key[:4]}}, {"Authorization": {"Bearer " + key + "!"}}} {
		s.Header = wrong
		refused(t, s.Try("GET /info", ""), http.StatusUnauthorized, "API key")
	}
	for _, right := range []http.Header{{"X-Api-Key": {key}}, {"Authorization": {"Bearer " + key}, "Host": {"flows.example"}}} {
		s.Header = right
		s.Do("POST /runs/wait", turn("echo", "a private remark"))
	}
	if log := s.Log(); strings.Contains(log, key[:4]) || strings.Contains(log, "private") {
		t.Errorf("the log has the key or a user's text:\n%s", log)
	}
}

func TestUnsafeOrWrongFlagsAreRefused(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	for flag, cause := range map[string]string{
		"--addr=:0":         "needs --api-key",
		"--addr=2024":       "HOST:PORT",
		"--cors=*":          "needs --api-key",
		"--cors=localhost":  "takes an origin",
		"--max-runs=0":      "at least 1",
		"--log-format=yaml": "json",
	} {
		// The folder is missing, so not even a broken check would leave a server listening.
		cmd := site.Command(program, "serve", "missing", flag)
		output, _ := cmd.CombinedOutput()
		equal(t, flag, cmd.ProcessState.ExitCode(), 2)
		contains(t, string(output), cause)
	}
}
