package value_test

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/codec"
)

type object = map[string]any

var (
	textType     = value.Type{Kind: value.String}
	optionalText = value.Type{Kind: value.String, Nullable: true}
	integer      = value.Type{Kind: value.Int}
	trip         = value.Type{Kind: value.Object, Fields: []value.Field{
		{Name: "目的地", Type: textType, Required: true, Description: "Where to"},
		{Name: "days", Type: integer, Default: 3},
	}}
)

func TestCoerceGivesTheCanonicalFormOrNamesTheFault(t *testing.T) {
	var deep any
	for range value.MaxDepth + 2 {
		deep = []any{deep}
	}
	local := time.Date(2026, 1, 31, 17, 30, 0, 1999, time.FixedZone("", 8*3600))
	for _, c := range []struct {
		t       value.Type
		v, want any // want is an error for a part of its text
	}{
		{integer, 2.0, 2},
		{integer, uint8(2), 2},
		{integer, 2.5, errors.New("expected int, got 2.5")},
		{integer, 1e17, errors.New("expected int")},
		{integer, uint64(math.MaxUint64), errors.New("expected int")},
		{integer, "2", errors.New(`got the text "2"`)},
		{integer, nil, errors.New("got null")},
		{optionalText, nil, nil},
		{textType, 2, errors.New("expected string")},
		{textType, "\xff", errors.New("the text is not valid UTF-8")},
		{value.Type{Kind: value.Number}, 2, 2.0},
		{value.Type{Kind: value.Number}, math.NaN(), errors.New("not a finite number")},
		{value.Type{Kind: value.String, Enum: []any{"a"}}, "b", errors.New(`"b" is not one of ["a"]`)},
		{value.ListOf(integer), []int(nil), []any{}},
		{value.MapOf(integer), map[int]float64{1: 2}, object{"1": 2}},
		{trip, object{"目的地": "杭州"}, object{"目的地": "杭州", "days": 3}},
		{trip, object{}, errors.New(`"目的地" is missing`)},
		{trip, object{"x": 1}, errors.New(`unknown field "x"; the fields are 目的地, days`)},
		{value.ListOf(trip), []any{object{"目的地": 1}}, errors.New("at [0].目的地: expected string")},
		{value.Type{}, object{"a": []int32{1}, "b": time.Second}, object{"a": []any{1}, "b": "1s"}},
		{value.Type{}, value.Document{ID: "d"}, object{"id": "d", "source": "", "title": "", "text": "", "score": 0}},
		{value.Type{}, struct{}{}, errors.New("not a JSON value")},
		{value.Type{}, deep, errors.New("the value is nested more than 200 levels deep")},
		{value.Type{Kind: value.Messages}, []any{"hi", object{"role": "ai"}}, []value.Message{{Role: value.RoleUser, Content: "hi"}, {Role: value.RoleAssistant}}},
		{value.Type{Kind: value.Messages}, []any{object{"role": "bot"}}, errors.New(`unknown role "bot"`)},
		{value.Type{Kind: value.Messages}, []any{object{"created_at": "today"}}, errors.New("not a time")},
		{
			value.Type{Kind: value.Messages},
			[]value.Message{{Role: "human", CreatedAt: local, Sources: []string{}, ToolCalls: []value.ToolCall{{}, {Args: object{"n": int64(1)}}}}},
			[]value.Message{{Role: value.RoleUser, CreatedAt: time.Date(2026, 1, 31, 9, 30, 0, 1000, time.UTC), ToolCalls: []value.ToolCall{{Args: object{}}, {Args: object{"n": 1}}}}},
		},
		{value.Type{Kind: value.Documents}, []any{object{"text": "x", "score": 1}}, []value.Document{{Text: "x", Score: 1}}},
		{value.Type{Kind: value.Documents}, []value.Document{{Score: math.Inf(1)}}, errors.New("not a finite number")},
		{value.Type{Kind: value.Memories}, []any{object{"key": "k", "value": []int{1}}}, []value.Memory{{Key: "k", Value: []any{1}}}},
	} {
		got, err := c.t.Coerce(c.v)
		if check(t, c.t.String(), got, err, c.want); err == nil {
			stored, err := codec.Decode(string(codec.Encode(nil, got)))
			check(t, "the stored "+c.t.String(), stored, err, got)
		}
	}
}

func check(t *testing.T, what string, got any, err error, want any) {
	t.Helper()
	if fault, ok := want.(error); ok {
		if err == nil || !strings.Contains(err.Error(), fault.Error()) {
			t.Errorf("%s: got %#v, %v; want an error with %q", what, got, err, fault)
		}
	} else if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, %v; want %#v", what, got, err, want)
	}
}

func TestParseReadsTextAsAType(t *testing.T) {
	for _, c := range []struct {
		t    value.Type
		text string
		want any
	}{
		{textType, "007", "007"},
		{textType, "null", "null"},
		{optionalText, "null", nil},
		{integer, "-9223372036854775808", math.MinInt64},
		{integer, "9223372036854775808", errors.New("expected int")},
		{integer, "1e2", 100},
		{integer, "many", errors.New(`got the text "many"`)},
		{value.Type{}, "plain", "plain"},
		{value.Type{}, `[9007199254740993, 0.5, "\u0000"]`, []any{9007199254740993, 0.5, "\x00"}},
		{value.Type{}, "[89441000301234567891, -9223372036854775809, 100000000000000000000]", []any{"89441000301234567891", "-9223372036854775809", 1e20}},
		{value.ListOf(integer), "[1", errors.New("ends too early")},
		{value.ListOf(integer), "[1] 2", errors.New("more text follows")},
		{value.ListOf(integer), "[1e999]", errors.New("too large")},
		{value.ListOf(value.Type{}), strings.Repeat("[", 300) + strings.Repeat("]", 300), errors.New("the value is nested more than 200 levels deep")},
	} {
		got, err := c.t.Parse(c.text)
		check(t, c.text, got, err, c.want)
	}
}

func TestTextSuitsAPrompt(t *testing.T) {
	day := time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)
	for want, v := range map[string]any{
		"":                            nil,
		"2":                           2.0,
		"true":                        true,
		`{"a":[],"b":"<好>"}`:          object{"b": "<好>", "a": []any{}},
		"[1] T (a.md#3)\nx\n\n[2]\ny": []value.Document{{ID: "a.md#3", Source: "a.md", Title: "T", Text: "x"}, {Text: "y"}},
		"- [2026-01-31] a b\n- k: 1":  []any{value.Memory{Text: "a\nb", UpdatedAt: day}, value.Memory{Key: "k", Value: 1}},
		"user: hi\nassistant: [calls f {}]": []value.Message{
			{Role: value.RoleUser, Content: "hi"}, {Role: value.RoleAssistant, ToolCalls: []value.ToolCall{{Name: "f", Args: object{}}}},
		},
	} {
		check(t, "text", value.Text(v), nil, want)
	}
}

func TestAMessageAsJSONHidesTheProvidersData(t *testing.T) {
	check(t, "JSON", value.JSON(value.Message{Content: "<a>", ProviderData: "signed"}), nil,
		`{"id":"","role":"","content":"<a>","tool_calls":[],"tool_call_id":"","sources":[],"created_at":"0001-01-01T00:00:00Z"}`)
}

func TestACallWithoutArgumentsNeverShowsNull(t *testing.T) {
	call := value.ToolCall{ID: "1", Name: "now"}
	check(t, "JSON", value.JSON([]value.ToolCall{call}), nil, `[{"id":"1","name":"now","args":{}}]`)
	check(t, "JSON", value.JSON(call.Args), nil, `{}`)
	check(t, "text", value.Text([]value.Message{{Role: value.RoleAssistant, ToolCalls: []value.ToolCall{call}}}), nil, "assistant: [calls now {}]")
}

func TestSchemaAndStartFollowTheType(t *testing.T) {
	for _, c := range []struct {
		t             value.Type
		schema, start string
	}{
		{value.Type{}, `{}`, `null`},
		{value.Type{Kind: value.String, Enum: []any{"a", "b"}}, `{"type":"string","enum":["a","b"]}`, `"a"`},
		{value.Type{Kind: value.Int, Enum: []any{1}, Nullable: true}, `{"type":["integer","null"],"enum":[1,null]}`, `null`},
		{value.MapOf(value.ListOf(integer)), `{"type":"object","additionalProperties":{"type":"array","items":{"type":"integer"}}}`, `{}`},
		{
			trip, `{"type":"object","properties":{"目的地":{"type":"string","description":"Where to"},"days":{"type":"integer"}},` +
				`"required":["目的地"],"additionalProperties":false}`, `{"days":3,"目的地":""}`,
		},
	} {
		check(t, "schema", string(c.t.Schema()), nil, c.schema)
		check(t, "start", value.JSON(value.Field{Type: c.t}.Start()), nil, c.start)
	}
}
