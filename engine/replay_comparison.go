package engine

import "github.com/graphrun/graphrun/engine/value"

// A Comparison is what [Threads.Replay] needs to know of two versions of a flow, and is told what differs.
type Comparison interface {
	// Versions returns the graphs for a run that overrides these vars.
	Versions(vars map[string]any) (before, after *Graph, err error)
	// Describe says what a request does not show of a call.
	Describe(at Place, scope *Scope, request *Request) CallTraits
	// Fingerprint covers all that decides what one of the thread's own nodes writes, or else is "".
	Fingerprint(at Place, scope *Scope) string
	// Found gets each difference. Its result counts only for [PromptChanged].
	Found(d *Difference) Reuse
	// Forget drops all that was found so far, since the old version has not reproduced the thread.
	Forget()
}

// A Place is a node of a graph, which may be a subflow.
type Place struct {
	Graph *Graph
	Node  string
	Path  string // the node as parent/child
}

// CallTraits are compared between versions, along with a call's request.
type CallTraits struct {
	Pure     bool   // the call only computes, so a replay makes it
	Reaches  string // what answers it, such as a tool's definition
	Handling string // all that decides what the node makes of the answer
}

// Two more kinds of call are known only to traces and replays.
const (
	QuestionCall CallKind = iota + 16 // a question to a person
	SubflowCall                       // the start of a subflow
)

// A ReplayedCall is a call that a version would make.
type ReplayedCall struct {
	Place
	Request
	CallTraits
}

// Reuse says how much of a stored answer still serves a prompt that has changed.
type Reuse uint8

// The degrees of reuse.
const (
	ReuseAnswer  Reuse = iota
	ReuseWrites        // the answer has another form, but what the node made of it holds
	ReuseNothing       // the model could not have given it
)

// A DifferenceKind says what the new version does otherwise.
type DifferenceKind uint8

// The kinds of difference, each with the fields that it sets besides Place.
const (
	RouteChanged     DifferenceKind = iota // Was, Is, and as Index the edge if one is the cause
	InterceptChanged                       // Was, Is and the intercept's Index; a side without one is nil
	NodeSkipped
	NodeNotSkipped
	CallDropped   // Before, a call with an effect that is no longer made
	NodeFails     // Err, which its on_error catches
	RunFails      // Err
	PromptChanged // Before, After, Answer and Usage

	// At these the replay stops.

	CallNeeded    // After, and Before if a call had its place
	AnswerNeeded  // what the node wrote does not tell what it would write now; After if one call is the cause, and Before
	AnswerSkipped // a question takes an answer that it used to refuse
)

// A Difference is one thing that the new version would do otherwise.
type Difference struct {
	Kind DifferenceKind
	Place
	Index         int      // or NoIndex
	Was, Is       []string // the next nodes
	Before, After *ReplayedCall
	Answer        []value.Message // what the model said, as far as it is stored
	Usage         Usage           // of that answer
	Err           error

	Rerouted bool // the turn has already taken another route
	Assumed  bool // it follows a changed prompt, whose stored answer was kept
}

// A Mismatch says how the old version fails to reproduce a thread.
type Mismatch uint8

// The kinds of mismatch.
const (
	Reproduced  Mismatch = iota
	OtherRoute           // it runs other nodes
	OtherWrites          // a node that makes no call writes something else
	Refused              // it fails, or the stored values do not fit it
)

// Replayed is the outcome of [Threads.Replay].
type Replayed struct {
	Mismatch Mismatch
	Turns    int  // the inputs and answers that the new version got through, or stopped in
	Stopped  bool // for want of a call or an answer
	Partial  bool // the first turns were pruned, or made by a version that the old one does not reproduce
	Own      bool // some run was made by exactly the old version
}
