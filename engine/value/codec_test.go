package value

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/storage/wire"
)

func samples() []any {
	at := time.Date(1969, 12, 31, 23, 59, 59, 999_000, time.UTC)
	return []any{
		nil, true, false, 0, math.MinInt64, math.MaxInt64, 1.0, math.SmallestNonzeroFloat64, "", "a\x00好", strings.Repeat("x", 300),
		[]any{}, object{}, object{"": []any{object{"\x00": nil}}, "b": 1}, []Message{}, []Document{}, []Memory{},
		[]Message{
			{ID: "1", Role: RoleAssistant, ToolCalls: []ToolCall{{ID: "c", Name: "f", Args: object{"n": 1}}}, Sources: []string{"s"}, ProviderData: "p"},
			{Role: RoleTool, Content: "ok", ToolCallID: "c", CreatedAt: at},
		},
		[]Message{{ID: "1", Role: RoleUser, Author: "draft"}, {ID: "2", Role: RoleUser}, {Author: Edited}},
		[]Document{{ID: "d", Source: "s", Title: "t", Text: "x", Score: 0.1}},
		[]Memory{{Key: "k", Kind: "goal", Text: "x", Value: []any{1}, Score: 1, UpdatedAt: at}},
	}
}

func TestEveryValueComesBackExactly(t *testing.T) {
	for _, v := range samples() {
		data := string(Encode(nil, v))
		got, err := Decode(data)
		check(t, "decoded", got, err, v)
		for _, damaged := range []string{data[:len(data)-1], data[:len(data)/2], data + "\x00"} {
			got, err = Decode(damaged)
			check(t, "damaged", got, err, wire.ErrMalformed)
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
