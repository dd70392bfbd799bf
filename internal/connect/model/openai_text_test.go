package model

import (
	"encoding/json"
	"testing"
)

const hostedEvent = `{"id":"c1","object":"chat.completion.chunk","created":1,"model":"m","service_tier":"default","system_fingerprint":"fp_1",` +
	`"choices":[{"index":0,"delta":{"role":"assistant","content":" a \"wörd\"\n\u4e2d","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}`

func TestPlainTextIsWhatDecodingGives(t *testing.T) {
	for _, event := range []string{hostedEvent, `{"choices":[{"delta":{"content":""}}]}`, ` { "choices" : [ { "delta" : { "content" : "\/\\\t" } } ] } `} {
		var chunk chatChunk
		if err := json.Unmarshal([]byte(event), &chunk); err != nil {
			t.Fatal(err)
		}
		if text, plain := plainText(event); !plain || text != string(chunk.Choices[0].Delta.Content) {
			t.Errorf("%s gave %q and %v", event, text, plain)
		}
	}
}

func TestPlainTextLeavesAllElseToDecoding(t *testing.T) {
	for _, event := range []string{
		hostedEvent[:len(hostedEvent)-1],
		`[{"choices":[{"delta":{"content":"a"}}]}]`,
		`{"choices":{"0":{"delta":{"content":"a"}}}}`,
		`{"choices":[{"delta":{"content":"a"}},{"delta":{"content":"b"}}]}`,
		`{"choices":[{"delta":{"content":"a"}},{"finish_reason":"stop"}]}`,
		`{"choices":[{"delta":{"content":"a"},"finish_reason":"length"}]}`,
		`{"choices":[{"index":1,"delta":{"content":"a"}}]}`,
		`{"choices":[{"delta":{"content":"a","reasoning_content":""}}]}`,
		`{"choices":[{"delta":{"content":"a","tool_calls":[{"index":0}]}}]}`,
		`{"choices":[{"delta":{"content":[{"type":"text","text":"a"}]}}]}`,
		`{"choices":[{"delta":{"content":"\ud83d and"}}]}`,
		`{"choices":[{"delta":{"content":"` + "\xff" + `"}}]}`,
		`{"choices":[{"delta":{"content":"a"}}],"usage":{"prompt_tokens":1}}`,
		`{"choices":[{"delta":{"content":"a"}}],"error":{"message":"no"}}`,
		`{"choices":[{"delta":{"content":"a"}}],"object":"error"}`,
		`{"choices":[{"delta":{"content":"a"}}],"system_fingerprint":"fp_ollama"}`,
	} {
		if text, plain := plainText(event); plain {
			t.Errorf("%s was taken for the text %q", event, text)
		}
	}
}

func BenchmarkTextEvent(b *testing.B) {
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			plainText(hostedEvent)
		}
	})
	b.Run("decoded", func(b *testing.B) {
		for b.Loop() {
			_ = decodeJSON([]byte(hostedEvent), new(chatChunk))
		}
	})
}
