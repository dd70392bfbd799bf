package server

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/runs"
)

const threadHeader = "X-Thread-Id"

func openAIError(kind, text string) object {
	return object{"error": object{"message": text, "type": kind, "param": nil, "code": nil}}
}

func writeOpenAIError(w http.ResponseWriter, status int, text string) {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusUnprocessableEntity:
		status = http.StatusBadRequest
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	// Clients repeat these on their own, which would add the message twice.
	if status == http.StatusConflict || status == http.StatusInternalServerError {
		w.Header().Set("X-Should-Retry", "false")
	}
	writeJSON(w, status, openAIError(kind, text))
}

func modelOf(flow *catalog.Flow) object {
	return object{"id": flow.Graph.Name, "object": "model", "created": flow.LoadedAt.Unix(), "owned_by": "graphrun"}
}

func (s *server) listModels(*http.Request) (any, error) {
	return object{"object": "list", "data": each(s.Flows.Served(), modelOf)}, nil
}

// A chatBody is a request for a chat completion.
type chatBody struct {
	model, user       string
	messages          []any
	stream, withUsage bool
}

// readChatBody passes over the settings of a model, which are the flow's business.
func readChatBody(r *http.Request) (*chatBody, error) {
	b, choices := &chatBody{}, uint32(1)
	var messages, tools, functions json.RawMessage
	var format, identifier string
	err := readBody(r, fields{
		"model": &b.model, "user": &b.user, "safety_identifier": &identifier, "messages": &messages, "n": &choices,
		"tools": &tools, "functions": &functions, "stream": &b.stream, "stream_options": fields{"include_usage": &b.withUsage, otherKeys: nil},
		"response_format": fields{"type": &format, otherKeys: nil}, otherKeys: nil,
	})
	parsed, _ := value.ParseJSON(string(messages))
	list, _ := parsed.([]any)
	switch err = cmp.Or(err, oneOf("response_format.type", format, "text")); {
	case err != nil:
		return nil, err
	case b.model == "":
		return nil, invalidf("model is missing; it is the name of a flow")
	case len(list) == 0:
		return nil, invalidf("messages must be a list of at least one message")
	case choices != 1:
		return nil, invalidf("n must be 1")
	case !isEmpty(tools), !isEmpty(functions):
		return nil, invalidf("tools is not supported, nor is functions; a flow declares its own")
	}
	b.user = cmp.Or(b.user, identifier)
	if b.messages, err = readMessages(list); err != nil {
		return nil, invalidf("messages%v", err)
	}
	return b, nil
}

// request makes the user's last message the input. A thread that has run has the earlier ones already.
func (b *chatBody) request(graph *engine.Graph, temporary, newThread bool) (*runs.Request, error) {
	h, err := readHistory(b.messages)
	if err != nil {
		return nil, err
	}
	if !h.endsWithUser() || h.messages[len(h.messages)-1].Content == "" {
		return nil, invalidf("messages must end with one from the user that is not empty")
	}
	request := &runs.Request{Message: h.messages[len(h.messages)-1].Content, Temporary: temporary}
	if newThread {
		h.seed(request, graph, b.user)
	}
	return request, nil
}

func (s *server) completeChat(r *http.Request) (any, error) {
	b, err := readChatBody(r)
	if err != nil {
		return nil, err
	}
	flow, err := s.runnable(b.model)
	if err != nil {
		return nil, err
	}
	id := r.Header.Get(threadHeader)
	thread, err := s.threadFor(r.Context(), threadHeader, id, true)
	if err != nil {
		return nil, err
	}
	request, err := b.request(flow.Graph, id == "", thread.Head == "" && !s.queue.Has(thread.ID))
	if err != nil {
		return nil, err
	}
	if thread.Status == engine.Waiting {
		head, err := s.threads.Show(r.Context(), thread.ID, "")
		if err != nil {
			return nil, err
		}
		if answers := answersByID(request.Message, head.Questions); answers != nil {
			request = &runs.Request{Continue: true, Answers: answers}
		}
	}
	run, err := s.submit(r.Context(), flow, thread, runs.Record{User: b.user, Request: request}, b.stream)
	if err != nil {
		return nil, err
	}
	return reply(func(w http.ResponseWriter) {
		defer s.cancelIfGone(r, request.Temporary, run.Record)
		if b.stream {
			s.streamCompletion(w, r, run, b.withUsage)
		} else if outcome, err := run.Wait(r.Context()); err != nil {
			s.fail(w, r, err)
		} else {
			writeCompletion(w, outcome)
		}
	}), nil
}

func completionOf(run runs.Record, kind string, choices ...object) object {
	return object{"id": "chatcmpl-" + run.ID, "object": kind, "created": run.CreatedAt.Unix(), "model": run.Flow, "choices": orEmpty(choices)}
}

func usageOf(u engine.Usage) object {
	return object{"prompt_tokens": u.InputTokens, "completion_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens}
}

// failureOf returns why a run gave no reply, or nil.
func failureOf(o runs.Outcome) *runs.Failure {
	if o.Status == runs.Interrupted {
		return &runs.Failure{Kind: "cancelled", Message: "the run was cancelled"}
	}
	return o.Failure
}

// replyOf is what the flow said. If that is nothing, it is the questions that
// are still open, or the state of a flow that is no chat.
func replyOf(result *engine.Result) string {
	if result.Reply == "" && len(result.Questions) > 0 {
		return strings.Join(each(result.Questions, func(q engine.Question) string { return q.Text }), "\n\n")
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

func writeCompletion(w http.ResponseWriter, o runs.Outcome) {
	switch failure := failureOf(o); {
	case failure == nil:
		completion := completionOf(o.Record, "chat.completion", object{
			"index": 0, "message": object{"role": value.RoleAssistant, "content": replyOf(o.Result)}, "finish_reason": finishReason(o.Result), "logprobs": nil,
		})
		completion["usage"] = usageOf(o.Result.Usage)
		writeJSON(w, http.StatusOK, completion)
	case failure.Kind == runs.Refused:
		writeOpenAIError(w, http.StatusBadRequest, failure.Message)
	default:
		writeOpenAIError(w, http.StatusInternalServerError, failure.Message)
	}
}
