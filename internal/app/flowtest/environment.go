package flowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
)

// A mockEnvironment stands in for models and tools during one turn. It answers from
// mocks, then from the recording, and keeps the calls for the assertions.
type mockEnvironment struct {
	run   *testRun
	flow  *dsl.Flow
	turn  int // from 1
	pos   diag.Pos
	mocks []*mock // the turn's, then the test's

	mu       sync.Mutex     // also guards what calls change in run
	idCounts map[string]int // ids, by task
	calls    []*observedCall
	failures []Failure
	notices  []string // such as a failure that on_error caught, which may explain another
}

// An observedCall is a call to a model or a tool, with its outcome.
type observedCall struct {
	engine.Call
	result any
	err    error
}

var errNoAnswer = errors.New("the test has no answer for this call")

func (env *mockEnvironment) observe(e engine.Event) {
	const mostNotices = 5
	if t := env.run.trial; t != nil {
		t.observe(e, env.flow)
	}
	env.mu.Lock()
	defer env.mu.Unlock()
	if e.Kind == engine.EventNotice && len(env.notices) < mostNotices {
		env.notices = append(env.notices, e.Text)
	}
}

func (env *mockEnvironment) around(next engine.Caller) engine.Caller {
	return func(ctx context.Context, call engine.Call) (engine.Response, error) {
		if call.Kind != engine.ModelCall && call.Kind != engine.ToolCall {
			return next(ctx, call)
		}
		made, mocked := env.receive(call)
		switch {
		case mocked:
		case strings.HasPrefix(call.Target, "local:"):
			response, err := next(ctx, call)
			made.result, made.err = response.Value, err
		case env.run.trial != nil:
			made.result, made.err = env.callForReal(ctx, call, next)
		case env.run.Record:
			made.result, made.err = env.record(ctx, call, next)
		default:
			made.result, made.err = env.replay(call)
		}
		response := engine.Response{Value: made.result}
		if call.Kind == engine.ModelCall && made.err == nil {
			response.Usage = engine.Usage{Calls: 1, PricedCalls: 1} // a mock has no tokens, and so costs nothing
		}
		return response, made.err
	}
}

// receive notes a call, and answers it if it has a mock.
func (env *mockEnvironment) receive(call engine.Call) (made *observedCall, mocked bool) {
	env.mu.Lock()
	defer env.mu.Unlock()
	made = &observedCall{Call: call}
	env.calls = append(env.calls, made)
	i := slices.IndexFunc(env.mocks, func(m *mock) bool { return m.key == call.Node })
	if call.Kind == engine.ToolCall && (i < 0 || env.mocks[i].isModel) {
		i = slices.IndexFunc(env.mocks, func(m *mock) bool { return m.key == toolPrefix+call.Name })
	}
	if i < 0 {
		return made, false
	}
	m := env.mocks[i]
	answer, err := env.run.usage.answer(m, call)
	if err != nil {
		made.err = errNoAnswer
		env.failures = append(env.failures, failuref(m.pos, "the mock for %s cannot answer %s: %v%s", m.key, describe(call), err, lastMessageNote(call)))
		return made, true
	}
	if made.result, made.err = respond(answer, call, env.newID(call)); call.Kind == engine.ToolCall && m.withFiles[answer] != nil {
		made.result = m.withFiles[answer]
	}
	return made, true
}

// newID returns an id that is the same on every run, since it may get into a
// recorded request, and in a form that every provider takes.
func (env *mockEnvironment) newID(call engine.Call) string {
	task := fmt.Sprintln(env.turn, call.Node, call.Index)
	env.idCounts[task]++
	return fmt.Sprintf("call_%08x", crc32.ChecksumIEEE(fmt.Append(nil, task, env.idCounts[task])))
}

// failf fails the test, and returns an error for the call. The caller holds mu.
func (env *mockEnvironment) failf(format string, args ...any) error {
	failure := failuref(env.pos, format, args...)
	env.failures = append(env.failures, failure)
	return errors.New(failure.Message)
}

func describe(call engine.Call) string {
	text := "the model call of " + call.Node
	if call.Kind == engine.ToolCall {
		text = fmt.Sprintf("the call of %s to %s with %s", call.Node, call.Name, show(call.Body))
	}
	if call.Index != engine.NoIndex {
		text += fmt.Sprintf(" (item %d)", call.Index)
	}
	return text
}

// lastMessageNote quotes the last message of a request, which shows why a model is
// called again.
func lastMessageNote(call engine.Call) string {
	messages, _ := member(call.Body, "messages").([]value.Message)
	if call.Kind != engine.ModelCall || len(messages) == 0 {
		return ""
	}
	return fmt.Sprintf("\nthe call ends with: %.160q", messages[len(messages)-1].Content)
}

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
