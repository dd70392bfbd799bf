package mcp

import (
	"context"
	"encoding/json"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service/queue"
)

// maxRounds ends a call before the SDKs' clients give it up, after ten, and lose the
// thread's id. It also stops a client that gives the same unfit answer for ever.
const maxRounds = 8

// converse runs the flow, and puts its questions to the client's person for as long as they answer.
// Without a session that takes a new request for each round, and it returns the result that asks for one.
func (c *call) converse(ctx context.Context) (_ *sdk.CallToolResult, err error) {
	answered := true
	if state := c.message.Params.RequestState; state == "" {
		err = c.begin(ctx)
	} else if err = json.Unmarshal([]byte(state), &c.carried); err != nil {
		err = web.Invalidf("requestState is not one of this server's: %w", err)
	} else {
		answered, err = c.answer(ctx, c.message.Params.InputResponses)
	}
	for err == nil && answered && c.Rounds < maxRounds {
		forms := c.forms()
		if len(forms) == 0 {
			break
		}
		if c.Rounds++; c.message.ProtocolVersion() >= sessionless {
			return &sdk.CallToolResult{InputRequests: forms, RequestState: value.JSON(c.carried)}, nil
		}
		answered, err = c.answer(ctx, c.elicit(ctx, forms))
	}
	return nil, err
}

func (c *call) canElicit() bool {
	client := c.message.ClientCapabilities()
	// A client that names no mode has forms.
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// forms returns those of the open questions, by their ids. The first also has
// what the flow has just said, which is often what the question is about.
func (c *call) forms() sdk.InputRequestMap {
	if !c.canElicit() {
		return nil
	}
	forms, preface := sdk.InputRequestMap{}, c.lastSaid
	for _, q := range c.head.Questions {
		if form := c.formOf(q); form != nil {
			forms[q.ID] = &sdk.ElicitParams{Message: joinParagraphs(preface, q.Text), RequestedSchema: form.schema()}
			preface = ""
		}
	}
	return forms
}

// elicit shows forms one after another, until one is dismissed. The SDK would
// do that too, but its errors lose the thread's id and the earlier answers.
func (c *call) elicit(ctx context.Context, forms sdk.InputRequestMap) sdk.InputResponseMap {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.present, cancel)()
	defer context.AfterFunc(c.server.open, cancel)()
	responses := sdk.InputResponseMap{}
	for _, q := range c.head.Questions {
		form, exists := forms[q.ID].(*sdk.ElicitParams)
		if !exists {
			continue
		}
		response, err := c.message.Session.Elicit(ctx, form)
		if err != nil {
			c.Notes = append(c.Notes, fmt.Sprintf("The person could not be asked: %v.", err))
			break
		}
		if responses[q.ID] = response; response.Action == "cancel" {
			break
		}
	}
	return responses
}

// answer goes on with what the person has said, and reports whether they answered all that they were asked.
// A response counts only for the question of its id, so one that comes late or twice cannot answer the next.
func (c *call) answer(ctx context.Context, responses sdk.InputResponseMap) (all bool, err error) {
	thread, err := c.Threads.Get(ctx, c.Thread)
	if err == nil {
		err = thread.CheckOwner(c.flow.Graph.Name, "")
	}
	if err == nil {
		c.head, err = c.Threads.Show(ctx, c.Thread, "")
	}
	if err != nil {
		return false, err
	}
	answers, forms := map[string]string{}, c.forms()
	for _, q := range c.head.Questions {
		if response, given := responses[q.ID].(*sdk.ElicitResult); given && forms[q.ID] != nil {
			if text := c.textOfResponse(q, response); text != "" {
				answers[q.ID] = text
			}
		}
	}
	if len(answers) < len(responses) {
		c.Notes = append(c.Notes, "A question was put to the person, who gave no answer, or gave it after the thread had moved on.")
	}
	if len(answers) == 0 {
		return false, nil
	}
	return len(answers) == len(forms), c.run(ctx, thread, &queue.Request{Continue: true, Answers: answers})
}

// textOfResponse returns the answer as the engine reads it, or nothing if the question stays open.
func (c *call) textOfResponse(q engine.Question, response *sdk.ElicitResult) string {
	switch {
	case response.Action == "accept":
		return c.formOf(q).read(response.Content)
	case response.Action == "decline" && q.Tool != "":
		return "no"
	default:
		return ""
	}
}
