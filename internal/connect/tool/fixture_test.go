package tool_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// TestMain lets the test binary stand in for the programs that tools run.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "as" {
		actAs(os.Args[2], os.Args[3:])
		return
	}
	os.Exit(m.Run())
}

func actAs(role string, args []string) {
	switch role {
	case "echo":
		stdin, _ := io.ReadAll(os.Stdin)
		fmt.Println(value.JSON(args) + string(stdin))
	case "getenv":
		for _, name := range args {
			fmt.Printf("%s=%s;", name, os.Getenv(name))
		}
	case "cat":
		data, _ := os.ReadFile(args[0])
		os.Stdout.Write(data)
	case "fail":
		fmt.Fprintln(os.Stderr, "no such order", os.Getenv("TOKEN"))
		os.Exit(3)
	case "flood":
		for block := strings.Repeat("y", 1<<20); ; {
			fmt.Print(block)
		}
	case "parent":
		_ = exec.Command(os.Args[0], "as", "child", args[0]).Run()
	case "child": // holds a connection for as long as it lives
		if conn, err := net.Dial("tcp", args[0]); err == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	case "mcp":
		_ = newMCPServer().Run(context.Background(), &mcp.StdioTransport{})
	}
}

// A lifeline tells whether a child of a command still lives.
type lifeline struct {
	address   string
	connected chan net.Conn
}

func newLifeline(t *testing.T) lifeline {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	l := lifeline{listener.Addr().String(), make(chan net.Conn, 1)}
	go func() {
		if conn, err := listener.Accept(); err == nil {
			l.connected <- conn
		}
	}()
	return l
}

func expectEnded(t *testing.T, child net.Conn) {
	t.Helper()
	defer child.Close()
	_ = child.SetReadDeadline(time.Now().Add(10 * time.Second))
	if _, err := child.Read(make([]byte, 1)); os.IsTimeout(err) {
		t.Error("the child is still running")
	}
}

// A rig is a flow that calls the tool "it" with the arguments in state.args.
type rig struct {
	*testing.T
	flow    *dsl.Flow
	runner  *engine.Runner
	dir     string
	threads int
}

// newRig takes the tool's definition, in which SELF is the test binary.
func newRig(t *testing.T, definition string, env map[string]string) *rig {
	return newRigCalling(t, "it", definition, dsl.Options{Getenv: func(name string) string { return env[name] }})
}

func newRigCalling(t *testing.T, name, definition string, options dsl.Options) *rig {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{T: t, dir: t.TempDir()}
	text := fmt.Sprintf(`version: 1
models:
  own: {model: openai/x, api_key: "${env.OWN_KEY}"}
tools:
  it: {%s}
state: {args: any, out: string}
nodes:
  use: {type: call, tool: %s, args: "${state.args}", into: out}
edges: [{from: START, to: use}]
`, strings.ReplaceAll(definition, "SELF", value.JSON(self)+", as"), name)
	if r.flow, err = dsl.Compile(dsl.Source{Path: filepath.Join(r.dir, "flow.yaml"), Data: []byte(text)}, options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.flow.Close() })
	r.runner = engine.NewRunner(r.flow.Graph, store.InMemory())
	return r
}

type args = map[string]any

func (r *rig) start(ctx context.Context, given args, options engine.Options) *engine.Result {
	r.Helper()
	r.threads++
	input := engine.Input{Target: engine.Target{Thread: fmt.Sprint(r.threads), User: "ann"}, Edits: engine.Edits{Set: args{"args": given}}}
	result, err := r.runner.Start(ctx, input, options)
	if err != nil {
		r.Fatal(err)
	}
	return result
}

// call returns the result, or else "KIND: MESSAGE".
func (r *rig) call(given args) string {
	r.Helper()
	return outcome(r.start(r.Context(), given, engine.Options{}))
}

func outcome(result *engine.Result) string {
	if f := result.Failure; f != nil {
		return f.Kind + ": " + f.Message
	}
	return value.Text(result.State["out"])
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.300s\nwant %s", got, want)
	}
}

func contains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%.300q lacks %q", got, part)
		}
	}
}
