package dsl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/connect/promptdiff"
	"github.com/graphrun/graphrun/internal/lang/diag"
)

// The codes of a replay's warnings.
const (
	codeRouteChanged  = "route-changed"
	codePromptChanged = "prompt-changed"
	codeCallNeeded    = "call-needed"
)

// A threadComparison is the engine.Comparison of one thread. It sorts the differences into groups.
type threadComparison struct {
	*replayer
	id    string
	pair  *versionPair // of the run that is being played
	found map[groupKey]*group
	route *group // of the latest change of route
}

// A groupKey tells apart the findings of a replay.
type groupKey struct {
	pos        diag.Pos
	code, what string
}

// A group is one difference, in all the threads that show it.
type group struct {
	threads []string
	assumed int      // those of them in which it follows a changed prompt
	needs   []string // the nodes that need a new call further on the new route
	usage   engine.Usage

	// The example is from the first thread by id.
	example *engine.Difference
	pair    *versionPair
}

func (g *group) mergedWith(all *group) *group {
	if all == nil {
		return g
	}
	if all.threads = append(all.threads, g.threads[0]); g.threads[0] < all.threads[0] {
		last := len(all.threads) - 1
		all.threads[0], all.threads[last], all.example, all.pair = all.threads[last], all.threads[0], g.example, g.pair
	}
	all.assumed += g.assumed
	all.needs = slices.Compact(slices.Sorted(slices.Values(append(all.needs, g.needs...))))
	all.usage.Add(g.usage)
	return all
}

func (t *threadComparison) Versions(vars map[string]any) (before, after *engine.Graph, err error) {
	if t.pair, err = t.pairFor(vars); err != nil {
		return nil, nil, err
	}
	return t.pair.before.graph, t.pair.after.graph, nil
}

func (t *threadComparison) Describe(at engine.Place, scope *engine.Scope, request *engine.Request) engine.CallTraits {
	return t.pair.traitsOf(at, scope, request)
}

func (t *threadComparison) Fingerprint(at engine.Place, scope *engine.Scope) string {
	if whole := t.pair.flows[at.Graph].nodes[at.Node].whole; whole != nil {
		return whole.in(scope)
	}
	return ""
}

func (t *threadComparison) Forget() { t.found = nil }

func (t *threadComparison) Found(d *engine.Difference) engine.Reuse {
	if d.Kind == engine.CallNeeded && d.Rerouted && d.Before == nil { // one cause makes one finding
		t.route.needs = append(t.route.needs, d.Path)
		return engine.ReuseNothing
	}
	key := t.keyOf(d)
	g := t.found[key]
	if g == nil {
		if g = (&group{threads: []string{t.id}, example: d, pair: t.pair}); d.Assumed {
			g.assumed = 1
		}
		if t.found == nil {
			t.found = map[groupKey]*group{}
		}
		t.found[key] = g
	}
	if key.code == codeRouteChanged {
		t.route = g
	}
	if d.Kind != engine.PromptChanged {
		return engine.ReuseNothing
	}
	change := promptdiff.Of(&d.Before.Request, &d.After.Request)
	g.usage.Add(engine.Usage{Calls: max(d.Usage.Calls, 1), InputTokens: change.InputTokens(d.Usage.InputTokens), OutputTokens: d.Usage.OutputTokens})
	return change.Reuse(d.Answer)
}

func (t *threadComparison) keyOf(d *engine.Difference) groupKey {
	f := t.pair.flows[d.Graph]
	key := groupKey{pos: f.top.pos("edges"), code: codeRouteChanged}
	n := f.nodes[d.Node]
	if n != nil {
		key.pos = f.decls[n.index].pos
	}
	switch d.Kind {
	case engine.RouteChanged:
		from := d.Path
		if d.Index != engine.NoIndex {
			key.pos = f.outline.Edges[d.Index].Pos
			from = strings.TrimSuffix(d.Path, d.Node) + nodeList(f.graph.Edges[d.Index].From)
		}
		key.what = fmt.Sprintf("go from %s to %s instead of %s", from, nodeList(d.Is), nodeList(d.Was))
	case engine.InterceptChanged:
		if d.Index != engine.NoIndex {
			key.pos = f.outline.Intercepts[d.Index].Pos
		}
		if key.what = "have a message intercepted, and go to " + nodeList(d.Is); d.Is == nil {
			key.what = "no longer have a message intercepted that went to " + nodeList(d.Was)
		}
	case engine.NodeSkipped:
		key.pos, key.what = f.options(n.index).pos("when"), "skip "+d.Path
	case engine.NodeNotSkipped:
		key.pos, key.what = f.options(n.index).pos("when"), "run "+d.Path+", which was skipped"
	case engine.CallDropped:
		if key.what = "no longer write to memory at "; d.Before.Kind == engine.ToolCall {
			key.what = "no longer call the tool " + d.Before.Name + " at "
		}
		key.what += d.Before.Path
	case engine.NodeFails:
		key.what = fmt.Sprintf("go on after a new failure of %s (%s)", d.Path, causeOf(d.Err))
	case engine.RunFails:
		if key.what = "fail"; d.Path != "" {
			key.what += " at " + d.Path
		}
		key.what += " (" + causeOf(d.Err) + ")"
	case engine.PromptChanged:
		key.code, key.what = codePromptChanged, "send another prompt from "+d.Path
	case engine.CallNeeded:
		key.code, key.what = codeCallNeeded, "need "+neededCall(d)
	case engine.AnswerSkipped:
		key.code, key.what = codeCallNeeded, "need the person again, since "+d.Path+" now takes an answer that it refused"
	case engine.AnswerNeeded:
		key.code, key.what = codeCallNeeded, "need "+d.Path+" to run again, since what it wrote does not tell what it would write now"
		if d.After != nil && d.After.Kind == engine.SubflowCall {
			key.what = "need the subflow of " + d.Path + " to run again, since it or its input has changed; only a run made with --trace keeps its answers"
		}
	}
	return key
}

func nodeList(names []string) string {
	switch names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == engine.End }); len(names) {
	case 0:
		return engine.End
	case 1:
		return names[0]
	default:
		return "[" + strings.Join(names, ", ") + "]"
	}
}

// causeOf says why something failed, without the values that its message may quote.
func causeOf(err error) string {
	if required, ok := errors.AsType[engine.RequiredError](err); ok {
		return required.Error()
	}
	if cause, _, _ := strings.Cut(err.Error(), ": "); strings.HasPrefix(cause, storedValuePrefix) {
		return cause
	}
	if kinded, ok := errors.AsType[interface {
		error
		ErrorKind() string
	}](err); ok {
		return "an error of kind " + kinded.ErrorKind()
	}
	return "its input does not fit"
}

func neededCall(d *engine.Difference) string {
	var call string
	switch after := d.After; after.Kind {
	case engine.ModelCall:
		call = "a new call of a model"
	case engine.ToolCall:
		call = "a new call of the tool " + after.Name
	case engine.QuestionCall:
		call = "a new answer from the person"
	case engine.MemoryWrite:
		call = "a new write to memory"
	default:
		call = "a new read of " + after.Name
	}
	switch call += " at " + d.Path; {
	case d.Before == nil:
		return call
	case d.After.Kind == engine.ModelCall:
		return call + ", since the stored answer is no longer possible"
	case d.After.Approve && !d.Before.Approve:
		return call + ", since it now needs approval"
	case d.Before.Approve && !d.After.Approve:
		return call + ", since it no longer needs approval"
	case d.After.Name == d.Before.Name && d.After.Reaches != d.Before.Reaches:
		return call + ", since its definition has changed"
	default:
		return call + ", since the request has changed"
	}
}
