package flowtest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

// asRecorded returns a call as a recording holds it, without an outcome.
func (env *mockEnvironment) asRecorded(call engine.Call) recordedCall {
	e := recordedCall{turn: env.turn, node: call.Node, index: itemIndex(call), request: asJSON(call.Body)}
	if call.Kind == engine.ToolCall {
		e.tool = call.Name
	} else {
		messages, _ := member(e.request, "messages").([]any)
		for _, message := range messages {
			dropEmptyMembers(message)
		}
	}
	return e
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

// replay answers a call from the recording.
func (env *mockEnvironment) replay(call engine.Call) (any, error) {
	asked := env.asRecorded(call)
	env.mu.Lock()
	defer env.mu.Unlock()
	var nearest *difference
	for i, e := range env.run.recorded {
		if e.turn != asked.turn || e.node != asked.node || e.index != asked.index || e.tool != asked.tool {
			continue
		}
		d := firstDifference("request", e.request, asked.request)
		if d == nil || matchesRedacted(e.request, asked.request) {
			env.run.recorded = slices.Delete(env.run.recorded, i, i+1)
			return e.outcome()
		}
		nearest = cmp.Or(nearest, d)
	}
	if nearest != nil {
		return nil, env.failf("%s no longer matches its recording, at %s\nrecorded: %s\nnow:      %s\nif that is meant, run again with --record",
			describe(call), nearest.path, nearest.want, nearest.got)
	}
	key := call.Node
	if call.Kind == engine.ToolCall {
		key = toolPrefix + call.Name
	}
	return nil, env.failf("%s has no mock or recording; add `%s: …` under mock, or run with --record", describe(call), key)
}

// record really makes a call, and keeps it for the recording.
func (env *mockEnvironment) record(ctx context.Context, call engine.Call, next engine.Caller) (any, error) {
	e, secrets := env.asRecorded(call), env.run.secrets
	response, err := next(ctx, call)
	env.mu.Lock()
	defer env.mu.Unlock()
	messages, _ := response.Value.([]value.Message)
	switch {
	case err != nil && e.tool == "":
		env.run.modelFailed = true
		return nil, env.failf("%s failed, so this test was not recorded: %v", describe(call), err)
	case err != nil:
		e.err = &mockError{text: secrets.redactText(err.Error()), kind: "error"}
		if kinded, ok := errors.AsType[kindedError](err); ok {
			e.err.kind = kinded.ErrorKind()
		}
	case e.tool == "":
		e.response = secrets.redact(dropEmptyMembers(asJSON(messages[0])))
	default:
		e.response = secrets.redact(asJSON(response.Value))
	}
	e.request = secrets.redact(e.request)
	env.run.recorded = append(env.run.recorded, e)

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

// compareCalls gives an order that does not depend on timing.
func compareCalls(a, b recordedCall) int {
	order := func(e recordedCall) string {
		if e.tool == "" {
			return "" // a node asks its model one thing at a time
		}
		return e.tool + value.JSON(e.request)
	}
	indexA, _ := a.index.(int)
	indexB, _ := b.index.(int)
	return cmp.Or(a.turn-b.turn, cmp.Compare(a.node, b.node), indexA-indexB, cmp.Compare(order(a), order(b)))
}
