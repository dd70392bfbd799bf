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

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
)

// A world stands for all that lies outside the flow during one turn. It answers
// from mocks, then from the recording, and keeps what it was asked.
type world struct {
	number   int // of the turn, from 1
	pos      diag.Pos
	supplies []*supply // the turn's, then the test's
	tape     *tape

	mu       sync.Mutex
	issued   map[string]int // ids, by task
	calls    []*madeCall
	failures []Failure
	notices  []string // such as a failure that on_error caught, which may explain another
}

// A madeCall is a call to a model or tool, and its outcome.
type madeCall struct {
	engine.Call
	result any
	err    error
}

var errNoAnswer = errors.New("the test has no answer for this call")

func (w *world) observe(e engine.Event) {
	const mostNotices = 5
	w.mu.Lock()
	defer w.mu.Unlock()
	if e.Kind == engine.EventNotice && len(w.notices) < mostNotices {
		w.notices = append(w.notices, e.Text)
	}
}

func (w *world) around(next engine.Caller) engine.Caller {
	return func(ctx context.Context, call engine.Call) (engine.Response, error) {
		if call.Kind != engine.ModelCall && call.Kind != engine.ToolCall {
			return next(ctx, call)
		}
		made, mocked := w.receive(call)
		if !mocked {
			made.result, made.err = w.unmocked(ctx, call, next)
		}
		return engine.Response{Value: made.result}, made.err
	}
}

// receive notes a call, and answers it if it has a mock.
func (w *world) receive(call engine.Call) (made *madeCall, mocked bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	made = &madeCall{Call: call}
	w.calls = append(w.calls, made)
	i := slices.IndexFunc(w.supplies, func(s *supply) bool { return s.key == call.Node })
	if i < 0 && call.Kind == engine.ToolCall {
		i = slices.IndexFunc(w.supplies, func(s *supply) bool { return s.key == toolPrefix+call.Name })
	}
	if i < 0 {
		return made, false
	}
	s := w.supplies[i]
	answer, err := s.take(call)
	if err != nil {
		made.err = errNoAnswer
		w.failures = append(w.failures, failuref(s.pos, "the mock for %s cannot answer %s: %v%s", s.key, describe(call), err, lastAsked(call)))
		return made, true
	}
	made.result, made.err = respond(answer, call, w.newID(call))
	return made, true
}

// newID returns an id that is the same on every run, since it may get into a
// recorded request, and in a form that every provider takes.
func (w *world) newID(call engine.Call) string {
	task := fmt.Sprintln(w.number, call.Node, call.Index)
	w.issued[task]++
	return fmt.Sprintf("call_%08x", crc32.ChecksumIEEE(fmt.Append(nil, task, w.issued[task])))
}

func (w *world) unmocked(ctx context.Context, call engine.Call, next engine.Caller) (any, error) {
	if strings.HasPrefix(call.Target, "local:") {
		response, err := next(ctx, call)
		return response.Value, err
	}
	result, err := w.tape.answer(ctx, w.number, call, next)
	if missing, ok := errors.AsType[missingError](err); ok {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.failures = append(w.failures, failuref(w.pos, "%v", missing))
	}
	return result, err
}

// made returns the calls of one kind, in order.
func (w *world) made(kind engine.CallKind) []*madeCall {
	return slices.DeleteFunc(slices.Clone(w.calls), func(c *madeCall) bool { return c.Kind != kind })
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

// lastAsked quotes the end of a request, which tells why a model is called again.
func lastAsked(call engine.Call) string {
	messages, _ := member(call.Body, "messages").([]value.Message)
	if call.Kind != engine.ModelCall || len(messages) == 0 {
		return ""
	}
	return fmt.Sprintf("\nthe call ends with: %.160q", messages[len(messages)-1].Content)
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
