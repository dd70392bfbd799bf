package flowtest

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
)

// A mockEnvironment stands in for models and tools during one turn. It answers from
// mocks, then from the recording, and keeps the calls for the assertions.
type mockEnvironment struct {
	run   *testRun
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
		case env.run.Record:
			made.result, made.err = env.record(ctx, call, next)
		default:
			made.result, made.err = env.replay(call)
		}
		return engine.Response{Value: made.result}, made.err
	}
}

// receive notes a call, and answers it if it has a mock.
func (env *mockEnvironment) receive(call engine.Call) (made *observedCall, mocked bool) {
	env.mu.Lock()
	defer env.mu.Unlock()
	made = &observedCall{Call: call}
	env.calls = append(env.calls, made)
	i := slices.IndexFunc(env.mocks, func(m *mock) bool { return m.key == call.Node })
	if i < 0 && call.Kind == engine.ToolCall {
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
	made.result, made.err = respond(answer, call, env.newID(call))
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
