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

// A tape is one test's part of a recording, being replayed or made.
type tape struct {
	test    string
	secrets *secrets     // nil in a replay
	ready   func() error // reports what real calls would lack

	mu        sync.Mutex
	exchanges []exchange // still to be replayed, or made so far
	spoilt    bool       // a model failed, so the old recording is worth more
	unusable  error      // nothing can be recorded at all
}

func (rec *recording) tapeOf(test string) *tape {
	t := &tape{test: test, secrets: rec.secrets}
	if rec.secrets == nil {
		t.exchanges = slices.Clone(rec.byTest[test])
	}
	return t
}

// A missingError says why a call got no answer.
type missingError string

func (e missingError) Error() string { return string(e) }

func (t *tape) answer(ctx context.Context, turn int, call engine.Call, next engine.Caller) (any, error) {
	e := exchange{turn: turn, node: call.Node, index: itemIndex(call), request: plain(call.Body)}
	if call.Kind == engine.ToolCall {
		e.tool = call.Name
	} else {
		messages, _ := member(e.request, "messages").([]any)
		for _, message := range messages {
			tidyMessage(message)
		}
	}
	if t.secrets == nil {
		return t.replay(e, call)
	}
	return t.record(ctx, e, call, next)
}

// tidyMessage drops, in place, the members that say nothing.
func tidyMessage(message any) any {
	entries, _ := message.(map[string]any)
	maps.DeleteFunc(entries, func(key string, v any) bool {
		list, isList := v.([]any)
		return key == "created_at" || v == "" || (isList && len(list) == 0)
	})
	return entries
}

func (t *tape) replay(asked exchange, call engine.Call) (any, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var nearest *difference
	for i, e := range t.exchanges {
		if e.turn != asked.turn || e.node != asked.node || e.index != asked.index || e.tool != asked.tool {
			continue
		}
		d := differ("request", e.request, asked.request)
		if d == nil || sameButSecrets(e.request, asked.request) {
			t.exchanges = slices.Delete(t.exchanges, i, i+1)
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

func (t *tape) record(ctx context.Context, e exchange, call engine.Call, next engine.Caller) (any, error) {
	response, err := next(ctx, call)
	t.mu.Lock()
	defer t.mu.Unlock()
	messages, _ := response.Value.([]value.Message)
	switch {
	case err != nil && e.tool == "":
		t.spoilt, t.unusable = true, t.ready()
		return nil, missingError(fmt.Sprintf("%s failed, so this test was not recorded: %v", describe(call), err))
	case err != nil:
		e.err = &mockError{text: t.secrets.hideText(err.Error()), kind: "error"}
		if kinded, ok := errors.AsType[kindedError](err); ok {
			e.err.kind = kinded.ErrorKind()
		}
	case e.tool == "":
		e.response = t.secrets.hide(tidyMessage(plain(messages[0])))
	default:
		e.response = t.secrets.hide(plain(response.Value))
	}
	e.request = t.secrets.hide(e.request)
	t.exchanges = append(t.exchanges, e)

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

// recorded returns the exchanges in an order that timing cannot change.
func (t *tape) recorded() []exchange {
	order := func(e exchange) string {
		if e.tool == "" {
			return "" // a node asks its model one thing at a time
		}
		return e.tool + value.JSON(e.request)
	}
	slices.SortStableFunc(t.exchanges, func(a, b exchange) int {
		indexA, _ := a.index.(int)
		indexB, _ := b.index.(int)
		return cmp.Or(a.turn-b.turn, cmp.Compare(a.node, b.node), indexA-indexB, cmp.Compare(order(a), order(b)))
	})
	return t.exchanges
}
