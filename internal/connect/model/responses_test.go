package model

import (
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

func withTools(prompt modelapi.Prompt, names ...string) modelapi.Prompt {
	for _, name := range names {
		prompt.Tools = append(prompt.Tools, modelapi.ToolSpec{Name: name})
	}
	return prompt
}

func TestResponsesCarryReasoningBetweenRounds(t *testing.T) {
	const (
		first  = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"SEALED"}`
		second = `{"type":"reasoning","id":"rs_2","summary":[{"type":"summary_text","text":"Hm"}],"encrypted_content":"MORE"}`
		remark = `{"type":"message","id":"msg_1","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]}`
		callA  = `"type":"function_call","call_id":"a","name":"f","arguments":"{\"city\":\"北京\"}"}`
		callB  = `"type":"function_call","call_id":"b","name":"f","arguments":"{}"}`
	)
	output := []string{first, remark, `{"id":"fc_1",` + callA, second, `{"id":"fc_2",` + callB, `{"type":"a_new_kind"}`}
	events := []string{responsesWire.text("Looking.")}
	for _, item := range output {
		events = append(events, `{"type":"response.output_item.done","item":`+item+`}`)
	}
	for name, answer := range map[string]step{"whole": whole(response("", output...)), "streamed": stream(append(events, responsesWire.end(""))...)} {
		t.Run(name, func(t *testing.T) {
			c, s := responsesWire.serve(t, answer, responsesWire.says("ok"))
			prompt := withTools(ask("hi"), "f")
			reply, shown, err := generateStreamed(t, c, prompt)
			wantEqual(t, []any{shown, len(reply.Message.ToolCalls), err}, []any{"Looking.", 2, nil})

			prompt.Messages = append(prompt.Messages, reply.Message,
				value.Message{Role: "tool", ToolCallID: "a", Content: "sun"}, value.Message{Role: "tool", ToolCallID: "b"})
			generate(t, c, prompt)
			wantJSON(t, s.last().body["input"], `[{"type":"message","role":"user","content":"hi"},`+first+
				`,{"type":"message","role":"assistant","content":"Looking.","phase":"commentary"},{`+callA+`,`+second+`,{`+callB+
				`,{"type":"function_call_output","call_id":"a","output":"sun"},{"type":"function_call_output","call_id":"b","output":""}]`)
			wantEqual(t, []string{s.last().URL.Path, string(s.last().body["store"])}, []string{"/responses", "false"})

			prompt.Messages[1].Content = "Edited."
			generate(t, c, prompt)
			if sent := string(s.last().body["input"]); strings.Contains(sent, "SEALED") || !strings.Contains(sent, "Edited.") {
				t.Errorf("after an edit it sent %s", sent)
			}
		})
	}
}

func TestResponsesAskForASchema(t *testing.T) {
	c, s := responsesWire.serve(t, responsesWire.says(`{"why":"","mood":null}`))
	generate(t, c, askFor(moodSchema))
	wantJSON(t, s.last().body["text"], `{"format":{"type":"json_schema","name":"reply","strict":true,"schema":`+string(moodSchema)+`}}`)
}

func TestResponsesThatFailAreNamed(t *testing.T) {
	const refusal = `{"type":"message","content":[{"type":"refusal","refusal":"I cannot help."}]}`
	for want, answer := range map[string]step{
		"refused to answer: I cannot help.": whole(response("", refusal)),
		"refused to answer: I cannot":       stream(`{"type":"response.output_item.done","item":`+refusal+`}`, responsesWire.end("")),
		"reported an error: Flagged":        stream(`{"type":"response.failed","response":{"error":{"code":"invalid_prompt","message":"Flagged"}}}`),
	} {
		c, _ := responsesWire.serve(t, answer)
		_, _, err := generateStreamed(t, c, ask("hi"))
		wantError(t, err, want)
	}
}

func TestReasoningThatIsRefusedIsLeftOutOnce(t *testing.T) {
	sealed := whole(response("", `{"type":"reasoning","id":"rs_1","encrypted_content":"SEALED"}`, outputText("One.")))
	c, s := responsesWire.serve(t, sealed, rejection(400, "The encrypted content could not be verified."), responsesWire.says("ok"))
	prompt := withTools(ask("hi"), "f")
	prompt.Messages = append(prompt.Messages, generate(t, c, prompt).Message, ask("And?").Messages[0])
	generate(t, c, prompt)
	generate(t, c, prompt)
	var sent []bool
	for _, request := range s.requests() {
		sent = append(sent, strings.Contains(string(request.body["input"]), "SEALED"))
	}
	wantEqual(t, sent, []bool{false, true, false, true})
}

func TestAReplyThatFillsItsLimitIsCutOffWhateverItsStatus(t *testing.T) {
	s := play(t, responsesWire.says("Half"))
	_, err := connect(t, s.URL, Config{API: "responses", Extra: map[string]any{"max_tokens": 3}}).Generate(t.Context(), ask("hi"), nil)
	wantError(t, err, "length limit")
}
