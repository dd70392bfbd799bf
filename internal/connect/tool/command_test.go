package tool_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine"
)

func TestArgumentsStayDataInACommand(t *testing.T) {
	const refused = `tool: tool it: the argument "--all" starts with -, so the program would take it for an option`
	for _, test := range []struct {
		parameter, words string
		arg              any
		want             string
	}{
		{"string", `"${args.v}", 007, 1.10, null`, "a b; $(c) `d` *\n", `["a b; $(c) ` + "`d`" + ` *\n","007","1.10","null"]`},
		{"string", `"${args.v}"`, "--all", refused},
		{"string", `"${args.v}l"`, "--al", refused},
		{"list<string>", `"${args.v}"`, []any{"a", "--all"}, refused},
		{"list<string>", `"${args.v}"`, []any{"a", "b c"}, `["a","b c"]`},
		{"string", `--, "${args.v}"`, "--all", `["--","--all"]`},
		{"string", `"--name=${args.v}"`, "--all", `["--name=--all"]`},
		{"string", `"${args.v}"`, "-1.5", `["-1.5"]`},
		{"{type: string, enum: [--all]}", `"${args.v}"`, "--all", `["--all"]`},
		{"{type: string, nullable: true}", `"${args.v}", z`, nil, `["z"]`},
		{"string", `"${args.v}"`, "a\x00b", "tool: tool it: a command's argument cannot hold a NUL character"},
	} {
		r := newRig(t, "parameters: {v: "+test.parameter+"}, command: [SELF, echo, "+test.words+"]", nil)
		equal(t, r.call(args{"v": test.arg}), test.want)
	}
	r := newRig(t, `parameters: {n: int}, command: [SELF, echo], stdin: {n: "${args.n}"}`, nil)
	equal(t, r.call(args{"n": 2}), `[]{"n":2}`)
}

func TestACommandInheritsOnlyWhatItNeedsToRun(t *testing.T) {
	env := map[string]string{"OPENAI_API_KEY": "sk-usual", "OWN_KEY": "sk-own", "PGPASSWORD": "pg", "AWS_PROFILE": "prod", "LC_TIME": "C"}
	for name, text := range env {
		t.Setenv(name, text)
	}
	env["ONLY_IN_DOTENV"] = "shop-key"
	r := newRig(t, `parameters: {v: string}, env: {TOKEN: "${env.ONLY_IN_DOTENV}", V: "${args.v}"},
      command: [SELF, getenv, OPENAI_API_KEY, OWN_KEY, PGPASSWORD, AWS_PROFILE, LC_TIME, TOKEN, V, GRAPHRUN_IDEMPOTENCY_KEY]`, env)
	var key string
	result := r.start(t.Context(), args{"v": "x"}, engine.Options{Observe: func(e engine.Event) {
		if e.Kind == engine.EventCall {
			key = e.Call.Key
		}
	}})
	equal(t, outcome(result), "OPENAI_API_KEY=;OWN_KEY=;PGPASSWORD=;AWS_PROFILE=prod;LC_TIME=C;TOKEN=[redacted];V=x;GRAPHRUN_IDEMPOTENCY_KEY="+key+";")
}

func TestACommandRunsInTheFlowsFolder(t *testing.T) {
	r := newRig(t, "command: [SELF, cat, notes]", map[string]string{"OWN_KEY": "sk-own"})
	if err := os.WriteFile(filepath.Join(r.dir, "notes"), []byte("the key is sk-own\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	equal(t, r.call(args{}), "the key is [redacted]")
}

func TestACommandsFaultIsNamed(t *testing.T) {
	env := map[string]string{"KEY": "shop-key"}
	contains(t, newRig(t, `command: [SELF, fail], env: {TOKEN: "${env.KEY}"}`, env).call(args{}), "exit status 3: no such order [redacted]")
	contains(t, newRig(t, "command: [./absent]", nil).call(args{}), "cannot start ./absent")
	contains(t, newRig(t, "command: [SELF, flood]", nil).call(args{}), "stopped after writing 64 MiB")
}

func TestAnInterruptEndsACommandsChildren(t *testing.T) {
	l := newLifeline(t)
	r := newRig(t, `command: [SELF, parent, "`+l.address+`"]`, nil)
	ctx, interrupt := context.WithCancel(t.Context())
	child := make(chan net.Conn, 1)
	go func() {
		child <- <-l.connected
		interrupt()
	}()
	equal(t, string(r.start(ctx, args{}, engine.Options{}).Status), "unfinished")
	expectEnded(t, <-child)
}

func TestATimeoutEndsACommandsChildren(t *testing.T) {
	l := newLifeline(t)
	// On a busy machine the child may not start in time, and gets longer.
	for timeout := 250 * time.Millisecond; timeout < time.Minute; timeout *= 2 {
		r := newRig(t, fmt.Sprintf(`timeout: %v, command: [SELF, parent, %q]`, timeout, l.address), nil)
		equal(t, r.call(args{}), fmt.Sprint("timeout: tool it: timed out after ", timeout, "; the call may have taken effect"))
		select {
		case child := <-l.connected:
			expectEnded(t, child)
			return
		default:
		}
	}
	t.Error("the child never started")
}
