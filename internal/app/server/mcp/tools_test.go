package mcp_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

func TestNamesFilesAndState(t *testing.T) {
	site := newSite(t)
	c := connect(t, overStdio(site), newest, person(nil))
	const name, file = "scan_415ebd", "data:text/plain;base64,aGk="
	tool := c.tool(name)
	has(t, tool, "title", "发票 scan", "inputSchema.required", `["state_thread","scan"]`, "inputSchema.properties.scan.type", "string")

	c.refused(name, object{"state_thread": "a"}, "scan is required")
	c.refused(name, object{"scann": file}, `did you mean \"scan\"`)
	c.refused(name, object{"due": "2027-01-01"}, "no such argument")
	c.refused(name, object{"message": 1}, "message: expected text")
	c.refused(name, object{"thread": "absent"}, "there is no thread")
	c.refused(name, object{"state_thread": "a", "scan": filepath.Join(site.Flows, "chat.yaml")}, "never as a path")
	c.refused(name, object{"state_thread": "a", "scan": site.Model.URL}, "fetches no URL")

	// No form takes a file, so the question comes back.
	thread := c.call(name, object{"state_thread": "a", "scan": file, "thread": nil}).Get("thread").Str
	c.refused("chat", object{"thread": thread}, "belongs to the flow")
	done := c.call(name, object{"message": file, "thread": thread})
	has(t, done, "state.thread", "a", "state.scan.size", "2", "state.more.size", "2", "state.due", "", "state.found", "[]")

	var schema jsonschema.Schema
	must(t, schema.UnmarshalJSON([]byte(tool.Get("outputSchema").Raw)))
	resolved, err := schema.Resolve(nil)
	must(t, err)
	must(t, resolved.Validate(done.Value()))
	has(t, tool, "outputSchema.properties.state.properties.due.format", "")
}

func TestAFailedRunGoesOnWithItsThread(t *testing.T) {
	site := newSite(t)
	site.Write("twice.yaml", servertest.Twice)
	c := connect(t, overStdio(site), newest, nil)
	c.refused("twice", object{"message": "cut", "thread": "t"}, `\"status\":\"failed\"`)
	has(t, c.call("twice", object{"thread": "t"}), "reply", "You said cut")
	equal(t, "calls of the first node", site.Asked("prepare cut"), 1)
}

func TestUsers(t *testing.T) {
	site := newSite(t)
	nobody, ann := connect(t, overStdio(site), newest, nil), connect(t, overStdio(site, "--user", "ann"), newest, nil)
	nobody.call("notes", object{"message": "I like tea", "thread": "t"})
	has(t, nobody.call("notes", object{"message": "tea?"}), "reply", `Known ["Likes tea"]`)
	has(t, ann.call("notes", object{"message": "tea?"}), "reply", `Known []`)
	ann.refused("notes", object{"thread": "t"}, "another user")
	ann.refused("notes", object{"thread": "t", "message": "hi"}, "another user")
}

func TestWatchChangesTheTools(t *testing.T) {
	site := newSite(t)
	changes := make(chan struct{}, 100)
	options := &sdk.ClientOptions{ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { changes <- struct{}{} }}
	server := site.Launch(program, "--watch")
	clients := []client{
		connect(t, overHTTP(server.Client), newest, options), connect(t, overHTTP(server.Client), withSessions, options),
		connect(t, overStdio(site, "--watch"), withSessions, options),
	}
	site.Write("twice.yaml", servertest.Twice)
	must(t, os.Remove(filepath.Join(site.Flows, "echo.yaml")))
	servertest.Eventually(t, "the notifications", func() bool { return len(changes) >= len(clients) })
	for _, c := range clients {
		servertest.Eventually(t, "the new tools", func() bool { return c.tool("twice").Exists() && !c.tool("echo").Exists() })
		has(t, c.call("twice", object{"message": "hi"}), "reply", "You said hi")
	}
}
