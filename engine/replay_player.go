package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/lists"
)

// A player runs one version of a flow on a state of its own. It has no store, and its
// tasks run one at a time. Tasks turn to it for all that would leave the process.
type player struct {
	inv        invocation
	time       replayClock
	comparison Comparison
	role       role
	segment    *segment
	work       *work // of the node that is running
}

// A role is what the leader and the follower do differently.
type role interface {
	// pathOf returns the name that a node has in the new version, as parent/child.
	pathOf(name string) string
	// trusts reports whether the stored outcome of a node with this fingerprint holds without running it.
	trusts(v *visit, fingerprint string) bool
	// lookUp gives c its stored outcome, if there is one. It is false if the task cannot go on.
	lookUp(c *playedCall) bool
	// chose is told what follows a step of the thread or of a subflow.
	chose(w *graphRun, key string, r *route)
	// settle returns the changes that count for a node that has run.
	settle(node *work) (NodeRun, bool)
}

// work is what one of the thread's nodes did when a player ran it.
type work struct {
	nodeResult
	visit      *visit // of the history; nil if the node did not run there
	calls      []*playedCall
	unanswered int // calls whose outcome is not stored
	answered   int // calls whose outcome is
	readClock  bool
	stopped    bool
	isTrusted  bool // it was not run, and NodeRun is as stored
}

// A route is the nodes that followed those of a step.
type route struct {
	graph   *program
	from    string // the step's first node
	next    []string
	choices []choice
}

type replayClock struct{ now time.Time }

func (c *replayClock) Now() time.Time { return c.now }

func (*replayClock) Sleep(ctx context.Context, _ time.Duration) error { return context.Cause(ctx) }

func (p *player) init(header store.Thread, state *threadState, comparison Comparison, role role) {
	p.comparison, p.role, p.work = comparison, role, &work{}
	inv := &p.inv
	inv.header, inv.state, inv.run, inv.journal = header, state, &run{}, &journal{}
	inv.player, inv.clock, inv.options.Serial = p, &p.time, true
	inv.graph.inv, inv.graph.state, inv.graph.parentIndex = inv, state, NoIndex
}

// enterSegment readies the player for the segment's run, and returns the intercept that its input matches.
func (p *player) enterSegment(s *segment, version *program) (intercept int, err error) {
	inv, stored := &p.inv, s.opening
	p.segment, p.work, p.time.now, inv.graph.program = s, &work{}, stored.CreatedAt.Local(), version
	if inv.run.id != stored.run.id {
		*inv.run = *stored.run
		inv.run.spending = spending{}
	}
	inv.graph.setUsage(inv.run.usage)
	if inv.graph.vars, err = version.bindVars(stored.run.vars); err != nil || stored.Source != FromInput || stored.input == nil {
		return NoIndex, err
	}
	return p.interceptOf(*stored.input)
}

func (p *player) interceptOf(text string) (int, error) {
	return p.inv.intercept(&incoming{text: text, hasText: true, vars: p.inv.run.vars}, p.inv.state)
}

// open applies the segment's input or edit, which consists of the given changes.
func (p *player) open(given []Change, intercept int) error {
	w, stored, now := &p.inv.graph, p.segment.opening, p.time.now
	c := &Checkpoint{Source: FromUpdate, Step: w.state.step, run: stored.Checkpoint.run, input: stored.input}
	if stored.Source == FromInput {
		c.Source, c.Step = FromInput, 0
	}
	writes, rest := w.asWrites(given)
	if err := w.prepare(c, writes, hexDigest(p.inv.header.ID, p.inv.run.id), now); err != nil {
		return err
	}
	if err := w.state.apply(rest); err != nil {
		return err
	}
	if intercept != NoIndex || c.Source == FromUpdate && stored.holders != nil {
		c.holders = map[string]string{}
	}
	if c.Source == FromInput {
		if err := w.planStart(c, w.interceptTargets(intercept), now); err != nil {
			return err
		}
	} else if len(stored.Next) > 0 { // else the run has ended, or is being cancelled
		c.Next, c.joins, c.chains = w.state.next, w.state.joins, w.state.chains
	}
	w.state.endCheckpoint(c)
	return w.checkPending(w.state)
}

// takeStep is graphRun.step with a say for the role in what each node has changed. visitOf
// returns a node's counterpart in the history. If the role cannot settle a node, the step does not end.
func (p *player) takeStep(ctx context.Context, visitOf func(node string) *visit) error {
	w, now := &p.inv.graph, p.time.now
	defer p.inv.journal.end()
	indexes, _ := w.resolve(w.state.next)
	slices.Sort(indexes)
	scope, nodes := w.scope(w.state.step+1, now), make([]work, len(indexes))
	w.digest = stateDigest{}
	for i, index := range indexes {
		p.work, nodes[i].index, nodes[i].visit = &nodes[i], index, visitOf(w.nodeNames[index])
		node, name := &nodes[i], w.nodeNames[index]
		if node.visit != nil && p.role.trusts(node.visit, p.comparison.Fingerprint(Place{w.Graph, name, name}, &scope)) {
			node.NodeRun, node.isTrusted = w.withPresentNames(node.visit.NodeRun), true
			continue
		}
		w.failing.Store(false)
		w.runNode(ctx, scope, &node.nodeResult)
	}
	p.work = &work{}
	results := lists.Map(nodes, func(node work) nodeResult { return node.nodeResult })
	if err := findConflict(results); err != nil {
		return err
	}
	w.before.reset(w.state)
	c, effects, ok := &Checkpoint{Source: FromStep, Step: w.state.step + 1}, taskEffects{}, true
	for i := range nodes {
		p.tryWrites(&nodes[i])
		settled, isSettled := p.role.settle(&nodes[i])
		if ok = ok && isSettled; !ok {
			continue // the other nodes may have differences of their own
		}
		for _, change := range settled.Changes {
			w.before.save(change.Field)
		}
		if err := w.state.apply(settled.Changes); err != nil {
			return failureOf(settled.Name, NoIndex, failuref(kindType, "%v", err))
		}
		p.inv.run.usage.Add(settled.Usage)
		effects.merge(&taskEffects{answer: nodes[i].effects.answer})
		results[i].NodeRun, c.Nodes = settled, append(c.Nodes, settled)
	}
	if !ok {
		return nil
	}
	if err := w.conclude(c, effects.answer); err != nil {
		return err
	}
	w.setUsage(p.inv.run.usage)
	if err := w.plan(c, results, now); err != nil {
		return err
	}
	w.state.endCheckpoint(c)
	return nil
}

// tryWrites sets the changes that a node's own writes would make, and leaves the state as it is.
func (p *player) tryWrites(node *work) {
	if node.err != nil || node.isTrusted {
		return
	}
	w := &p.inv.graph
	mark := len(w.before.fields)
	var err error
	if node.Changes, err = w.reduce(node.writes, p.time.now); err != nil {
		node.err = failureOf(node.Name, NoIndex, failuref(kindType, "%v", err))
	}
	for _, saved := range slices.Backward(w.before.fields[mark:]) {
		w.state.values[saved.name], w.state.added[saved.name] = saved.value, saved.added
		freeSpare(saved.value)
		freeSpare(saved.added)
	}
	w.before.fields = w.before.fields[:mark]
}

// planned follows graphRun.plan. Steps of the two versions correspond if the same nodes ran in them.
func (p *player) planned(w *graphRun, finished []nodeResult, next []string) {
	names := lists.Map(finished, func(node nodeResult) string { return p.role.pathOf(w.namePrefix + w.nodeNames[node.index]) })
	slices.Sort(names)
	r := &route{graph: w.program, from: w.nodeNames[finished[0].index], next: next, choices: w.planner.choices}
	p.role.chose(w, strings.Join(names, "\x00")+"\x00"+w.parentItems, r)
}
