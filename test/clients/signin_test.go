package clients

import (
	"bufio"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

// signIn starts a real OpenID provider, and returns its address and its users' tokens.
func signIn(t *testing.T, dir string) gjson.Result {
	provider := exec.CommandContext(t.Context(), "node", copyScript(t, dir, "openid_provider.mjs"))
	var log strings.Builder
	provider.Stderr = &log
	_, err := provider.StdinPipe() // it ends when this closes
	servertest.Must(t, err)
	stdout, err := provider.StdoutPipe()
	servertest.Must(t, err)
	servertest.Must(t, provider.Start())
	t.Cleanup(func() { _ = provider.Wait() })
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if gjson.Valid(lines.Text()) { // the others are its notices
			return gjson.Parse(lines.Text())
		}
	}
	t.Fatalf("the provider did not start: %v\n%s", provider.Wait(), &log)
	return gjson.Result{}
}

func TestEndUsersOfARealProvider(t *testing.T) {
	const key = "a key for tests"
	python, dir := findPython(t), nodeDir(t)
	signed := signIn(t, dir)
	get := func(name string) string { return signed.Get(name).String() }
	server := servertest.NewSite(t).Launch(program, "--api-key", key,
		"--jwks", get("issuer")+"/jwks", "--issuer", get("issuer"), "--audience", get("audience"), "--var-claim", "word=greeting")
	for interpreter, script := range map[string]string{python: "end_users.py", "node": "end_users.mjs"} {
		runScript(t, dir, interpreter, script,
			"SERVER_URL="+server.URL, "SERVER_KEY="+key, "ANN="+get("ann"), "BO="+get("bo"), "ID_TOKEN="+get("id"), "LANGSMITH_TRACING=false")
	}
}
