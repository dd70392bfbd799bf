package model

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

func objectOf(fields ...value.Field) json.RawMessage {
	return value.Type{Kind: value.Object, Fields: fields}.Schema()
}

func required(name string, t value.Type) value.Field {
	return value.Field{Name: name, Type: t, Required: true}
}

func askFor(schema json.RawMessage) modelapi.Prompt {
	prompt := ask("hi")
	prompt.Schema = schema
	return prompt
}

var (
	stringType = value.Type{Kind: value.String}
	moodType   = value.Type{Kind: value.String, Nullable: true, Enum: []any{"good", "bad"}}
	moodSchema = objectOf(required("why", stringType), required("mood", moodType))
)

// howAsked sums up the ways in which a request asks for JSON.
func howAsked(r seen) string {
	var ways []string
	for _, way := range []string{"json_schema", `"strict":true`, "json_object", "JSON Schema"} {
		if strings.Contains(string(r.body.bytes()), way) {
			ways = append(ways, way)
		}
	}
	return strings.Join(ways, ", ")
}

func TestEachCallSendsItsOwnSchema(t *testing.T) {
	for name, test := range map[string]struct {
		schema            json.RawMessage
		openAI, anthropic string
	}{
		"closed":       {objectOf(required("z", value.ListOf(stringType)), required("a", stringType)), `json_schema, "strict":true`, "json_schema"},
		"optional key": {objectOf(value.Field{Name: "a", Type: stringType}), "json_schema", "json_schema"},
		"a map":        {objectOf(required("a", value.MapOf(stringType))), "json_schema", "JSON Schema"},
		"any":          {objectOf(required("a", value.ListOf(value.Type{Kind: value.Any}))), "json_schema", "JSON Schema"},
		"described, on a local server": {
			objectOf(value.Field{Name: "a", Type: stringType, Description: "A city"}), "json_schema, JSON Schema", "json_schema, JSON Schema",
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEachWire(t, func(t *testing.T, w wire) {
				t.Helper()
				c, s := w.serve(t, w.says("{}"))
				generate(t, c, askFor(test.schema))
				want := map[string]string{"openai/m": test.openAI, "anthropic/m": test.anthropic}[w.model]
				wantEqual(t, howAsked(s.last()), want)
				if sent := string(s.last().body.bytes()); want != "JSON Schema" && !strings.Contains(sent, string(test.schema)) {
					t.Errorf("the schema was changed or reordered: %s", sent)
				}
				generate(t, c, ask("hi"))
				wantEqual(t, howAsked(s.last()), "")
			})
		})
	}
}

func TestANullableEnumIsSentAsEachAPITakesIt(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		c, s := w.serve(t, w.says("{}"))
		generate(t, c, askFor(moodSchema))
		want := map[string]string{
			"openai/m":    `"mood":{"type":["string","null"],"enum":["good","bad",null]}`,
			"anthropic/m": `"mood":{"enum":["good","bad",null]}`,
		}[w.model]
		if sent := string(s.last().body.bytes()); !strings.Contains(sent, want) {
			t.Errorf("sent %s", sent)
		}
	})
}

func TestARejectedModeIsDowngraded(t *testing.T) {
	const strict = `json_schema, "strict":true`
	no, ok := rejection(400, "This response_format type is unavailable"), openAIWire.says("{}")
	for name, test := range map[string]struct {
		wire  wire
		steps []step
		want  []string // of two calls
	}{
		"to JSON mode":  {openAIWire, []step{no, ok}, []string{strict, "json_object, JSON Schema", "json_object, JSON Schema"}},
		"to the prompt": {openAIWire, []step{no, no, ok}, []string{strict, "json_object, JSON Schema", "JSON Schema", "JSON Schema"}},
		"once, for one bad schema": {
			openAIWire, []step{rejection(400, "Invalid schema for response_format"), ok},
			[]string{strict, "json_object, JSON Schema", strict},
		},
		"when it is ignored":  {openAIWire, []step{openAIWire.says("Fine!")}, []string{strict, strict + ", JSON Schema"}},
		"not to other errors": {openAIWire, []step{rejection(400, "Unknown model")}, []string{strict, strict}},
		"anthropic": {
			anthropicWire, []step{rejection(400, "This model does not support output format."), anthropicWire.says("{}")},
			[]string{"json_schema", "JSON Schema", "JSON Schema"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, s := test.wire.serve(t, test.steps...)
			c.retries = 0
			for range 2 {
				_, _ = c.Generate(t.Context(), askFor(moodSchema), nil)
			}
			var got []string
			for _, request := range s.requests() {
				got = append(got, howAsked(request))
			}
			wantEqual(t, got, test.want)
		})
	}
}

func TestAStructuredReplyIsOnlyItsJSON(t *testing.T) {
	const answer = `{"why":"a } or ` + "```" + ` \"x\"","mood":null}`
	for _, text := range []string{
		" " + answer + "\n",
		"```json\n" + answer + "\n```",
		`<think>Perhaps {"why":"no","mood":"bad"}</think>` + answer,
		"As [1] says, {braces} and it's \"odd: " + answer + ` Unlike {"other":1}.`,
		`Draft: {"why":"no","mood":"bad"} Final: ` + answer,
		"```\n{\"why\": [\n```\nSorry:\n```json\n" + answer + "\n```",
	} {
		c, _ := openAIWire.serve(t, openAIWire.says(text))
		wantEqual(t, generate(t, c, askFor(moodSchema)).Message.Content, answer)
	}
	for _, text := range []string{"No idea.", `{"list":[{"why":"part"},`, `{"a":{"why":"part"};}`, "{"} {
		wantEqual(t, findJSON(text, moodSchema), text)
	}
}

func FuzzFindJSON(f *testing.F) {
	f.Add("a [1] {\"why\":\"\\\"}\"} `")
	f.Fuzz(func(t *testing.T, text string) {
		if got := findJSON(text, moodSchema); got != text && (!json.Valid([]byte(got)) || !strings.Contains(text, got)) {
			t.Errorf("found %q in %q", got, text)
		}
	})
}
