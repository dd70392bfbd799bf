package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// A leader plays the old version. Its state always takes the stored changes,
// and it checks that the version could have made them.
type leader struct {
	player
	layout   string    // the hash of the stored state's declaration
	previous time.Time // of the latest checkpoint
	trace    map[traceSlot][]*TracedCall
	mismatch Mismatch
}

type traceSlot struct {
	path, tool string
	index      int
	kind       CallKind
}

func slotInTrace(path string, index int, kind CallKind, name string) traceSlot {
	if kind != ToolCall { // --model may have given a model another name
		name = ""
	}
	return traceSlot{path, name, index, kind}
}

func newLeader(header store.Thread, state *threadState, comparison Comparison) *leader {
	l := &leader{layout: state.layout.hash}
	l.init(header, state, comparison, l)
	return l
}

func (l *leader) open(s *segment) Mismatch {
	stored := s.opening
	if l.previous = stored.CreatedAt; stored.layout != nil {
		l.layout = stored.layout.hash
	}
	var err error
	if s.intercept, err = l.enterSegment(s, s.before); err == nil {
		s.given, err = l.givenIn(stored)
	}
	if err != nil || l.player.open(s.given, s.intercept) != nil {
		return Refused
	}
	if s.migrates() {
		s.values = maps.Clone(l.inv.state.values)
	}
	return l.checkNext(stored)
}

// givenIn returns the changes of an input or an edit, less the defaults and
// migrations that the version makes by itself. The new one has its own.
func (l *leader) givenIn(stored *storedStep) ([]Change, error) {
	w, changes := &l.inv.graph, []Change{}
	for i := range stored.Nodes {
		changes = append(changes, stored.Nodes[i].Changes...)
	}
	given, err := l.fitted(append(changes, stored.Changes...))
	if err != nil {
		return nil, err
	}
	var required []write
	for i := range w.Fields {
		if w.Fields[i].Required {
			required = append(required, write{field: &w.Fields[i], overwrite: true})
		}
	}
	implied, err := w.adjust(w.state, required, stored.Source == FromInput, l.time.now)
	for _, made := range implied.writes {
		at := slices.IndexFunc(given, func(c Change) bool { return c.Field == made.field.Name })
		if at >= 0 && given[at].Op == OpSet && sameValue(given[at].Value, made.value) {
			given = slices.Delete(given, at, at+1)
		}
	}
	return given, err
}

// fitted returns stored changes, which a still older version may have made, as the old one knows them.
func (l *leader) fitted(changes []Change) ([]Change, error) {
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Op == OpRename })
	if l.layout == l.inv.graph.layout.hash {
		return changes, nil
	}
	fitted, _, err := l.inv.graph.fitChanges(changes, l.time.now)
	return fitted, err
}

func (l *leader) checkNext(stored *storedStep) Mismatch {
	if !sameNames(l.inv.state.next, lists.Map(stored.Next, l.inv.graph.presentName)) {
		return OtherRoute
	}
	return Reproduced
}

func (l *leader) step(ctx context.Context, s *segment, stored *storedStep) Mismatch {
	w := &l.inv.graph
	l.time.now, l.previous, l.trace = timeOfStep(stored, l.previous).Local(), stored.CreatedAt, nil
	for i := range stored.trace {
		c := &stored.trace[i]
		slot := slotInTrace(w.presentPath(c.Node), c.Index, c.Kind, c.Name)
		setKey(&l.trace, slot, append(l.trace[slot], c))
	}
	visits := make([]visit, len(stored.Nodes))
	for i := range visits {
		if mismatch := l.prepareVisit(&visits[i], stored, &stored.Nodes[i]); mismatch != Reproduced {
			return mismatch
		}
	}
	if !sameNames(w.state.next, lists.Map(visits, func(v visit) string { return v.Name })) {
		return OtherRoute
	}
	err := l.takeStep(ctx, func(node string) *visit {
		return &visits[slices.IndexFunc(visits, func(v visit) bool { return v.Name == node })]
	})
	switch {
	case err != nil:
		return Refused
	case l.mismatch != Reproduced:
		return l.mismatch
	}
	for i := range visits {
		name := s.after.presentName(visits[i].Name)
		if setKey(&s.visits, name, append(s.visits[name], &visits[i])); s.migrates() {
			visits[i].values = maps.Clone(w.state.values)
		}
	}
	s.steps++
	return l.checkNext(stored)
}

// timeOfStep returns about when a step began. One that asks keeps the time of its first try.
func timeOfStep(stored *storedStep, previous time.Time) time.Time {
	began := stored.CreatedAt
	for i := range stored.Nodes {
		if at := stored.CreatedAt.Add(-stored.Nodes[i].Duration); at.Before(began) {
			began = at
		}
	}
	if stored.input != nil || began.Before(previous) {
		return previous
	}
	return began.Truncate(time.Microsecond)
}

func (l *leader) prepareVisit(v *visit, stored *storedStep, ran *NodeRun) Mismatch {
	w := &l.inv.graph
	index, exists := w.nodeIndex[w.presentName(ran.Name)]
	if !exists {
		return OtherRoute
	}
	*v = visit{NodeRun: *ran, node: &w.Nodes[index], at: l.time.now}
	v.NodeRun = w.withPresentNames(v.NodeRun)
	var err error
	if v.Changes, err = l.fitted(v.Changes); err != nil {
		return Refused
	}
	if v.HandedTo != "" && !slices.Contains(v.node.Handoffs, v.HandedTo) {
		return OtherRoute
	}
	if stored.input == nil {
		return Reproduced
	}
	v.answer = &Answer{Text: *stored.input, At: stored.CreatedAt}
	for _, m := range v.answers() {
		slot := slotInTrace(v.Name, NoIndex, QuestionCall, "")
		setKey(&l.trace, slot, append(l.trace[slot], &TracedCall{Exchange: Exchange{Response: []value.Message{m}}}))
		if intercept, _ := l.interceptOf(m.Content); intercept == NoIndex {
			v.heard = append(v.heard, m.Content)
		}
	}
	return Reproduced
}

// close notes where the segment ends.
func (l *leader) close(s *segment) {
	s.next = lists.Map(l.inv.state.next, s.after.presentName)
	s.said = l.inv.state.addedTo(s.before.Conversation)
}

func (l *leader) pathOf(name string) string { return l.segment.after.presentPath(name) }

// trusts spares a node that this very version has run, unless its calls are needed for comparison.
func (l *leader) trusts(v *visit, fingerprint string) bool {
	v.fingerprint = fingerprint
	return fingerprint != "" && l.inv.run.flowHash == l.inv.graph.Hash && v.Usage == Usage{} && v.node.Cache == 0 && len(v.Caught) == 0
}

func (l *leader) lookUp(c *playedCall) bool {
	o := shift(l.trace, slotInTrace(c.Path, c.index, c.Kind, c.Name))
	// Format 1 traced a failed call as one with no response.
	if o != nil && (o.Response != nil || o.Failure != nil) {
		c.outcome = o
	}
	v := l.work.visit
	setKey(&v.calls, c.slot, append(v.calls[c.slot], c))
	return true
}

func (l *leader) chose(_ *graphRun, key string, r *route) {
	setKey(&l.segment.routes, key, append(l.segment.routes[key], r))
}

func (l *leader) settle(node *work) (NodeRun, bool) {
	w, v := &l.inv.graph, node.visit
	v.work, v.exact = node, node.err == nil && sameOutcome(node.NodeRun, v.NodeRun)
	// A call, even a pure one that a test has mocked, or the time may explain a difference.
	isExplained := node.readClock || slices.ContainsFunc(node.calls, func(c *playedCall) bool { return c.Kind != SubflowCall })
	switch {
	case node.Skipped != v.Skipped:
		l.mismatch = OtherRoute
	case v.exact || isExplained:
	case node.err != nil:
		l.mismatch = Refused
	default:
		l.mismatch = OtherWrites
	}
	for _, c := range v.Changes {
		if base, depends := w.baseOf(c); depends {
			setKey(&v.bases, c.Field, base)
		}
	}
	node.effects.answer = v.answer
	v.shareUsage()
	return v.NodeRun, l.mismatch == Reproduced
}
