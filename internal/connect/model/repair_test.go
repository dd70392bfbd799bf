package model

import (
	"encoding/json"
	"testing"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

var orderSchema = json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"},"x":{"type":["number","null"]},"ok":{"type":"boolean"},
	"text":{"type":"string"},"ids":{"type":"array","items":{"type":"integer"}},"any":{},"either":{"anyOf":[{"type":"string"},{"type":"integer"}]},
	"inner":{"type":"object","additionalProperties":{"type":"integer"}}}}`)

func TestWhatLeavesNoDoubtIsRepaired(t *testing.T) {
	for sent, want := range map[string]string{
		`{"n":"4","x":" 2.5","ok":"True"}`:     `{"n":4,"x":2.5,"ok":true}`,
		`{"n":"9007199254740993","x":"null"}`:  `{"n":9007199254740993,"x":null}`,
		`{"ids":"[1, \"2\",]"}`:                `{"ids":[1,2]}`,
		`{"inner":"{\"a\":\"1\"}"}`:            `{"inner":{"a":1}}`,
		`{"text":12345}`:                       `{"text":"12345"}`,
		`{"ids":[1,2,],"text":"a,]",}`:         `{"ids":[1,2],"text":"a,]"}`,
		"{\"text\":\"one\ntwo\t\\\"3\\\",}\"}": `{"text":"one\ntwo\t\"3\",}"}`,

		// These are right, or in doubt.
		`{"text":"4","any":"4","either":"4"}`:        "",
		`{"n":"4.5","x":"1,000","ok":"yes"}`:         "",
		`{"n":"4 or 5","ids":"1, 2","ok":1}`:         "",
		`{"n":"007","ids":7,"text":["a"],"new":"1"}`: "",
	} {
		if want == "" {
			want = sent
		}
		call := `{"id":"a","function":{"name":"f","arguments":` + string(encode(sent)) + `}}`
		c, s := openAIWire.serve(t, callDeltas(call), openAIWire.says(sent))
		prompt := ask("hi")
		prompt.Tools = []modelapi.ToolSpec{{Name: "f", Parameters: orderSchema}}
		wantJSON(t, encode(generate(t, c, prompt).Message.ToolCalls[0].Args), want)
		wantJSON(t, []byte(generate(t, c, askFor(orderSchema)).Message.Content), want)
		wantEqual(t, len(s.requests()), 2)
	}
}

func TestJSONThatIsCutOffIsNotCompleted(t *testing.T) {
	for _, text := range []string{`{"n":4`, `{"text":"half`, `{"ids":[1,,]}`, `{"n":4} {"n":5}`} {
		wantEqual(t, repairSyntax(text), "")
	}
}

func TestALoneValueIsPutUnderTheOnlyKey(t *testing.T) {
	ids := json.RawMessage(`{"type":"object","properties":{"ids":{"type":"array","items":{"type":"integer"}}}}`)
	for sent, want := range map[string]string{`["1",2,]`: `{"ids":[1,2]}`, `"[1]"`: `{"ids":[1]}`, `7`: `7`, `null`: `null`} {
		wantEqual(t, repairTypes(sent, ids), want)
	}
	wantEqual(t, repairTypes(`4`, orderSchema), `4`)
}
