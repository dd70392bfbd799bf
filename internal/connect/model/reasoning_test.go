package model

import (
	"slices"
	"strings"
	"testing"
)

func TestReasoningIsDroppedWhereverChunksSplit(t *testing.T) {
	for text, want := range map[string]string{
		"<think>a < b {}</think>\n\n你好":               "你好",
		"\n<thinking>a</thinking><think>b</think> Hi": "Hi",
		"<thought>a</think></thought>Hi":              "Hi",
		"<think>never closed":                         "",
		"  indented":                                  "  indented",
		"<th>cell</th>":                               "<th>cell</th>",
		"<thin":                                       "<thin",
		"Write <think> and </think>\nlike so":         "Write <think> and </think>\nlike so",
		"Close with </think> then.":                   "Close with </think> then.",
	} {
		runes := []rune(text)
		for size := 1; size <= len(runes); size++ {
			var shown strings.Builder
			s := reasoningFilter{onText: func(piece string) { shown.WriteString(piece) }}
			for chunk := range slices.Chunk(runes, size) {
				s.write(string(chunk))
			}
			if got := s.finish(); got != want || shown.String() != want {
				t.Errorf("%q in chunks of %d: kept %q, showed %q, want %q", text, size, got, shown.String(), want)
			}
		}
	}
}

func TestReasoningOutsideToolUseIsNeitherShownNorKept(t *testing.T) {
	for _, answer := range []step{
		openAIWire.says("The template opened this.\n</think>\n\nHi"),
		openAIWire.streams("<th", "ink>hm</thi", "nk>", "Hi"),
		stream(delta(`{"reasoning_content":"hm","content":null}`), openAIWire.text("Hi"), "[DONE]"),
		whole(`{"choices":[{"message":{"content":[{"type":"thinking","text":"hm"},{"type":"text","text":"Hi"}]}}]}`),
	} {
		c, _ := openAIWire.serve(t, answer)
		reply, shown, err := generateStreamed(t, c, ask("hi"))
		wantEqual(t, []any{reply.Message.Content, shown, reply.Message.ProviderData, err}, []any{"Hi", "Hi", "", nil})
	}
}
