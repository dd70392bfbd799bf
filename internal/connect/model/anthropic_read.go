package model

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
)

type anthropicMessage struct {
	Error      json.RawMessage
	Content    []*anthropicBlock
	StopReason string `json:"stop_reason"`
	Usage      anthropicUsage
}

// An anthropicBlock is a content block, or a delta of one.
type anthropicBlock struct {
	Type, Text                string
	Thinking, Signature, Data string
	ID, Name                  string
	Input                     json.RawMessage
	PartialJSON               string `json:"partial_json"`
	StopReason                string `json:"stop_reason"`

	streamed []byte // the text, the thinking or the tool's input, joined from the deltas
}

type anthropicUsage struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

type anthropicEvent struct {
	Type    string
	Index   int
	Message anthropicMessage
	Block   anthropicBlock `json:"content_block"`
	Delta   anthropicBlock
	Usage   anthropicUsage
	Error   json.RawMessage
}

// An anthropicReader assembles a message from a whole response or a stream.
type anthropicReader struct {
	request *chatRequest
	anthropicMessage
}

func (r *anthropicReader) read(ctx context.Context, body *responseBody) error {
	if body.isStream() {
		return r.readStream(ctx, body)
	}
	data, err := body.decode(&r.anthropicMessage)
	switch {
	case present(r.Error):
		return reportedFailure(r.Error)
	case err != nil:
		return err
	case r.Content == nil || slices.Contains(r.Content, nil):
		return unreadable(data)
	}
	for _, block := range r.Content {
		if block.Type == "text" {
			r.request.text = append(r.request.text, block.Text...)
		}
	}
	return nil
}

func (r *anthropicReader) readStream(ctx context.Context, body *responseBody) error {
	blocks := map[int]*anthropicBlock{}
	err := body.events(func(data string) (last bool, err error) {
		var event anthropicEvent
		if err := decodeJSON([]byte(data), &event); err != nil {
			return false, err
		}
		switch event.Type {
		case "error":
			r.StopReason = ""
			return false, reportedFailure(event.Error)
		case "message_start":
			r.Usage = event.Message.Usage
		case "content_block_start":
			blocks[event.Index] = &event.Block
			r.Content = append(r.Content, &event.Block)
			return false, r.request.streamText(ctx, event.Block.Text)
		case "content_block_delta":
			if block := blocks[event.Index]; block != nil {
				block.streamed = append(block.streamed, event.Delta.Text+event.Delta.Thinking+event.Delta.PartialJSON...)
				block.Signature += event.Delta.Signature
			}
			return false, r.request.streamText(ctx, event.Delta.Text)
		case "message_delta":
			r.StopReason = cmp.Or(event.Delta.StopReason, r.StopReason)
			r.Usage.update(event.Usage)
		}
		return event.Type == "message_stop", nil
	})
	if r.StopReason != "" {
		return nil // the reply is complete; at most message_stop was lost
	}
	return err
}

// finish hands over the reply, or as much of it as has arrived.
func (r *anthropicReader) finish() {
	request, u := r.request, r.Usage
	request.stopReason, request.tokens = r.StopReason, tokenCounts{u.Input + u.CacheWrite + u.CacheRead, u.CacheRead, u.CacheWrite, u.Output}
	var layout []piece
	for _, block := range r.Content {
		switch {
		case block == nil:
		case block.Type == "thinking" && block.Signature != "":
			thinking := members{"type": block.Type, "thinking": block.Thinking + string(block.streamed), "signature": block.Signature}
			layout = append(layout, piece{Reasoning: encode(thinking)})
		case block.Type == "redacted_thinking":
			layout = append(layout, piece{Reasoning: encode(members{"type": block.Type, "data": block.Data})})
		case block.Type == "tool_use":
			call := functionCall(block.ID, block.Name, cmp.Or(string(block.streamed), string(block.Input)))
			request.calls, layout = append(request.calls, call), append(layout, piece{})
		case block.Type == "text" && len(block.Text)+len(block.streamed) > 0:
			layout = append(layout, piece{Length: len(block.Text) + len(block.streamed)})
		}
	}
	if slices.ContainsFunc(layout, func(p piece) bool { return p.Reasoning != nil }) {
		request.data.Layout, request.data.Text = layout, textSum(string(request.text))
	} else {
		request.data.Request = 0
	}
}

// update takes the counts that later has. They are totals, not increments.
func (u *anthropicUsage) update(later anthropicUsage) {
	u.Input, u.Output = cmp.Or(later.Input, u.Input), cmp.Or(later.Output, u.Output)
	u.CacheWrite, u.CacheRead = cmp.Or(later.CacheWrite, u.CacheWrite), cmp.Or(later.CacheRead, u.CacheRead)
}
