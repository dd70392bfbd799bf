package engine

// An EventKind says what an Event reports.
type EventKind string

// The kinds of event, each with the fields that it sets.
const (
	EventStart      EventKind = "start"      // the request is accepted
	EventNodeStart  EventKind = "node_start" // Node, Task, Index, Items
	EventSkip       EventKind = "skip"       // the same, in place of a start and an end
	EventToken      EventKind = "token"      // Message, Text
	EventMessage    EventKind = "message"    // a message is whole: Message, Text
	EventCall       EventKind = "call"       // a call is really made: Call
	EventReturn     EventKind = "return"     // Call, Response, Err
	EventRetry      EventKind = "retry"      // an attempt failed and another follows: Err
	EventNodeEnd    EventKind = "node_end"   // Node, Task, Index, Items, Err
	EventEdge       EventKind = "edge"       // Index is the edge's in the graph
	EventIntercept  EventKind = "intercept"  // Index is the intercept's in the graph
	EventStep       EventKind = "step"       // made but maybe not yet committed: Checkpoint, State
	EventCheckpoint EventKind = "checkpoint" // committed: Checkpoint
	EventQuestion   EventKind = "question"   // newly asked, and committed: Question
	EventBusy       EventKind = "busy"       // another run holds the thread, so this one waits
	EventNotice     EventKind = "notice"     // something that the user should know: Text
	EventEnd        EventKind = "end"        // Result
)

// An Event is something that happened in a run. Those of a task also set Node,
// Task and Index.
type Event struct {
	Kind   EventKind
	Thread string
	Run    string
	Node   string // parent/child inside a subflow
	Task   string // unique in the step, and prefixed by that of the task above it
	Index  int    // of the for_each item, or NoIndex
	Items  int    // how many the for_each has

	Message    string // an id
	Text       string
	Call       *Call
	Response   *Response
	Checkpoint *Checkpoint
	State      map[string]any
	Question   *Question
	Result     *Result
	Err        error
}

func (inv *invocation) observed() bool { return inv.options.Observe != nil && !inv.replayOnly }

func (inv *invocation) emit(e Event) {
	if !inv.observed() {
		return
	}
	inv.emitMu.Lock()
	defer inv.emitMu.Unlock()
	if !inv.accepted {
		inv.held = append(inv.held, e)
		return
	}
	e.Thread, e.Run = inv.header.ID, inv.run.id
	inv.options.Observe(e)
}

// accept starts the flow of events.
func (inv *invocation) accept() {
	if inv.accepted {
		return
	}
	inv.accepted = true
	inv.emit(Event{Kind: EventStart})
	for _, e := range inv.held {
		inv.emit(e)
	}
	inv.held = nil
}
