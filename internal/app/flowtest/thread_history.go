package flowtest

import (
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// A storedRun is one run of the history, which a play uses up.
type storedRun struct {
	edits  []*engine.TranscriptEntry // the updates since the run before it, and last its input
	steps  []*storedStep
	visits map[string][]*visit // by node, so that a flow may have gained or lost nodes since

	intercepted bool // the run after it began at an intercept
}

// A storedStep is a step with what happened before it ended.
type storedStep struct {
	nodes []string
	at    time.Time
	input *string // the latest answer in it
	tries []failedTry
	edits []*engine.TranscriptEntry

	open   bool // it never ended
	isHead bool // the thread stands before it
	failed bool // in some try
	asked  bool // in this play
}

// A failedTry is a try of a step that failed the run.
type failedTry struct {
	callLog
	at time.Time
}

// A visit is what one node did in one step.
type visit struct {
	engine.NodeRun // with the present names of its fields
	callLog
	step     *storedStep
	replies  []value.Message // the assistant's, among the messages that it wrote
	results  []*toolResult
	answers  []engine.OpenAnswer
	guessed  bool            // some answer was not in the history as such
	answered int             // model calls, in this play
	inferred map[string]bool // the fields from which answers were worked out
	taken    map[string]bool // those fields, by item
	written  map[string]any  // their values, as JSON
	silent   map[int]bool    // the items that were skipped, or failed
}

// A callLog has the traced calls of a step, and its failures by the node that made the call.
type callLog struct {
	traced   []*tracedCall
	failures []engine.Failure
}

type tracedCall struct {
	engine.TracedCall
	request        string // as JSON, without secrets
	used, approved bool
}

// A toolResult is a call that a model asked for, and the message that answered it.
type toolResult struct {
	value.ToolCall
	message        value.Message
	edited         bool
	used, approved bool
}

// runs returns the history's runs, and the updates after the last. After pruning, it begins
// with the first run that is whole.
func (s *threadSource) runs() (runs []*storedRun, edits []*engine.TranscriptEntry) {
	var run *storedRun
	var next *storedStep // nil between runs
	calls := map[string]value.ToolCall{}
	for i := range s.Entries {
		e := &s.Entries[i]
		switch {
		case e.Source == engine.FromInput:
			if run != nil {
				run.intercepted = slices.ContainsFunc(s.graph.Intercepts, func(i engine.Intercept) bool { return len(e.Next) > 0 && slices.Contains(i.To, e.Next[0]) })
			}
			run = &storedRun{edits: append(edits, e), visits: map[string][]*visit{}}
			runs, edits, next = append(runs, run), nil, nil
		case run == nil:
			continue
		case e.Source == engine.FromStep && next != nil:
			s.endStep(run, next, e, calls)
			next = nil
		case len(e.Changes) == 0:
		case next == nil:
			edits = append(edits, e)
		case !e.Migrates:
			next.edits = append(next.edits, e)
		}
		if len(e.Next) == 0 {
			next = nil
			continue
		}
		if next == nil {
			next = s.beginStep(run, e)
		}
		for _, f := range e.Failed {
			next.failed = true
			next.tries = append(next.tries, failedTry{s.callLogOf(f.Trace, f.Nodes...), f.CreatedAt})
		}
	}
	if next != nil {
		s.addOpenStep(run, next)
	}
	return runs, edits
}

func (s *threadSource) beginStep(run *storedRun, after *engine.TranscriptEntry) *storedStep {
	step := &storedStep{nodes: lists.Map(after.Next, s.presentNode), at: after.CreatedAt, open: true}
	for _, name := range step.nodes {
		run.visits[name] = append(run.visits[name], &visit{
			step: step, inferred: map[string]bool{}, taken: map[string]bool{}, written: map[string]any{}, silent: map[int]bool{},
		})
	}
	run.steps = append(run.steps, step)
	return step
}

func (s *threadSource) endStep(run *storedRun, step *storedStep, e *engine.TranscriptEntry, calls map[string]value.ToolCall) {
	step.open, step.at, step.input = false, e.CreatedAt, e.Input
	for _, node := range e.Nodes {
		name := s.presentNode(node.Name)
		if !slices.Contains(step.nodes, name) {
			continue
		}
		v := run.visits[name][len(run.visits[name])-1]
		v.NodeRun, v.callLog = node, s.callLogOf(e.Trace, node)
		v.Changes = s.presentChanges(node.Changes)
		written, noted := member(e.Notes[node.Name], "messages").([]value.Message)
		for _, c := range v.Changes {
			if messages, ok := c.Value.([]value.Message); ok && !noted {
				written = append(written, messages...)
			}
		}
		v.addAnswers(written)
		v.addRounds(written, calls)
	}
}

// addAnswers takes the user's answers from the trace, or else from the messages that the node wrote.
func (v *visit) addAnswers(written []value.Message) {
	add := func(node, question string, m value.Message) {
		v.answers = append(v.answers, engine.OpenAnswer{Node: node, Answer: engine.Answer{Question: question, Text: m.Content, Files: m.Files, At: m.CreatedAt}})
	}
	for _, call := range v.traced {
		if said, _ := call.Response.([]value.Message); call.Kind == engine.QuestionCall && len(said) > 0 {
			add(call.Node, "", said[0])
		}
	}
	if v.answers != nil {
		return
	}
	for i, m := range written {
		if m.Role == value.RoleUser && i > 0 && written[i-1].Role == value.RoleAssistant {
			add("", written[i-1].Content, m)
		}
	}
}

// addOpenStep adds what is known of the step at which the thread stands.
func (s *threadSource) addOpenStep(run *storedRun, step *storedStep) {
	step.isHead, step.failed = true, step.failed || s.End.Failure != nil
	if failure := s.End.Failure; failure != nil && step.tries == nil { // format 1 kept no failed steps
		step.tries = []failedTry{{s.callLogOf(nil, engine.NodeRun{Name: failure.Node, Caught: []engine.Failure{*failure}}), step.at}}
	}
	for _, a := range s.OpenAnswers {
		a.Node = s.presentNode(a.Node)
		if visits := run.visits[topNode(a.Node)]; visits != nil {
			visits[len(visits)-1].answers = append(visits[len(visits)-1].answers, a)
		}
	}
}

// addRounds keeps the assistant's messages, and pairs tool messages with the calls so far, by
// their ids. A call that comes again with other arguments was edited.
func (v *visit) addRounds(messages []value.Message, calls map[string]value.ToolCall) {
	edited := map[string]bool{}
	for _, m := range messages {
		if m.Role == value.RoleAssistant {
			v.replies = append(v.replies, m)
		}
		for _, call := range m.ToolCalls {
			earlier, known := calls[call.ID]
			calls[call.ID], edited[call.ID] = call, known && value.JSON(earlier.Args) != value.JSON(call.Args)
		}
		if call, known := calls[m.ToolCallID]; known && m.Role == value.RoleTool {
			v.results = append(v.results, &toolResult{ToolCall: call, message: m, edited: edited[call.ID]})
			delete(calls, call.ID) // some providers use an id again
		}
	}
}

func (s *threadSource) callLogOf(trace []engine.TracedCall, nodes ...engine.NodeRun) (log callLog) {
	for _, node := range nodes {
		for _, e := range trace {
			if topNode(e.Node) == node.Name {
				e.Node = s.presentNode(e.Node)
				log.traced = append(log.traced, &tracedCall{TracedCall: e, request: value.JSON(s.clean(e.Request))})
			}
		}
		for _, f := range slices.Concat(node.CaughtInside, node.Caught) {
			f = f.Innermost()
			f.Node = s.presentNode(f.Node)
			log.failures = append(log.failures, f)
		}
	}
	return log
}
