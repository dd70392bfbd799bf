package engine

import (
	"encoding/hex"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// The hexadecimal strings in this file come from the first release, and may not change.

var storedAt = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestARequestHashesAsItDidInFormat1(t *testing.T) {
	for want, body := range map[string]any{
		"08b40d9426eb176790aeff27ada5aee9": nil,
		"7d4b2d3861f67973259ca8748aac7b5b": object{"n": 1, "x": 1.5, "list": []any{true, "好"}},
		"b0ecb5b26bed45009bf18928dc89f2ab": []value.Message{{
			ID: "1", Role: value.RoleAssistant, Content: "Hi", ToolCalls: []value.ToolCall{{ID: "c", Name: "f", Args: object{"n": 1}}},
			ToolCallID: "b", Sources: []string{"s"}, CreatedAt: storedAt, ProviderData: "p",
		}},
		"6f08bedfd1542b606830875cc834e3e5": []value.Document{{ID: "d", Source: "s", Title: "t", Text: "x", Score: 0.5}},
		"1983cb627b4747a7f084fef2ef0f4fdf": []value.Memory{{Key: "k", Kind: "fact", Text: "x", Value: []any{1}, Score: 1, UpdatedAt: storedAt}},
	} {
		request := Request{Kind: ToolCall, Name: "bank", Body: body}
		same(t, value.JSON(body), hex.EncodeToString([]byte(request.identity())), want)
	}
}

func TestJournalEntriesReadInBothFormatsAndHaveNotGrown(t *testing.T) {
	for format1, want := range map[string]*entry{
		"00000100000000000000":                 {},
		"000180c0dfd0cad4a3060100000000000000": {at: storedAt},
		"0000020306000000000000":               {response: Response{Value: 3}},
		"010180c0dfd0cad4a3060405026869016d029003060000": {
			kind: ModelCall, at: storedAt, response: Response{Value: "hi", Model: "m", Usage: Usage{Calls: 1, InputTokens: 200, OutputTokens: 3}},
		},
		"020180c0dfd0cad4a30601000000000001037061790404746f6f6c026e6f00": {
			kind: ToolCall, at: storedAt, failure: &Failure{Node: "pay", Index: 2, Kind: "tool", Message: "no"},
		},
		"000180c0dfd0cad4a3060100000000000001020370617905537572653f0462616e6b060701016e03020103796573": {
			at: storedAt, question: &storedQuestion{order: 1, node: "pay", text: "Sure?", tool: "bank", args: object{"n": 1}, stage: answered, answer: "yes"},
		},
	} {
		before, err := hex.DecodeString(format1)
		must(t, err)
		now := encodeEntry(want)
		if len(now) > len(before) {
			t.Errorf("%s has grown to %x", format1, now)
		}
		for _, body := range [][]byte{before, now} {
			if got, err := decodeEntry(body); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%x reads as %+v, %v; want %+v", body, got, err, want)
			}
		}
	}
}

func TestAJournalEntryOfAnUnknownKindIsRefused(t *testing.T) {
	var w wire.Writer
	w.Tag(99)
	writeOutcome(&w, &entry{})
	if _, err := decodeEntry(w); err == nil || !strings.Contains(err.Error(), "newer graphrun") {
		t.Errorf("got %v", err)
	}
}

func TestFailuresCaughtInsideANodeStayWithIt(t *testing.T) {
	nodes := []NodeRun{{Name: "a"}, {Name: "b", CaughtInside: []Failure{{Node: "b/pay", Index: NoIndex, Kind: "tool", Message: "no"}}}, {Name: "c"}}
	var w wire.Writer
	writeCheckpoint(&w, &Checkpoint{Nodes: nodes})
	var got Checkpoint
	must(t, got.decode(store.Record{Body: w}))
	if !reflect.DeepEqual(got.Nodes, nodes) {
		t.Errorf("got %+v, want %+v", got.Nodes, nodes)
	}
}
