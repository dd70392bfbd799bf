package codec

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

type object = map[string]any

func check(t *testing.T, what string, got any, err error, want any) {
	t.Helper()
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, %v; want %#v", what, got, err, want)
	}
}

func samples() []any {
	at := time.Date(1969, 12, 31, 23, 59, 59, 999_000, time.UTC)
	return []any{
		nil, true, false, 0, math.MinInt64, math.MaxInt64, 1.0, math.SmallestNonzeroFloat64, "", "a\x00好", strings.Repeat("x", 300),
		[]any{}, object{}, object{"": []any{object{"\x00": nil}}, "b": 1}, []value.Message{}, []value.Document{}, []value.Memory{},
		[]value.Message{
			{ID: "1", Role: value.RoleAssistant, ToolCalls: []value.ToolCall{{ID: "c", Name: "f", Args: object{"n": 1}}}, Sources: []string{"s"}, ProviderData: "p"},
			{Role: value.RoleTool, Content: "ok", ToolCallID: "c", CreatedAt: at},
		},
		[]value.Message{{ID: "1", Role: value.RoleUser, Author: "draft"}, {ID: "2", Role: value.RoleUser}, {Author: value.Edited}},
		[]value.Document{{ID: "d", Source: "s", Title: "t", Text: "x", Score: 0.1}, {Meta: object{"tags": []any{"a", 1}}}, {ID: "e"}},
		[]value.Memory{{Key: "k", Kind: "goal", Text: "x", Value: []any{1}, Score: 1, UpdatedAt: at}},
	}
}

func TestEveryValueComesBackExactly(t *testing.T) {
	for _, v := range samples() {
		data := string(Encode(nil, v))
		got, err := Decode(data)
		check(t, "decoded", got, err, v)
		for _, damaged := range []string{data[:len(data)-1], data[:len(data)/2], data + "\x00"} {
			if got, err := Decode(damaged); !errors.Is(err, wire.ErrMalformed) {
				t.Errorf("%q reads as %v, %v", damaged, got, err)
			}
		}
	}
}

func TestTheStoredFormDoesNotDrift(t *testing.T) {
	check(t, "bytes", string(Encode(nil, object{"b": []any{nil, true, -1}, "a": "x"})), nil, "\x07\x02\x01a\x05\x01x\x01b\x06\x03\x00\x02\x03\x01")
}

func FuzzDecode(f *testing.F) {
	for _, v := range samples() {
		f.Add(Encode(nil, v))
	}
	f.Add(bytes.Repeat([]byte{typeList, 1}, 1000))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Decode(string(data))
		if err != nil {
			return
		}
		encoded := Encode(nil, v)
		again, err := Decode(string(encoded))
		check(t, "encoded again", Encode(nil, again), err, encoded)
	})
}

func BenchmarkAConversation(b *testing.B) {
	messages := make([]value.Message, 100)
	for i := range messages {
		messages[i] = value.Message{ID: "0123456789abcdef", Role: value.RoleUser, Content: strings.Repeat("word ", 40), CreatedAt: time.Unix(1_800_000_000, 0)}
	}
	var v any = messages
	encoded := Encode(nil, v)
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			encoded = Encode(encoded[:0], v)
		}
		b.ReportMetric(float64(len(encoded)), "bytes")
	})
	b.Run("decode", func(b *testing.B) {
		for data := string(encoded); b.Loop(); {
			if _, err := Decode(data); err != nil {
				b.Fatal(err)
			}
		}
	})
}
