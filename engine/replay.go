package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// A replay plays a stored thread with two versions of its flow. Each has a player, which
// takes steps as a run does, but makes no call and stores nothing. The old version goes
// first through each segment of the history: it must do what the history says, and notes
// its calls and routes. The new version follows, and is compared with those notes.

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

// Replay plays the line of history that leads to a thread's head with two versions of its
// flow. It calls nothing outside, writes nothing and takes no lock.
func (t Threads) Replay(ctx context.Context, id string, comparison Comparison) (Replayed, error) {
	line, err := t.readLine(ctx, id)
	if err != nil {
		return Replayed{}, err
	}
	r := &threadReplay{threads: t, line: line, comparison: comparison}
	r.begin(newThreadState(), newThreadState())
	for step, err := range line.steps(ctx) {
		if err == nil {
			err = r.play(ctx, step)
		}
		if err != nil {
			return Replayed{}, err
		}
		if r.Mismatch != Reproduced && r.Own { // no later run would be taken for a fresh start
			break
		}
	}
	if r.Mismatch == Reproduced {
		r.follow(ctx)
	}
	return r.Replayed, context.Cause(ctx)
}

// A threadReplay takes the two players through one thread.
type threadReplay struct {
	Replayed
	threads    Threads
	line       *line
	comparison Comparison
	old        *leader
	next       *follower
	segment    *segment // that the old version is in
}

func (r *threadReplay) begin(old, next *threadState) {
	r.old, r.next, r.segment = newLeader(r.line.header, old, r.comparison), newFollower(r.line.header, next, r.comparison), nil
}

// beginAt starts both players from a stored state.
func (r *threadReplay) beginAt(ctx context.Context, checkpoint string) error {
	r.Replayed = Replayed{Partial: true}
	return viewThread(ctx, r.threads.store, r.line.header.ID, func(v view) error {
		old, oldErr := v.stateAt(checkpoint)
		next, nextErr := v.stateAt(checkpoint)
		if err := errors.Join(oldErr, nextErr); err != nil {
			return err
		}
		r.begin(old, next)
		return nil
	})
}

func (r *threadReplay) play(ctx context.Context, step *storedStep) error {
	if step.Parent == "" && !step.IsFirst() { // what led to it was pruned
		if err := r.beginAt(ctx, step.ID); err != nil {
			return err
		}
		step.Checkpoint = &Checkpoint{Source: FromUpdate, run: step.Checkpoint.run, CreatedAt: step.CreatedAt, Next: step.Next}
	}
	if step.isOrdinary() {
		if r.Mismatch == Reproduced {
			r.fail(r.old.step(ctx, r.segment, step))
		}
		return nil
	}
	if r.Mismatch == Reproduced {
		r.follow(ctx)
	}
	before, after, err := r.comparison.Versions(step.run.vars)
	if err != nil { // the run's vars do not fit
		r.fail(Refused)
		return nil //nolint:nilerr // It is this thread's fault alone.
	}
	isOwn := step.run.flowHash == before.Hash
	if r.Mismatch != Reproduced {
		if !isOwn || step.Source != FromInput {
			return nil
		}
		if err := r.beginAt(ctx, step.Parent); err != nil {
			return err
		}
	}
	r.Own = r.Own || isOwn
	if r.segment, err = newSegment(step, before, after); err == nil {
		r.fail(r.old.open(r.segment))
	}
	return err
}

func (r *threadReplay) fail(mismatch Mismatch) {
	if r.Mismatch = mismatch; mismatch != Reproduced {
		r.Turns, r.Stopped = 0, false
		r.comparison.Forget()
	}
}

// follow takes the new version through the segment that the old one has finished.
func (r *threadReplay) follow(ctx context.Context) {
	if r.segment != nil && !r.next.ended {
		r.old.close(r.segment)
		r.next.play(ctx, r.segment)
		r.Turns, r.Stopped = r.next.turns, r.next.stopped
	}
}

// A segment is an input or an edit, and the steps up to the next. It holds what the
// old version did in them, under the names that nodes have in the new one.
type segment struct {
	opening       *storedStep
	before, after *program

	given     []Change       // by whoever opened it, without what the flow's defaults imply
	values    map[string]any // the state with those, if the versions declare it differently
	intercept int
	visits    map[string][]*visit
	routes    map[string][]*route // see player.planned
	steps     int
	next      []string        // where it ended
	said      []value.Message // in the run so far
}

func newSegment(opening *storedStep, before, after *Graph) (*segment, error) {
	old, oldErr := before.link()
	next, nextErr := after.link()
	return &segment{opening: opening, before: old, after: next, intercept: NoIndex}, errors.Join(oldErr, nextErr)
}

func (s *segment) migrates() bool { return s.before.layout.hash != s.after.layout.hash }

func sameNames(a, b []string) bool {
	return slices.Equal(a, b) || len(a) == len(b) && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// shift removes and returns the first element under key, or nil.
func shift[K comparable, T any](queues map[K][]*T, key K) *T {
	queue := queues[key]
	if len(queue) == 0 {
		return nil
	}
	queues[key] = queue[1:]
	return queue[0]
}
