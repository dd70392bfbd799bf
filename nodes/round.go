package nodes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
)

var roundOptions = []Option{
	{
		Name: "concurrency", Kind: Setting, Type: intType, Min: new(1.0), Default: 8,
		Description: "How many calls run at a time. With 1 they run in the model's order, and none passes one that waits for approval.",
	},
	{Name: "max_calls", Kind: Setting, Type: intType, Min: new(1.0), Description: "The most calls in one round. Each further one gets an error as its result."},
}

// A toolRound runs the calls that a model has asked for.
type toolRound struct {
	concurrency, maxCalls Template
	name                  string // tells it from other rounds of the same task
}

func buildRound(b Builder) toolRound {
	return toolRound{concurrency: b.Template("concurrency"), maxCalls: b.Template("max_calls")}
}

// A pendingCall is a call that has no result yet.
type pendingCall struct {
	value.ToolCall
	toolOutcome     // a call whose result is set beforehand is not made
	message     int // the position of the one that holds it
	cutOff      bool
}

// unansweredCalls returns the calls of those messages that are among own. It is given
// only this run's, since the user has moved on from earlier ones.
func unansweredCalls(history, own []value.Message) (calls []pendingCall) {
	start := len(history) // of those, so that a round costs no more in a long conversation
	for left := len(own); start > 0 && left > 0; {
		if start--; holdsMessage(own, history[start].ID) {
			left--
		}
	}
	results := toolcall.Results(history[start:])
	for i, m := range history[start:] {
		for _, call := range m.ToolCalls {
			_, answered := results[toolcall.At{Message: i, ID: call.ID}]
			if !answered && holdsMessage(own, m.ID) {
				calls = append(calls, pendingCall{ToolCall: call, message: start + i})
			}
		}
	}
	return calls
}

// run returns a tool message for each call, after any messages of history whose calls a
// person has edited. It may return some with an error, as when time ran out.
func (r toolRound) run(ctx context.Context, task *engine.Task, sets []Toolset, history []value.Message, calls []pendingCall) ([]value.Message, error) {
	e := evaluator{env: task}
	concurrency, maxCalls := eval[int](&e, r.concurrency), eval[int](&e, r.maxCalls)
	if e.err != nil {
		return nil, e.err
	}
	refuseExcess(calls, maxCalls)
	inLine := false // behind a call that waits
	errs := task.ParallelUpTo(ctx, concurrency, r.branchNames(calls), func(ctx context.Context, i int, task *engine.Task) (err error) {
		switch call := &calls[i]; {
		case call.result != nil:
		case inLine:
			err = engine.ErrWaiting
		default:
			call.toolOutcome, err = runCall(ctx, task, sets, history, call.ToolCall)
			if call.cutOff = ctx.Err() != nil; concurrency == 1 {
				inLine = errors.Is(err, engine.ErrWaiting)
			}
		}
		return err
	})
	if i := slices.IndexFunc(errs, func(err error) bool { return errors.Is(err, engine.ErrWaiting) }); i >= 0 {
		return nil, errs[i]
	}
	messages := editedMessages(history, calls)
	var stopped error
	for i := range calls {
		text, hasText, fatal := calls[i].answer(errs[i])
		if stopped = cmp.Or(fatal, stopped); hasText {
			messages = append(messages, value.Message{Role: value.RoleTool, ToolCallID: calls[i].ID, Content: text, Files: calls[i].files})
		}
	}
	return messages, stopped
}

// answer returns what the model is told of a call that ended in err, and the error if that fails the node.
func (c *pendingCall) answer(err error) (text string, hasText bool, fatal error) {
	_, isFlowFault := errors.AsType[flowFault](err)
	switch _, failed := errors.AsType[*engine.Failure](err); {
	case err == nil:
		return value.Text(c.result), true, nil
	case isFlowFault:
		return value.Text(c.result), c.result != nil, fmt.Errorf("tool %s: %w", c.Name, err)
	case c.cutOff: // the answers are kept if this is a timeout that on_error catches
		return "error: the call did not finish, and " + unknownOutcome, true, err
	case failed:
		return "error: " + err.Error(), true, nil
	default:
		return "", false, nil // the run is over, and this call has no result to keep
	}
}

func refuseExcess(calls []pendingCall, maxCalls int) {
	made := 0
	for i := range calls {
		if calls[i].result != nil {
			continue
		}
		if made++; maxCalls > 0 && made > maxCalls {
			calls[i].result = fmt.Sprintf("error: the call was not made, since a round may have at most %d (max_calls)", maxCalls)
		}
	}
}

func runCall(ctx context.Context, task *engine.Task, sets []Toolset, history []value.Message, call value.ToolCall) (toolOutcome, error) {
	tool, err := findTool(ctx, task, sets, call.Name)
	if err != nil {
		return toolOutcome{}, err
	}
	approval := engine.Approval{TextRefuses: true, Uncertain: tool.Approval != nil && repeatsUnknownOutcome(history, call)}
	args, err := withFilesNamed(call.Args, tool.FileParameters, history)
	if err != nil {
		return toolOutcome{}, err
	}
	return tool.call(ctx, task, args, engine.Request{KeepFailure: true, NoCache: true, Approval: approval})
}

// editedMessages returns the messages with an edited call, showing it as it was made.
func editedMessages(history []value.Message, calls []pendingCall) (edited []value.Message) {
	for _, call := range calls {
		if call.edited == nil {
			continue
		}
		m := history[call.message]
		if len(edited) == 0 || edited[len(edited)-1].ID != m.ID {
			m.ToolCalls = slices.Clone(m.ToolCalls)
			edited = append(edited, m)
		}
		made := edited[len(edited)-1].ToolCalls
		made[slices.IndexFunc(made, func(c value.ToolCall) bool { return c.ID == call.ID })].Args = call.edited
	}
	return edited
}

// unknownOutcome is in the result of a call that was sent and got no answer.
const unknownOutcome = "may have taken effect"

// repeatsUnknownOutcome reports whether a call repeats an earlier one that was sent
// and never answered.
func repeatsUnknownOutcome(conversation []value.Message, call value.ToolCall) bool {
	results := toolcall.Results(conversation)
	for i, m := range slices.Backward(conversation) {
		for _, earlier := range m.ToolCalls {
			at, answered := results[toolcall.At{Message: i, ID: earlier.ID}]
			if !answered || earlier.Name != call.Name || value.JSON(earlier.Args) != value.JSON(call.Args) {
				continue
			}
			if text := conversation[at].Content; !strings.HasPrefix(text, "error:") || strings.Contains(text, unknownOutcome) {
				return strings.HasPrefix(text, "error:")
			}
		}
	}
	return false
}

// branchNames names calls, for the journal, by their tool and arguments. Ids would
// change when a retry asks the model again, and positions when a call is edited out of
// its message.
func (r toolRound) branchNames(calls []pendingCall) []string {
	names, seen := make([]string, len(calls)), map[[sha256.Size]byte]int{}
	for i, call := range calls {
		sum := sha256.Sum256([]byte(call.Name + value.JSON(call.Args)))
		names[i] = fmt.Sprintf("%s%x-%d", r.name, sum[:8], seen[sum])
		seen[sum]++
	}
	return names
}
