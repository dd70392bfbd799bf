package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/routing"
)

// A follower plays the new version, and reports where it parts from the leader.
type follower struct {
	player
	turns    int
	ended    bool // the rest of the thread says nothing of the new version
	stopped  bool // because a call or an answer is missing
	rerouted bool // in this segment
	assumed  bool // see Difference
}

func newFollower(header store.Thread, state *threadState, comparison Comparison) *follower {
	f := &follower{}
	f.init(header, state, comparison, f)
	return f
}

func (f *follower) report(d Difference) Reuse {
	d.Rerouted, d.Assumed = f.rerouted, f.assumed
	switch d.Kind {
	case RouteChanged, NodeSkipped, NodeNotSkipped, CallDropped, NodeFails:
		f.rerouted = true
	case PromptChanged:
		f.assumed = true
	case InterceptChanged, RunFails:
		f.ended = true
	default:
		f.ended, f.stopped = true, true
	}
	return f.comparison.Found(&d)
}

func (f *follower) placeOf(node string) Place { return Place{f.inv.graph.Graph, node, node} }

func (f *follower) fail(err error) {
	node := ""
	if failure, ok := errors.AsType[*Failure](err); ok {
		node = failure.Node
	}
	f.report(Difference{Kind: RunFails, Place: f.placeOf(node), Err: err})
}

func (f *follower) play(ctx context.Context, s *segment) {
	w := &f.inv.graph
	f.rerouted = false
	if err := f.open(s); err != nil {
		f.fail(err)
	}
	limit := cmp.Or(w.MaxSteps, defaultMaxSteps)
	if limit >= cmp.Or(s.before.MaxSteps, defaultMaxSteps) { // the run may have been given more, or been resumed
		limit = max(limit, s.steps)
	}
	for steps := 0; !f.ended && len(w.state.next) > 0 && !f.hasCaughtUp() && ctx.Err() == nil; {
		err := w.countStep(&steps, limit)
		if f.beginStep() {
			steps = 1
		}
		if err == nil && !f.ended {
			err = f.takeStep(ctx, func(node string) *visit { return shift(s.visits, node) })
		}
		if err != nil {
			f.fail(err)
		}
	}
	// What the person wrote next holds only if they would have read the same.
	if f.rerouted && (!sameNames(w.state.next, s.next) || !sameValue(s.said, w.state.addedTo(w.Conversation))) {
		f.ended = true
	}
}

func (f *follower) open(s *segment) error {
	if s.opening.Source == FromInput {
		f.turns++
	}
	intercept, err := f.enterSegment(s, s.after)
	if err != nil {
		return err
	}
	was, is := s.before.interceptTargets(s.intercept), s.after.interceptTargets(intercept)
	if (was == nil) != (is == nil) || !sameNames(lists.Map(was, s.after.presentName), is) {
		if is == nil {
			intercept = slices.IndexFunc(s.after.Intercepts, func(i Intercept) bool { return sameNames(lists.Map(was, s.after.presentName), i.To) })
		}
		f.report(Difference{Kind: InterceptChanged, Place: f.placeOf(""), Index: intercept, Was: was, Is: is})
		return nil
	}
	given, _, err := s.carryOver(s.given, s.values, f.time.now)
	if err != nil {
		return err
	}
	return f.player.open(given, intercept)
}

// hasCaughtUp reports whether the run stands where the history leaves it, as at a question or a failure.
func (f *follower) hasCaughtUp() bool {
	s := f.segment
	return sameNames(f.inv.state.next, s.next) && !slices.ContainsFunc(s.next, func(node string) bool { return len(s.visits[node]) > 0 })
}

// beginStep sets the clock, and reports whether the step had an answer. An intercept may now catch that.
func (f *follower) beginStep() (isAnswered bool) {
	for _, node := range f.inv.state.next {
		if visits := f.segment.visits[node]; len(visits) > 0 {
			f.time.now, isAnswered = visits[0].at, isAnswered || visits[0].answer != nil
			for _, text := range visits[0].heard {
				if intercept, err := f.interceptOf(text); err != nil {
					f.fail(err)
				} else if intercept != NoIndex {
					f.report(Difference{Kind: InterceptChanged, Place: f.placeOf(""), Index: intercept, Is: f.inv.graph.interceptTargets(intercept)})
				}
			}
		}
	}
	if isAnswered {
		f.turns++
	}
	return isAnswered
}

func (*follower) pathOf(name string) string { return name }

func (*follower) trusts(v *visit, fingerprint string) bool {
	return fingerprint != "" && fingerprint == v.fingerprint
}

func (f *follower) chose(w *graphRun, key string, r *route) {
	old := shift(f.segment.routes, key)
	if old == nil {
		return
	}
	was := lists.Map(old.next, w.presentName)
	if sameNames(was, r.next) {
		return
	}
	d := Difference{Kind: RouteChanged, Place: Place{w.Graph, r.from, w.namePrefix + r.from}, Index: NoIndex, Was: was, Is: r.next}
	for _, c := range r.choices {
		if r.blame(c, old, &d) {
			break
		}
	}
	// Once the turn has gone another way, joins may fire in other steps for that reason alone.
	if d.Index != NoIndex || !f.rerouted {
		f.report(d)
	}
}

// blame reports whether a choice leads elsewhere than the old version's, and if so names in d the
// edge that is the cause: one that the old version takes and the new passes over, or else the one that is taken.
func (r *route) blame(c choice, old *route, d *Difference) bool {
	at := slices.IndexFunc(old.choices, func(o choice) bool { return sameNames(lists.Map(o.route.From, r.graph.presentName), c.route.From) })
	if at < 0 {
		return false
	}
	before := old.choices[at]
	was, is := lists.Map(old.graph.targetsOf(before.edge), r.graph.presentName), r.graph.targetsOf(c.edge)
	if sameNames(was, is) {
		return false
	}
	passedBefore := map[string]bool{}
	for _, edge := range before.route.Edges {
		if edge == before.edge {
			break
		}
		passedBefore[old.graph.Edges[edge].Label] = true
	}
	for _, edge := range c.route.Edges {
		if d.Index = edge; edge == c.edge || sameNames(r.graph.targetsOf(edge), was) && !passedBefore[r.graph.Edges[edge].Label] {
			break
		}
	}
	d.Was, d.Is = was, is
	return true
}

func (p *program) targetsOf(edge int) []string {
	if edge == routing.None {
		return nil
	}
	return p.names(p.routes.Targets[edge])
}
