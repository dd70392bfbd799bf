package flowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

// A recordingCursor replays or records the calls of one test.
type recordingCursor struct {
	test    string
	secrets *secrets     // nil in a replay
	ready   func() error // reports what real calls would lack, such as a key

	mu       sync.Mutex
	calls    []recordedCall // still to be replayed, or made so far
	discard  bool           // a model failed, so the old recording is kept
	unusable error          // nothing can be recorded at all
}

func (rec *recording) cursorFor(test string) *recordingCursor {
	c := &recordingCursor{test: test, secrets: rec.secrets}
	if rec.secrets == nil {
		c.calls = slices.Clone(rec.byTest[test])
	}
	return c
}

// A missingError says why a call got no answer.
type missingError string

func (e missingError) Error() string { return string(e) }

func (c *recordingCursor) answer(ctx context.Context, turn int, call engine.Call, next engine.Caller) (any, error) {
	e := recordedCall{turn: turn, node: call.Node, index: itemIndex(call), request: asJSON(call.Body)}
	if call.Kind == engine.ToolCall {
		e.tool = call.Name
	} else {
		messages, _ := member(e.request, "messages").([]any)
		for _, message := range messages {
			dropEmptyMembers(message)
		}
	}
	if c.secrets == nil {
		return c.replay(e, call)
	}
	return c.record(ctx, e, call, next)
}

// dropEmptyMembers removes, in place, a message's time and its empty members.
func dropEmptyMembers(message any) any {
	entries, _ := message.(map[string]any)
	maps.DeleteFunc(entries, func(key string, v any) bool {
		list, isList := v.([]any)
		return key == "created_at" || v == "" || (isList && len(list) == 0)
	})
	return entries
}

func (c *recordingCursor) replay(asked recordedCall, call engine.Call) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var nearest *difference
	for i, e := range c.calls {
		if e.turn != asked.turn || e.node != asked.node || e.index != asked.index || e.tool != asked.tool {
			continue
		}
		d := firstDifference("request", e.request, asked.request)
		if d == nil || matchesRedacted(e.request, asked.request) {
			c.calls = slices.Delete(c.calls, i, i+1)
			return e.outcome()
		}
		nearest = cmp.Or(nearest, d)
	}
	if nearest != nil {
		return nil, missingError(fmt.Sprintf("%s no longer matches its recording, at %s\nrecorded: %s\nnow:      %s\nif that is meant, run again with --record",
			describe(call), nearest.path, nearest.want, nearest.got))
	}
	key := call.Node
	if call.Kind == engine.ToolCall {
		key = toolPrefix + call.Name
	}
	return nil, missingError(fmt.Sprintf("%s has no mock or recording; add `%s: …` under mock, or run with --record", describe(call), key))
}

func (c *recordingCursor) record(ctx context.Context, e recordedCall, call engine.Call, next engine.Caller) (any, error) {
	response, err := next(ctx, call)
	c.mu.Lock()
	defer c.mu.Unlock()
	messages, _ := response.Value.([]value.Message)
	switch {
	case err != nil && e.tool == "":
		c.discard, c.unusable = true, c.ready()
		return nil, missingError(fmt.Sprintf("%s failed, so this test was not recorded: %v", describe(call), err))
	case err != nil:
		e.err = &mockError{text: c.secrets.redactText(err.Error()), kind: "error"}
		if kinded, ok := errors.AsType[kindedError](err); ok {
			e.err.kind = kinded.ErrorKind()
		}
	case e.tool == "":
		e.response = c.secrets.redact(dropEmptyMembers(asJSON(messages[0])))
	default:
		e.response = c.secrets.redact(asJSON(response.Value))
	}
	e.request = c.secrets.redact(e.request)
	c.calls = append(c.calls, e)

	// The flow gets what a replay will give it, so that later requests match.
	result, err := e.outcome()
	if replayed, ok := result.([]value.Message); ok {
		replayed[0].ProviderData = messages[0].ProviderData
	}
	return result, err
}

type kindedError interface {
	error
	ErrorKind() string
}

// recorded returns the calls in an order that does not depend on timing.
func (c *recordingCursor) recorded() []recordedCall {
	order := func(e recordedCall) string {
		if e.tool == "" {
			return "" // a node asks its model one thing at a time
		}
		return e.tool + value.JSON(e.request)
	}
	slices.SortStableFunc(c.calls, func(a, b recordedCall) int {
		indexA, _ := a.index.(int)
		indexB, _ := b.index.(int)
		return cmp.Or(a.turn-b.turn, cmp.Compare(a.node, b.node), indexA-indexB, cmp.Compare(order(a), order(b)))
	})
	return c.calls
}
