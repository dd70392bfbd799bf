package mcp_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

func TestFormsFollowTheTypeOfTheAnswer(t *testing.T) {
	server := newSite(t).Launch(program)
	for _, version := range []string{newest, withSessions, firstForms} {
		forms := map[string]struct {
			properties string
			answer     any
		}{
			"Some questions.\n\nguests": {`{"answer":{"description":"With children","type":"integer"}}`, 12_000_000},

			"price":   {`{"answer":{"type":"number"}}`, 1.125},
			"day":     {`{"answer":{"description":"(YYYY-MM-DD)","format":"date","type":"string"}}`, "2027-05-03"},
			"sure":    {`{"answer":{"type":"boolean"}}`, false},
			"size":    {`{"answer":{"enum":["1","2"],"type":"string"}}`, "2"},
			"sides":   {`{"answer":{"items":{"enum":["rice","salad"],"type":"string"},"type":"array"}}`, []string{"salad"}},
			"tags":    {`{"answer":{"description":"(separated by commas)","type":"string"}}`, "a, b"},
			"address": {`{"floor":{"type":"integer"},"street":{"type":"string"}}`, object{"street": "High", "floor": 2}},
			"scores": {
				`{"answer":{"description":"(as JSON with the schema {\"type\":\"object\",\"additionalProperties\":{\"type\":\"integer\"}})","type":"string"}}`, `{"a": 1}`,
			},
		}
		if sides := forms["sides"]; version == firstForms {
			sides.properties, sides.answer = `{"answer":{"description":"(rice, salad; separated by commas)","type":"string"}}`, "salad"
			forms["sides"] = sides
		}
		c := connect(t, overHTTP(server.Client), version, person(func(_ context.Context, message string, schema gjson.Result) *sdk.ElicitResult {
			has(t, schema, "properties", forms[message].properties, "additionalProperties", "")
			if fields, isObject := forms[message].answer.(object); isObject {
				return accept(fields)
			}
			return accept(object{"answer": forms[message].answer})
		}))
		has(t, c.call("forms", nil), "reply", "Some questions.\n\n"+`12000000 1.125 2027-05-03 false 2 ["salad"] ["a","b"] {"floor":2,"street":"High"} {"a":1}`)
	}
}

func TestEndlessQuestionsComeBackWithTheirThread(t *testing.T) {
	server := newSite(t).Launch(program)
	for _, version := range []string{newest, withSessions} {
		var asked atomic.Int32
		c := connect(t, overHTTP(server.Client), version, person(func(_ context.Context, _ string, schema gjson.Result) *sdk.ElicitResult {
			has(t, schema, "properties.answer.type", "integer") // though it is a subflow that asks
			return accept(object{"answer": asked.Add(1) - 11})
		}))
		waiting := c.call("outer", nil)
		has(t, waiting, "status", "waiting", "reply", "Hello.\n\nHow many?", "questions.0.schema.type", "integer")
		has(t, c.call("outer", object{"thread": waiting.Get("thread").Str}), "status", "done", "state.total", "1")
		has(t, c.call("outer", nil), "reply", "Hello.", "state.total", "2") // what came before the form does not hide the result
	}
}

func TestOnlyAPersonApproves(t *testing.T) {
	site := newSite(t)
	c := connect(t, overStdio(site, "--user", "ann"), oldest, nil)
	waiting := c.call("both", object{"amount": 5, "thread": "t"})
	has(t, waiting, "reply", "Pay?\n\nWhere?", "questions.#.needs_person", "[true,false]")
	approval, question := waiting.Get("questions.0.id").Str, waiting.Get("questions.1.id").Str
	say := func(message string) object { return object{"amount": 900, "thread": "t", "message": message} }

	c.refused("both", say("yes"), "an answer must name its own")
	c.refused("both", say(approval[:8]+"=yes"), "a person's decision")
	has(t, c.call("both", say(question+"=Oslo")), "questions.#.id", `["`+approval+`"]`)
	for _, message := range []string{"yes", "no", approval + "=yes", `edit: {"amount": 900}`, approval + `=edit: {"amount": 900}`} {
		c.refused("both", say(message), "a person's decision")
	}

	// The result's command works, and the model then gets the reply without starting anything.
	parts := strings.Split(waiting.Get("questions.0.how_to_answer").Str, "`")
	resume := site.Command(program, strings.Fields(strings.Replace(parts[1], "ANSWER", "yes", 1))[1:]...)
	resume.Env = nil
	output, err := resume.CombinedOutput()
	must(t, err)
	equal(t, "the reply", string(output), "paid 5 of 5 in Oslo\n")
	has(t, c.call("both", say("")), "status", "done", "reply", "paid 5 of 5 in Oslo")

	has(t, c.call("both", say("again")), "status", "waiting")
	has(t, c.call("both", say("stop")), "status", "done", "reply", "Stopped.")
}

func TestAResponseAnswersOnlyItsOwnQuestion(t *testing.T) {
	options := person(nil)
	options.MultiRoundTrip = &sdk.MultiRoundTripOptions{Disabled: true}
	c := connect(t, overHTTP(newSite(t).Launch(program).Client), newest, options)
	send := func(params *sdk.CallToolParams) *sdk.CallToolResult {
		result, err := c.CallTool(t.Context(), params)
		must(t, err)
		return result
	}
	refund := &sdk.CallToolParams{Name: "agent", Arguments: object{"message": "refund", "thread": "t"}}
	first := send(refund)
	respond := func(content object) gjson.Result {
		retry := &sdk.CallToolParams{Name: "agent", Arguments: refund.Arguments, RequestState: first.RequestState, InputResponses: sdk.InputResponseMap{}}
		for id := range first.InputRequests {
			retry.InputResponses[id] = accept(content)
		}
		blocks := send(retry).Content
		return gjson.Parse(blocks[len(blocks)-1].(*sdk.TextContent).Text)
	}
	has(t, respond(nil), "status", "waiting")
	has(t, respond(object{"approve": "no"}), "status", "waiting")
	has(t, respond(object{"approve": true}), "status", "done")
	send(refund)
	has(t, respond(object{"approve": true}), "status", "waiting")
}

func TestARefusalHasItsReason(t *testing.T) {
	var asked atomic.Int32
	c := connect(t, overStdio(newSite(t)), withSessions, person(func(_ context.Context, message string, schema gjson.Result) *sdk.ElicitResult {
		if message == "Where?" {
			return accept(object{"answer": "Oslo"})
		}
		asked.Add(1)
		has(t, schema, "properties.approve.description", `Run pay with {"amount":5}`, "required", `["approve"]`)
		return accept(object{"approve": false, "reason": "too much"})
	}))
	c.refused("both", object{"amount": 5, "thread": "t"}, "was not approved: too much")
	c.refused("both", object{"thread": "t"}, "was not approved: too much")
	equal(t, "requests for approval", asked.Load(), 1)
}

func TestAClientThatFailsToAskKeepsTheThread(t *testing.T) {
	c := connect(t, overStdio(newSite(t)), withSessions, &sdk.ClientOptions{
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return nil, errors.New("no screen")
		},
	})
	waiting := c.call("ask", object{"message": "book"})
	equal(t, "the note has the cause", strings.Contains(waiting.Get("note").Str, "no screen"), true)
	has(t, c.call("ask", object{"message": "Oslo", "thread": waiting.Get("thread").Str}), "reply", "Booked Oslo")
}
