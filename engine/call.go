package engine

import (
	"context"
	"strconv"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/codec"
)

// A CallKind says what a request reaches, which decides when the engine commits.
type CallKind uint8

// The numbers and names of the kinds are the stored format.
const (
	ModelCall   CallKind = iota + 1 // committed before and after; a retry forgets the reply
	ToolCall                        // committed before and after
	SearchCall                      // a search that uses a model; committed before and after
	ReadCall                        // reads local data; needs no commit of its own
	MemoryWrite                     // committed before; must be harmless to repeat with the same key
)

// String returns the kind's name.
func (k CallKind) String() string {
	names := [...]string{ModelCall: "model", ToolCall: "tool", SearchCall: "search", ReadCall: "read", MemoryWrite: "memory"}
	if int(k) >= len(names) {
		return ""
	}
	return names[k]
}

// costly reports whether a call is worth a commit of its own, a trace and a cache entry.
func (k CallKind) costly() bool { return k == ModelCall || k == ToolCall || k == SearchCall }

// A Request describes a call. The answer to one request may be reused for an equal one.
type Request struct {
	Kind CallKind
	Name string // of the model or tool
	Body any    // a value, as package value defines it

	// Target tells apart things of one name, such as two addresses, for the cache.
	Target string
	// Approve makes the call wait until a person has said yes to its Body.
	Approve bool
	// Approval says how that person is asked. If they edit the call, its Caller gets the new Body.
	Approval Approval `json:"-"`
	// NoCache keeps the answer out of the node's cache.
	NoCache bool
	// KeepFailure journals an error as the call's outcome, so that it too is replayed.
	KeepFailure bool
}

// identity is the hash by which the journal and the cache find a request. It is part
// of the stored format: if it changed, a run that waits would make its calls again.
func (r *Request) identity() string {
	return digest(r.Kind.String(), r.Name, string(codec.Encode(nil, r.Body)))
}

// A Response is the outcome of a call.
type Response struct {
	Value any // a value, as package value defines it
	Model string
	Usage Usage // counted unless the flow's own models were called, which report theirs
}

// A Call is a request that is about to be made.
type Call struct {
	Request
	Node  string // parent/child inside a subflow
	Index int    // of the nearest for_each item, or NoIndex
	Key   string // for idempotency: resume and retry keep it, a fork has a new one
}

// A Caller makes a call.
type Caller func(ctx context.Context, call Call) (Response, error)

// Do returns the answer to a request: from the journal if the step has had it
// before, else from the cache, else by calling caller.
func (t *Task) Do(ctx context.Context, request Request, caller Caller) (any, error) {
	if p := t.graph.inv.player; p != nil {
		return p.do(ctx, t, request, caller)
	}
	identity := request.identity()
	key := t.key(identity)
	if request.Kind == ModelCall && t.settledKey != "" {
		key, t.settledKey = t.settledKey, ""
	}
	e := t.graph.inv.journal.get(key)
	if t.edited = nil; e == nil {
		var err error
		if e, err = t.obtain(ctx, key, identity, request, caller); err != nil {
			t.lastCallFailed = true
			return nil, err
		}
	}
	if t.edited = e.edited; e.edited != nil {
		request.Body = e.edited
	}
	t.addEffects(key, request, e)
	if t.lastCallFailed = e.failure != nil; t.lastCallFailed {
		return nil, e.failure
	}
	return e.response.Value, nil
}

// HasAnswer reports whether [Task.Do] would find the request in the journal.
func (t *Task) HasAnswer(request Request) bool {
	identity := request.identity()
	return t.graph.inv.journal.get(t.journalKey(identity, strconv.Itoa(t.repeats[identity]))) != nil
}

// addEffects counts a call towards the task's effects, whether it was made or replayed.
func (t *Task) addEffects(key string, request Request, e *entry) {
	t.effects.merge(&taskEffects{usage: e.response.Usage, model: e.response.Model, latest: e.at})
	if t.graph.isSubflow() {
		t.effects.fingerprint += replayFingerprint(fingerprint(codec.Encode(nil, e.response.Value)))
	}
	if request.Kind == ModelCall {
		t.effects.dropOnRetry = append(t.effects.dropOnRetry, key)
	}
	if e.cached {
		t.effects.cached++
	}
	t.trace(request, e)
}

// Log adds a line to the node's entry in the history, about what a call did outside the state.
func (t *Task) Log(text string) { t.effects.log = append(t.effects.log, text) }

// obtain gets an answer that the journal lacks, and journals it.
func (t *Task) obtain(ctx context.Context, key, identity string, request Request, caller Caller) (*entry, error) {
	inv := t.graph.inv
	if inv.replayOnly {
		return nil, errNotRun
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	cacheKey := ""
	if t.node.Cache > 0 && request.Kind.costly() && !request.NoCache {
		cacheKey = hexDigest(t.User(), request.Target, identity)
		if e, err := inv.cached(ctx, cacheKey, request.Kind); e != nil || err != nil {
			if e != nil {
				inv.journal.put(key, e)
			}
			return e, err
		}
	}
	if request.Approve || inv.journal.hasDecision(key) {
		if err := t.approve(key, request); err != nil {
			t.traceRefusal(request, err)
			return nil, err
		}
	}
	if t.edited != nil {
		request.Body, cacheKey = t.edited, ""
	}
	e, err := t.call(ctx, key, request, caller)
	// A file goes with its threads, so a cached answer would outlast it.
	if err == nil && e.failure == nil && cacheKey != "" && !t.storedFile {
		t.effects.cacheable = append(t.effects.cacheable, store.Entry{
			Key: cacheKey, Owner: t.User(), Body: codec.Encode(nil, e.response.Value), ExpiresAt: e.at.Add(t.node.Cache),
		})
	}
	return e, err
}

func (t *Task) call(ctx context.Context, key string, request Request, caller Caller) (*entry, error) {
	inv, meter := t.graph.inv, &Meter{run: t.graph}
	if request.Kind == ModelCall {
		// The commit before the call holds this, so a crash does not give the call back.
		if err := t.graph.admit(forCall); err != nil {
			return nil, err
		}
		meter.spare = true
	}
	if t.graph.isSubflow() && (request.Kind == ToolCall || request.Kind == MemoryWrite) {
		inv.journal.put(begunKey(key), &entry{})
	}
	if request.Kind != ReadCall {
		inv.journal.pinClock()
		if err := inv.save(ctx); err != nil {
			return nil, err
		}
	}
	call := Call{Request: request, Node: t.name(), Index: t.nearestIndex(), Key: inv.uniqueID(key)}
	if t.edited != nil { // a receiver would take it for a repeat of the call as it was
		call.Key = inv.uniqueID(digest(key, request.identity()))
	}
	if inv.options.Around != nil {
		caller = inv.options.Around(caller)
	}
	t.effects.fresh = true
	t.emit(Event{Kind: EventCall, Call: &call})
	response, err := caller(context.WithValue(ctx, meterKey{}, meter), call)
	response.Usage = meter.total(response.Usage)
	if err != nil && meter.spare && (meter.turnedAway || ctx.Err() != nil || inv.budgetError() != nil) {
		t.graph.refund()
	}
	t.emit(Event{Kind: EventReturn, Call: &call, Response: &response, Err: err})

	e := &entry{kind: request.Kind, at: inv.now(), response: response, edited: t.edited}
	if err != nil {
		if !request.KeepFailure || ctx.Err() != nil || inv.budgetError() != nil {
			t.effects.usage.Add(response.Usage)
			t.trace(request, &entry{response: Response{Usage: response.Usage}, failure: failureOf("", NoIndex, err), edited: t.edited})
			return nil, err
		}
		e.failure = failureOf("", NoIndex, err)
	}
	codec.Encode(nil, response.Value) // panics now if it is not a value, which fails this task and not a later commit
	inv.journal.put(key, e)
	if request.Kind.costly() {
		return e, inv.save(ctx)
	}
	return e, nil
}

func (t *Task) nearestIndex() int {
	if t.index == NoIndex {
		return t.graph.parentIndex
	}
	return t.index
}

// cached returns nil if the cache has no live answer.
func (inv *invocation) cached(ctx context.Context, key string, kind CallKind) (*entry, error) {
	hit, err := inv.store.Cached(ctx, key)
	now := inv.now()
	if err != nil || !hit.ExpiresAt.After(now) {
		return nil, ignoreNotFound(err)
	}
	answer, err := codec.Decode(string(hit.Body))
	if err != nil {
		return nil, damaged(inv.header.ID, "a cached answer", err)
	}
	return &entry{kind: kind, at: now, response: Response{Value: answer}, cached: true}, nil
}
