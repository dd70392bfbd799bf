package model

import (
	"cmp"
	"encoding/json"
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

	streamed []byte // the thinking or the input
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

func (anthropicFormat) read(x *exchange, a *answer) ([]byte, error) {
	var m anthropicMessage
	read := m.readWhole
	if a.isStream() {
		read = m.readStream
	}
	if err := read(a, x.text); err != nil {
		return nil, err
	}
	// langchaingo fails on no blocks and on kinds that it does not know.
	blocks := []object{{"type": encode("text")}}
	for _, block := range m.Content {
		switch block.Type {
		case "thinking":
			if block.Signature != "" {
				x.keep.Blocks = append(x.keep.Blocks, object{
					"type": encode(block.Type), "thinking": encode(block.Thinking + string(block.streamed)),
					"signature": encode(block.Signature),
				}.bytes())
			}
		case "redacted_thinking":
			x.keep.Blocks = append(x.keep.Blocks, object{"type": encode(block.Type), "data": encode(block.Data)}.bytes())
		case "tool_use":
			x.arguments = append(x.arguments, cmp.Or(string(block.streamed), string(block.Input)))
			blocks = append(blocks, object{"type": encode(block.Type), "id": encode(block.ID), "name": encode(block.Name)})
		}
	}
	usage := anthropicUsage{Input: m.Usage.Input + m.Usage.CacheWrite + m.Usage.CacheRead, Output: m.Usage.Output}
	return object{"content": encode(blocks), "stop_reason": encode(m.StopReason), "usage": encode(usage)}.bytes(), nil
}

func (m *anthropicMessage) readWhole(a *answer, text *speech) error {
	var data json.RawMessage
	if err := a.decode(&data); err != nil {
		return err
	}
	err := json.Unmarshal(data, m)
	if present(m.Error) {
		return reportedFailure(m.Error)
	} else if err != nil || m.Content == nil {
		return unreadable(data)
	}
	if err := checkStop(m.StopReason); err != nil {
		return err
	}
	for _, block := range m.Content {
		if block == nil {
			return unreadable(data)
		} else if block.Type == "text" {
			text.write(block.Text)
		}
	}
	return nil
}

func (m *anthropicMessage) readStream(a *answer, text *speech) error {
	blocks := map[int]*anthropicBlock{}
	err := a.events(func(data string) (bool, error) {
		var event anthropicEvent
		if err := decodeJSON([]byte(data), &event); err != nil {
			return false, err
		}
		switch event.Type {
		case "error":
			m.StopReason = ""
			return false, reportedFailure(event.Error)
		case "message_start":
			m.Usage = event.Message.Usage
		case "content_block_start":
			blocks[event.Index] = &event.Block
			m.Content = append(m.Content, &event.Block)
			text.write(event.Block.Text)
		case "content_block_delta":
			text.write(event.Delta.Text)
			if block := blocks[event.Index]; block != nil {
				block.streamed = append(block.streamed, event.Delta.Thinking+event.Delta.PartialJSON...)
				block.Signature += event.Delta.Signature
			}
		case "message_delta":
			m.StopReason = cmp.Or(event.Delta.StopReason, m.StopReason)
			m.Usage.update(event.Usage)
		}
		return event.Type == "message_stop", nil
	})
	if m.StopReason != "" {
		return nil // at most message_stop was lost
	}
	return err
}

// update takes the counts that later has. They are totals, not increments.
func (u *anthropicUsage) update(later anthropicUsage) {
	u.Input, u.Output = cmp.Or(later.Input, u.Input), cmp.Or(later.Output, u.Output)
	u.CacheWrite, u.CacheRead = cmp.Or(later.CacheWrite, u.CacheWrite), cmp.Or(later.CacheRead, u.CacheRead)
}
