package remote

import (
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// awkward is what plain JSON would change.
var awkward = map[string]any{"large": math.MaxInt, "whole": 2.0, "text": "a\x00<紫>"}

func same[T any](t *testing.T, got, want T, err error) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(request{}, outcome{}, engine.Checkpoint{}, engine.NodeRun{}, engine.Uploads{})); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestARequestArrivesWhole(t *testing.T) {
	sent := request{
		observe: true,
		options: engine.Options{Key: "key", Restartable: true, FromModel: true, Trace: true, MaxSteps: 7, PauseBefore: []string{"pay"}},
		input: engine.Input{
			Target: engine.Target{Thread: "t", User: "小明", At: "c1"}, Edits: engine.Edits{Set: awkward, Writes: awkward},
			Attach:  []value.File{{Name: "a.png", MediaType: "image/png", Size: 3, ID: "ab"}},
			Message: "hi", Turn: "b", PreviousTurn: "a", Vars: awkward, Queued: true, EndUser: true, Continue: true, Answers: map[string]string{"q": "yes"},
		},
	}
	for field, set := range reflect.ValueOf(sent.input).Fields() {
		if set.IsZero() {
			t.Errorf("the codec and this test must learn Input.%s", field.Name)
		}
	}
	data, err := encodeRequest(sent)
	if err != nil {
		t.Fatal(err)
	}
	got, err := decodeRequest(data)
	same(t, got, sent, err)
}

// The messages are as the release with format 1 wrote them.
func TestMessagesOfFormat1AreRead(t *testing.T) {
	read := func(name string) []byte {
		data, err := os.ReadFile("testdata/format1_" + name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	got, err := decodeRequest(read("request"))
	input := engine.Input{
		Target: engine.Target{Thread: "t", User: "ann"}, Edits: engine.Edits{Set: awkward, Writes: awkward},
		Message: "hi", Vars: awkward, Continue: true, Answers: map[string]string{"q": "yes"},
	}
	same(t, got, request{input, engine.Options{Key: "key", MaxSteps: 7}, true}, err)

	ended, err := decodeOutcome(read("outcome"))
	result := &engine.Result{Thread: "t", Status: engine.Waiting, Vars: awkward, Questions: []engine.Question{{ID: "q", Args: awkward}}}
	same(t, ended, outcome{result: result}, err)
}

func TestAResultArrivesWithoutItsState(t *testing.T) {
	result := engine.Result{
		Thread: "t", Status: engine.Waiting, Vars: awkward, Reply: "Pay?", Path: []string{"pay"},
		Questions: []engine.Question{{ID: "q", Node: "pay", Args: awkward}},
	}
	sent := result
	sent.State = awkward
	got, err := decodeOutcome(encodeOutcome(outcome{result: &sent}))
	same(t, got, outcome{result: &result}, err)
}

func TestAnErrorKeepsItsTextAndKind(t *testing.T) {
	sent := fmt.Errorf("thread t: %w", store.ErrNotFound)
	got, err := decodeOutcome(encodeOutcome(outcome{err: sent}))
	if err != nil || got.err.Error() != sent.Error() || !errors.Is(got.err, store.ErrNotFound) || errors.Is(got.err, engine.ErrRefused) {
		t.Errorf("got %v and %v, want %v", got.err, err, sent)
	}
}

func TestEventsArriveWithoutPrompts(t *testing.T) {
	changes := []engine.Change{{Field: "f", Value: awkward}}
	want := []engine.Event{
		{Kind: engine.EventToken, Text: "紫"},
		{Call: &engine.Call{Request: engine.Request{Kind: engine.ToolCall, Body: awkward}}},
		{Checkpoint: &engine.Checkpoint{ID: "c", Changes: changes, Nodes: []engine.NodeRun{{Changes: changes}}}, State: awkward},
		{Call: &engine.Call{Request: engine.Request{Kind: engine.ModelCall}}},
	}
	sent := slices.Concat(want[:3], []engine.Event{{Call: &engine.Call{Request: engine.Request{Kind: engine.ModelCall, Body: "a long prompt"}}}})
	got, err := decodeEvents(encodeEvents(sent))
	same(t, got, want, err)
}
