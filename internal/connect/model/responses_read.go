package model

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// A responsesResult is a whole response, which also ends a stream.
type responsesResult struct {
	Status     string
	Error      json.RawMessage
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Output     []outputItem
	Usage      struct {
		Input   int `json:"input_tokens"`
		Output  int `json:"output_tokens"`
		Details struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	}
}

type outputItem struct {
	Type, ID, Phase string
	Content         []outputPart
	Summary         json.RawMessage
	Encrypted       string `json:"encrypted_content"`
	CallID          string `json:"call_id"`
	functionDelta
}

type outputPart struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal,omitempty"`
}

type responsesEvent struct {
	Type     string
	Delta    lenientText
	Index    int `json:"output_index"`
	Item     outputItem
	Response responsesResult
}

// messageGap parts the texts of a reply that has several messages, such as a remark and then the answer.
const messageGap = "\n\n"

// A responsesReader assembles a message from a whole response or a stream.
type responsesReader struct {
	request *chatRequest
	limit   int // on the reply's tokens, or 0
	result  responsesResult
}

func (r *responsesReader) read(ctx context.Context, body *responseBody) error {
	if body.isStream() {
		return r.readStream(ctx, body)
	}
	data, err := body.decode(&r.result)
	if err == nil && r.result.Output == nil && !present(r.result.Error) {
		return unreadable(data)
	}
	return err
}

func (r *responsesReader) readStream(ctx context.Context, body *responseBody) error {
	var done []outputItem
	speaking := 0 // the item that the latest text was of
	return body.events(func(data string) (last bool, err error) {
		var event responsesEvent
		if err := decodeJSON([]byte(data), &event); err != nil {
			return false, err
		}
		switch event.Type {
		case "error":
			return false, reportedFailure(json.RawMessage(data))
		case "response.output_text.delta":
			text := string(event.Delta)
			if event.Index != speaking && len(r.request.text) > 0 {
				text = messageGap + text
			}
			speaking = event.Index
			return false, r.request.streamText(ctx, text)
		case "response.output_item.done":
			done = append(done, event.Item)
		case "response.completed", "response.incomplete", "response.failed":
			if r.result = event.Response; len(done) >= len(r.result.Output) { // some servers do not repeat the items
				r.result.Output = done
			}
			r.result.Status = cmp.Or(r.result.Status, strings.TrimPrefix(event.Type, "response."))
			return true, nil
		}
		return false, nil
	})
}

func (r *responsesReader) finish() error {
	request, result := r.request, &r.result
	request.tokens = tokenCounts{result.Usage.Input, result.Usage.Details.Cached, result.Usage.Details.Written, result.Usage.Output}
	if present(result.Error) {
		return reportedFailure(result.Error)
	}
	var text []byte
	var layout []piece
	for _, item := range result.Output {
		switch item.Type {
		case "reasoning":
			// Only a round of tools needs it back, and it is larger than the reply.
			if kept := item.reasoning(); kept != nil && len(request.Tools) > 0 {
				layout = append(layout, piece{Reasoning: kept})
			}
		case "function_call":
			request.calls, layout = append(request.calls, functionCall(item.CallID, item.Name, item.text())), append(layout, piece{})
		case "message":
			start := len(text)
			for _, part := range item.Content {
				if part.Type == "refusal" {
					return refused(part.Refusal)
				}
				if start > 0 && len(text) == start && part.Text != "" {
					text = append(text, messageGap...)
				}
				text = append(text, part.Text...)
			}
			if len(text) > start {
				layout = append(layout, piece{Length: len(text) - start, Phase: item.Phase})
			}
		}
	}
	if len(request.text) == 0 {
		request.text = text
	}
	// Reasoning with nothing after it is refused.
	for len(layout) > 0 && layout[len(layout)-1].Reasoning != nil {
		layout = layout[:len(layout)-1]
	}
	if slices.ContainsFunc(layout, func(p piece) bool { return p.Reasoning != nil || p.Phase != "" }) {
		request.data.Layout, request.data.Text = layout, textSum(string(text))
	}
	switch {
	case result.Status != "completed":
		request.stopReason = strings.TrimSpace(result.Status + " " + result.Incomplete.Reason)
	case r.limit > 0 && result.Usage.Output >= r.limit && !request.server.endpoint.hosted: // llama.cpp calls that completed
		request.stopReason = "max_output_tokens"
	}
	return nil
}

// reasoning returns the item as it is sent back, or nil if the server could make nothing of it.
func (item *outputItem) reasoning() json.RawMessage {
	kept := members{"type": item.Type, "id": item.ID, "summary": json.RawMessage("[]")}
	if present(item.Summary) {
		kept["summary"] = item.Summary
	}
	switch {
	case item.Encrypted != "":
		kept["encrypted_content"] = item.Encrypted
	case len(item.Content) > 0: // from a local server, which hides nothing
		kept["content"] = item.Content
	default:
		return nil
	}
	return encode(kept)
}
