package mcp_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

// All that is kept from end users has the word SECRET in it.
const shop = `version: 1
vars: {tenant: none}
tools:
  refund: {expr: '"SECRET-refunded"', approve: {question: "SECRET-approval?"}}
  ship: {expr: '"SECRET-shipped"', approve: {by: user, question: "Ship it?"}}
state:
  messages: messages
  SECRET_note: string
  seen: {type: string, public: read}
  colour: {type: string, public: write}
nodes:
  SECRET_prepare:
    type: set
    update: {SECRET_note: SECRET-note, seen: "${vars.tenant}"}
  pay: {type: call, tool: refund}
  send: {type: call, tool: ship}
  check: {type: ask, by: operator, question: SECRET-question}
  size: {type: ask, question: "Which size?"}
  crash: {type: set, update: {SECRET_note: "n${int(state.SECRET_note)}"}}
  done: {type: reply, text: Done.}
  plant: {type: set, update: {messages: [{role: assistant, content: SECRET-planted}]}}
edges:
  - {from: START, to: SECRET_prepare}
  - {from: SECRET_prepare, to: pay, when: input == "refund"}
  - {from: SECRET_prepare, to: send, when: input == "ship"}
  - {from: SECRET_prepare, to: [check, size], when: input == "both"}
  - {from: SECRET_prepare, to: crash, when: input == "crash"}
  - {from: SECRET_prepare, to: END}
  - {from: [pay, send, check, size], to: done}
  - {from: done, to: plant}
`

// launchShop returns a server, and a way to sign in to it.
func launchShop(t *testing.T) (server servertest.Process, token func(user, org string) string) {
	site, issuer := newSite(t), servertest.NewIssuer(t)
	site.Write("shop.yaml", shop)
	server = site.Launch(program, issuer.Flags("--api-key", "key", "--var-claim", "tenant=org")...)
	return server, func(user, org string) string { return issuer.Token(user, object{"org": org}) }
}

func TestAnEndUserGetsOnlyWhatIsTheirs(t *testing.T) {
	server, token := launchShop(t)
	operator := connect(t, overHTTP(server.As("key")), newest, person(func(context.Context, string, gjson.Result) *sdk.ElicitResult {
		return accept(object{"approve": true})
	}))
	for _, version := range []string{newest, withSessions} {
		var steps atomic.Int32
		options := person(func(_ context.Context, message string, _ gjson.Result) *sdk.ElicitResult {
			if message == "Ship it?" {
				return accept(object{"approve": true})
			}
			equal(t, "the form", message, "Which size?")
			return accept(object{"answer": "large"})
		})
		options.ProgressNotificationHandler = func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
			equal(t, "the progress", r.Params.Message, "")
			steps.Add(1)
		}
		ann := connect(t, overHTTP(server.As(token("ann", "acme"))), version, options)
		say := func(arguments object) gjson.Result {
			result := ann.try("shop", arguments)
			equal(t, "a secret is in "+result.Raw, strings.Contains(result.Raw, "SECRET"), false)
			return result.Get("structuredContent")
		}
		has(t, ann.tool("shop"), "inputSchema.properties.@keys", `["colour","message","thread"]`, "outputSchema.properties.state.properties.@keys", `["colour","seen"]`)
		has(t, say(object{"colour": "red"}), "state", `{"colour":"red","seen":"acme"}`)
		ann.refused("shop", object{"seen": "x"}, "no such argument")
		has(t, say(object{"message": "crash"}), "status", "failed", "error", "the run failed")
		has(t, say(object{"message": "ship", "colour": nil}), "reply", "Done.")
		has(t, say(object{"message": "both"}), "status", "waiting", "reply", "", "questions", "")

		thread := say(object{"message": "refund"}).Get("thread").Str
		has(t, say(object{"thread": thread}), "status", "waiting", "questions", "")
		ann.refused("shop", object{"message": "yes", "thread": thread}, "waits for the operator")
		has(t, operator.call("shop", object{"thread": thread}), "status", "done")
		has(t, say(object{"thread": thread}), "status", "done", "reply", "Done.")

		bo := connect(t, overHTTP(server.As(token("bo", "acme"))), version, nil)
		bo.refused("shop", object{"thread": thread}, "not found")
		bo.refused("shop", object{"thread": thread, "message": "hi"}, "not found")
		thread = bo.call("shop", object{"message": "ship"}).Get("thread").Str
		bo.refused("shop", object{"thread": thread, "message": "yes"}, "Only a person can decide")

		params := &sdk.CallToolParams{Name: "shop"}
		params.SetProgressToken(1)
		_, err := ann.CallTool(t.Context(), params)
		must(t, err)
		servertest.Eventually(t, "progress", func() bool { return steps.Load() > 0 })
	}
}

func TestASessionIsItsUsersAndEachRequestHasItsOwnToken(t *testing.T) {
	server, token := launchShop(t)
	c := server.As(token("ann", "first"))
	openSession(c)
	c.Header.Set("Authorization", "Bearer "+token("ann", "second"))
	equal(t, "the var is the latest token's", strings.Contains(c.Do("POST /mcp", callMessage("shop", "hi")).Body, `"seen":"second"`), true)

	operator := server.As("key")
	openSession(operator)
	c.Header.Set("Authorization", "Bearer "+token("bo", "first"))
	for _, session := range []string{c.Header.Get("Mcp-Session-Id"), operator.Header.Get("Mcp-Session-Id")} {
		c.Header.Set("Mcp-Session-Id", session)
		for _, route := range []string{"POST /mcp", "GET /mcp", "DELETE /mcp"} {
			equal(t, route+" in another's session", c.Try(route, callMessage("shop", "hi")).Status, http.StatusForbidden)
		}
	}
}

func TestAResponseCannotAnswerForAnother(t *testing.T) {
	server, token := launchShop(t)
	options := person(nil)
	options.MultiRoundTrip = &sdk.MultiRoundTripOptions{Disabled: true}
	connect(t, overHTTP(server.As(token("ann", "acme"))), newest, nil).call("shop", object{"message": "refund", "thread": "t"})
	operator := connect(t, overHTTP(server.As("key")), newest, options)
	asked, err := operator.CallTool(t.Context(), &sdk.CallToolParams{Name: "shop", Arguments: object{"thread": "t"}})
	must(t, err)
	retry := &sdk.CallToolParams{Name: "shop", RequestState: asked.RequestState, InputResponses: sdk.InputResponseMap{}}
	for id := range asked.InputRequests {
		retry.InputResponses[id] = accept(object{"approve": true})
	}
	for _, user := range []string{"ann", "bo"} {
		result, err := connect(t, overHTTP(server.As(token(user, "acme"))), newest, options).CallTool(t.Context(), retry)
		must(t, err)
		equal(t, "an error for "+user, result.IsError, user == "bo")
		equal(t, "the thread", server.As("key").Do("GET /threads/t", "").Get("status"), "interrupted")
	}
	_, err = operator.CallTool(t.Context(), retry)
	must(t, err)
	equal(t, "the thread", server.As("key").Do("GET /threads/t", "").Get("status"), "idle")
}
