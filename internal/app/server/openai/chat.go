package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/messages"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/queue"
)

const threadHeader = "X-Thread-Id"

// A chatBody is a request for a chat completion.
type chatBody struct {
	model, user       string
	messages          []any
	uploads           engine.Uploads
	stream, withUsage bool
}

// readChatBody ignores a model's settings, and the tools that it is offered, since the flow has its own.
func readChatBody(r *web.Request) (*chatBody, error) {
	b, choices := &chatBody{}, uint32(1)
	var given, toolChoice, functionCall json.RawMessage
	var format, identifier string
	err := r.ReadBodyWithFiles(web.Fields{
		"model": &b.model, "user": &b.user, "safety_identifier": &identifier, "messages": &given, "n": &choices,
		"tool_choice": &toolChoice, "function_call": &functionCall, "stream": &b.stream, "stream_options": web.Fields{"include_usage": &b.withUsage, web.OtherKeys: nil},
		"response_format": web.Fields{"type": &format, web.OtherKeys: nil}, web.OtherKeys: nil,
	})
	parsed, _ := value.ParseJSON(string(given))
	list, _ := parsed.([]any)
	switch err = cmp.Or(err, web.OneOf("response_format.type", format, "text")); {
	case err != nil:
		return nil, err
	case b.model == "":
		return nil, web.Invalidf("model is missing; it is the name of a flow")
	case len(list) == 0:
		return nil, web.Invalidf("messages must be a list of at least one message")
	case choices != 1:
		return nil, web.Invalidf("n must be 1")
	case demandsCall(toolChoice), demandsCall(functionCall):
		return nil, web.Invalidf("tool_choice and function_call may be auto or none; a flow calls only the tools that it declares")
	}
	if b.user = cmp.Or(b.user, identifier, r.EndUser()); b.user == "" {
		b.user = r.Header.Get(webUIUser)
	}
	if b.messages, err = messages.Read(list, &b.uploads); err != nil {
		return nil, web.Invalidf("messages%v", err)
	}
	return b, r.CheckSize(b.messages)
}

func demandsCall(choice json.RawMessage) bool {
	return !web.IsEmpty(choice) && string(choice) != `"auto"` && string(choice) != `"none"`
}

// request makes the user's last message the input. A thread that has run has the earlier ones already.
func (b *chatBody) request(graph *engine.Graph, temporary, newThread bool) (*queue.Request, error) {
	h, err := messages.ReadHistory(b.messages)
	if err != nil {
		return nil, err
	}
	if !h.EndsWithUser() || h.Last().Content == "" && h.Last().Files == nil {
		return nil, web.Invalidf("messages must end with one from the user that is not empty")
	}
	request := &queue.Request{Message: h.Last().Content, Attach: h.Last().Files, Uploads: b.uploads, Temporary: temporary}
	if newThread {
		h.Seed(request, graph, b.user)
	}
	return request, nil
}

func completeChat(r *web.Request) (any, error) {
	b, err := readChatBody(r)
	if err != nil {
		return nil, err
	}
	flow, err := r.RunnableFlow(b.model)
	if err != nil {
		return nil, err
	}
	if answer, isTask := answerWebUITask(r, b); isTask {
		writeAnswer(r, b, answer)
		return nil, nil
	}
	id := r.Header.Get(threadHeader)
	thread, err := r.Runs.ThreadFor(r.Context(), id, true)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", threadHeader, err)
	}
	request, err := b.request(flow.Graph, id == "", thread.Head == "" && !r.Runs.Pending(thread.ID))
	if err != nil {
		return nil, err
	}
	if answers := service.AnswerIn(request.Message, thread.Status); answers != nil {
		request = &queue.Request{Continue: true, Answers: answers, Attach: request.Attach, Uploads: b.uploads}
	}
	run, err := r.Runs.Submit(r.Context(), flow, thread, queue.Record{User: b.user, Request: request}, b.stream)
	if err != nil {
		return nil, err
	}
	defer r.CancelIfGone(request.Temporary, run.Record)
	if b.stream {
		streamCompletion(r, run, b.withUsage)
		return nil, nil
	}
	outcome, err := run.Wait(r.Context())
	if err = cmp.Or(err, outcome.Denial); err == nil {
		writeCompletion(r, outcome)
	}
	return nil, err
}

func completionOf(run queue.Record, kind string, choices ...object) object {
	return object{"id": "chatcmpl-" + run.ID, "object": kind, "created": run.CreatedAt.Unix(), "model": run.Flow, "choices": web.OrEmpty(choices)}
}

func usageOf(u engine.Usage) object {
	return object{
		"prompt_tokens": u.InputTokens, "completion_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens,
		"prompt_tokens_details": object{"cached_tokens": u.CachedTokens}, "cost": u.KnownCost(),
	}
}

// failureOf returns why a run gave no reply, or nil.
func failureOf(o queue.Outcome) *queue.Failure {
	if o.Status == queue.Interrupted {
		return &queue.Failure{Kind: "cancelled", Message: "the run was cancelled"}
	}
	return o.Failure
}

// replyOf is what the flow said. If that is nothing, it is the questions that
// are still open, or the state of a flow that is no chat.
func replyOf(result *engine.Result) string {
	if result.Reply == "" && len(result.Questions) > 0 {
		return strings.Join(lists.Map(result.Questions, func(q engine.Question) string { return q.Text }), "\n\n")
	}
	if result.Reply == "" && result.Status == engine.Waiting { // for the operator
		return ""
	}
	chats := slices.ContainsFunc(slices.Collect(maps.Values(result.State)), func(v any) bool {
		_, is := v.([]value.Message)
		return is
	})
	if result.Reply == "" && !chats {
		return value.JSON(result.State)
	}
	return result.Reply
}

// finishReason is "length" if a bound ended the run while its model was still calling tools.
func finishReason(result *engine.Result) string {
	if len(result.Unanswered) > 0 {
		return "length"
	}
	return "stop"
}

// noteReply comes before the reply is sent, since the next request may follow at once.
func noteReply(r *web.Request, run queue.Record, text string) {
	if run.Request.Temporary {
		if err := r.NoteReply(r.Context(), run.Flow, text); err != nil {
			r.Log.Warn("a reply was not noted, so its user cannot send it back", "run", run.ID, "error", err)
		}
	}
}

func wholeCompletion(run queue.Record, result *engine.Result) object {
	completion := completionOf(run, "chat.completion", object{
		"index": 0, "message": object{"role": value.RoleAssistant, "content": replyOf(result)}, "finish_reason": finishReason(result), "logprobs": nil,
	})
	completion["usage"] = usageOf(result.Usage)
	return completion
}

func writeCompletion(r *web.Request, o queue.Outcome) {
	switch w, failure := r.Writer, failureOf(o); {
	case failure == nil:
		noteReply(r, o.Record, replyOf(o.Result))
		web.WriteJSON(w, http.StatusOK, wholeCompletion(o.Record, o.Result))
	case failure.Kind == queue.Refused:
		WriteError(w, http.StatusBadRequest, failure.Message)
	default:
		WriteError(w, http.StatusInternalServerError, failure.Message)
	}
}

func streamCompletion(r *web.Request, run *queue.Run, withUsage bool) {
	stream := web.OpenStream(r.Writer)
	chunk := func(choices ...object) object { return completionOf(run.Record, "chat.completion.chunk", choices...) }
	send := func(delta object, finish any) {
		stream.Send("", "", chunk(object{"index": 0, "delta": delta, "finish_reason": finish}))
	}
	send(object{"role": value.RoleAssistant, "content": ""}, nil)
	var spoken strings.Builder
	var cutShort error // the protocol cannot take text back, so nothing may follow half a message
	replies := service.ReplyMerger{
		Write: func(text string, first bool) {
			if first && spoken.Len() > 0 {
				text = "\n\n" + text
			}
			if spoken.WriteString(text); cutShort == nil {
				send(object{"content": text}, nil)
			}
		},
		End: func(err error) {
			if cutShort = cmp.Or(cutShort, err); err != nil && run.Request.Temporary { // nobody would get what it goes on to do
				_ = r.Runs.Cancel(r.Context(), run.Thread, run.ID) // it may just have ended
			}
		},
	}
	outcome, err := stream.Follow(r.Context(), run, func(_ int, e engine.Event) { replies.Observe(e) })
	if err != nil {
		return
	}
	failure := failureOf(outcome)
	if cutShort != nil && outcome.Failure == nil {
		failure = &queue.Failure{Message: "the answer broke off after part of it was sent: " + cutShort.Error()}
	}
	if failure != nil {
		stream.Send("", "", openAIError("server_error", failure.Message))
		return
	}
	if whole := replyOf(outcome.Result); spoken.Len() == 0 && whole != "" {
		replies.Write(whole, true)
	}
	noteReply(r, run.Record, spoken.String())
	send(object{}, finishReason(outcome.Result))
	if withUsage {
		last := chunk()
		last["usage"] = usageOf(outcome.Result.Usage)
		stream.Send("", "", last)
	}
	stream.Write("data: [DONE]\n\n")
}
