package lsp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.lsp.dev/uri"
)

type object = map[string]any

// An editor speaks to a server of its own.
type editor struct {
	testing.TB
	folder string
	to     io.WriteCloser
	from   chan gjson.Result
	ended  chan error
	log    bytes.Buffer
}

func startEditor(t testing.TB) *editor {
	in, to := io.Pipe()
	from, out := io.Pipe()
	e := &editor{TB: t, folder: t.TempDir(), to: to, from: make(chan gjson.Result, 100), ended: make(chan error, 1)}
	go func() {
		e.ended <- Serve(t.Context(), in, out, &e.log, "test")
		out.Close()
	}()
	go func() {
		defer close(e.from)
		for r := bufio.NewReader(from); ; {
			length, err := readHeader(r)
			if err != nil {
				return
			}
			body, _ := io.ReadAll(io.LimitReader(r, length))
			e.from <- gjson.ParseBytes(body)
		}
	}()
	t.Cleanup(func() { to.Close() })
	e.call("initialize", object{"rootUri": uri.File(e.folder), "capabilities": object{}})
	return e
}

func (e *editor) write(body string) {
	fmt.Fprintf(e.to, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

func (e *editor) send(message object) {
	message["jsonrpc"] = "2.0"
	body, _ := json.Marshal(message)
	e.write(string(body))
}

// next returns the next message that has a member.
func (e *editor) next(member string) gjson.Result {
	for message := range e.from {
		if message.Get(member).Exists() {
			return message
		}
	}
	e.Fatalf("the server has ended: %v", <-e.ended)
	return gjson.Result{}
}

func (e *editor) call(method string, params any) gjson.Result {
	e.send(object{"id": 1, "method": method, "params": params})
	return e.next("id")
}

func (e *editor) uri(name string) string { return string(uri.File(e.folder)) + "/" + name }

func (e *editor) open(name, text string) {
	e.send(object{"method": "textDocument/didOpen", "params": object{"textDocument": object{"uri": e.uri(name), "languageId": "yaml", "version": 1, "text": text}}})
}

func position(line, character int) object { return object{"line": line, "character": character} }

func (e *editor) replace(name string, line, from, to int, text string) {
	e.send(object{"method": "textDocument/didChange", "params": object{
		"textDocument":   object{"uri": e.uri(name), "version": 2},
		"contentChanges": []object{{"range": object{"start": position(line, from), "end": position(line, to)}, "text": text}},
	}})
}

func (e *editor) at(name string, line, character int) object {
	return object{"textDocument": object{"uri": e.uri(name)}, "position": position(line, character)}
}

func (e *editor) expect(message gjson.Result, path, want string) {
	if e.Helper(); message.Get(path).String() != want {
		e.Errorf("%s is not %s in %s", path, want, message)
	}
}

const flow = "version: 1\r\nstate:\r\n  城市:\r\n    type: string\r\nnodes:\r\n  say:\r\n    type: reply\r\n    text: |\r\n      😀 ${state.城市}\r\nedges: [{from: START, to: say}]\r\n"

func TestPositionsCountUTF16(t *testing.T) {
	const name = "a+b@c.yaml" // the library would escape these
	e := startEditor(t)
	e.open(name, flow)
	e.expect(e.next("params.diagnostics"), "params.uri", e.uri(name))
	e.replace(name, 8, 18, 19, "府")
	const wrong = `{"start":{"line":8,"character":17},"end":{"line":8,"character":19}}`
	found := e.next("params.diagnostics")
	e.expect(found, `params.diagnostics.#(code=="unknown-field").range`, wrong)
	e.expect(found, "params.version", "2")

	e.expect(e.call("textDocument/completion", e.at(name, 8, 19)), "result.items.0.textEdit.range", wrong)
	fixes := e.call("textDocument/codeAction", object{"textDocument": object{"uri": e.uri(name)}, "range": json.RawMessage(wrong), "context": object{"diagnostics": []any{}}})
	e.expect(fixes, "result.0.edit.changes.@values.0.0", `{"range":`+wrong+`,"newText":"城市"}`)

	e.replace(name, 8, 18, 19, "市")
	e.expect(e.call("textDocument/definition", e.at(name, 8, 18)), "result.0.range", `{"start":{"line":2,"character":2},"end":{"line":2,"character":4}}`)
	params := e.at(name, 8, 18)
	params["newName"] = "city"
	e.expect(e.call("textDocument/rename", params), "result.changes.@values.0.#.newText", `["city","\r\n    was: 城市","city"]`)
}

func TestFindingsInAClosedFileComeAndGo(t *testing.T) {
	e := startEditor(t)
	if err := os.WriteFile(filepath.Join(e.folder, "p.md"), []byte("${state.town}"), 0o600); err != nil {
		t.Fatal(err)
	}
	e.open("other.yaml", "a: [")
	e.open("f.yaml", "version: 1\nnodes: {say: {type: reply, text: {file: p.md}}}\nedges: [{from: START, to: say}]\n")
	e.expect(e.next("params"), "params.uri", e.uri("f.yaml"))
	e.expect(e.next("params"), "params.diagnostics.0.code", "unknown-field")
	e.replace("f.yaml", 1, 33, 45, "hi")
	e.expect(e.next("params"), "params.uri", e.uri("f.yaml"))
	e.expect(e.next("params"), "params", `{"uri":"`+e.uri("p.md")+`","diagnostics":[]}`)
}

func TestNoMessageEndsTheServer(t *testing.T) {
	e := startEditor(t)
	e.open("f.yaml", flow)
	for _, c := range [][2]string{
		{"{", "-32700"}, {"", "-32700"}, {`[]`, "-32600"},
		{`{"jsonrpc":"2.0","id":1,"method":"other"}`, "-32601"},
		{`{"jsonrpc":"2.0","id":1,"method":"textDocument/hover"}`, "-32602"},
		{`{"jsonrpc":"2.0","id":1,"method":"textDocument/hover","params":{"position":{"line":-1}}}`, "-32602"},
		{`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`, "-32600"},
	} {
		fmt.Fprint(e.to, "Content-Length: many\r\n\r\n{\"lost\": true}")
		e.write(c[0])
		e.expect(e.next("error"), "error.code", c[1])
	}
	e.replace("f.yaml", 500, 9, 2, "\x00")
	e.replace("never-opened.yaml", 0, 0, 0, "x")
	for _, method := range []string{"completion", "hover", "definition", "references", "documentHighlight", "documentSymbol", "prepareRename"} {
		for _, params := range []object{e.at("f.yaml", 900, 900), e.at("missing.yaml", 1, 1), {"textDocument": object{"uri": "untitled:one"}}} {
			if answer := e.call("textDocument/"+method, params); !answer.Get("result").Exists() {
				t.Errorf("%s: %s", method, answer)
			}
		}
	}
	e.expect(e.call("shutdown", nil), "error", "")
	e.send(object{"method": "exit"})
	if err := <-e.ended; err != nil || e.log.Len() > 0 {
		t.Errorf("it ended with %v, and logged %s", err, &e.log)
	}
}

// largeFlow has nodes of five types, a field for every other one, and a condition on every third edge.
func largeFlow(nodes int) string {
	var state, body, edges strings.Builder
	for i := range nodes {
		field, next := fmt.Sprint("f", i/2), fmt.Sprint("n", i+1)
		if i == nodes-1 {
			next = "END"
		}
		if i%2 == 0 {
			fmt.Fprintf(&state, "  %s: {type: string, description: What step %d has found.}\n", field, i)
		}
		fmt.Fprintf(&body, "  n%d:\n"+[]string{
			"    type: llm\n    system: You are careful.\n    prompt: |\n      Answer ${input},\n      in ${state.count} lines.\n    into: %s\n",
			"    type: reply\n    text: So far ${state.%s}\n",
			"    type: set\n    update:\n      %s: ${upper(input)}\n      count: 1\n",
			"    type: ask\n    question: Is ${state.%[2]s} right?\n    into: %[2]s\n",
			"    type: call\n    tool: shout\n    args: {text: '${state.%[2]s}'}\n    into: %[2]s\n",
		}[i%5], i, field)
		if i%3 == 0 {
			fmt.Fprintf(&edges, "  - {from: n%d, to: END, when: state.count > %d && state.%s == \"\"}\n", i, i, field)
		}
		fmt.Fprintf(&edges, "  - {from: n%d, to: %s}\n", i, next)
	}
	return "version: 1\nnodes:\n" + body.String() + "state:\n  count: {type: int, reducer: add}\n" + state.String() +
		"tools:\n  shout: {parameters: {text: string}, expr: upper(args.text)}\nedges:\n  - {from: START, to: n0}\n" + edges.String()
}

// BenchmarkEdit times from an edit until the editor has the findings, and then also the choices.
func BenchmarkEdit(b *testing.B) {
	for name, completes := range map[string]bool{"findings": false, "findings and completion": true} {
		b.Run(name, func(b *testing.B) {
			e := startEditor(b)
			e.open("f.yaml", largeFlow(200))
			if found := e.next("params.diagnostics"); found.Get("params.diagnostics.#(severity==1)").Exists() {
				b.Fatal(found)
			}
			for b.Loop() {
				if e.replace("f.yaml", 11, 17, 99, "${state.f"); completes {
					e.send(object{"id": 1, "method": "textDocument/completion", "params": e.at("f.yaml", 11, 26)})
				}
				for findings, choices := int64(0), int64(0); findings == 0 || completes && choices == 0; {
					message := e.next("jsonrpc")
					findings, choices = findings+message.Get("params.diagnostics.#").Int(), choices+message.Get("result.items.#").Int()
				}
			}
		})
	}
}
