package draw

import (
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
)

// A progress is what a run has done with a node; "" if it never reached it.
type progress string

const (
	ran     progress = "ran"
	skipped progress = "skipped"
	caught  progress = "caught" // it failed, and its on_error took over
	waiting progress = "waiting"
	failed  progress = "failed"
	next    progress = "next"
)

// Mark shows the path of a thread's latest run, and where that stands now.
// History is newest first, and need reach no further back than the run's input.
// Nodes that the flow no longer has are ignored.
func (d *Diagram) Mark(history []*engine.Checkpoint, now *engine.Result) {
	d.marked = true
	if i := slices.IndexFunc(history, func(c *engine.Checkpoint) bool { return c.Source == engine.FromInput }); i >= 0 {
		history = history[:i+1]
	}
	arrived, entries := map[*route]int{}, map[string]string{}
	for _, c := range slices.Backward(history) {
		switch c.Source {
		case engine.FromInput:
			d.markStart(chosen(c))
		case engine.FromStep:
			d.markStep(c, entries, arrived)
		}
		entries = c.Entries()
	}
	for _, l := range d.links {
		if l.taken && l.from.shape != shapeNode {
			l.from.progress = ran
		}
		if l.taken && l.to.shape == shapeTerminal {
			l.to.progress = ran
		}
	}
	d.markStop(now)
}

func (d *Diagram) markStart(started []string) {
	choices := slices.Clone(d.intercepts.choices)
	for _, r := range d.named[engine.Start].routes {
		choices = append(choices, r.choices...)
	}
	take(choices, started, true)
}

// chosen returns the nodes that a checkpoint's edges led to, also where another stands in.
func chosen(c *engine.Checkpoint) []string {
	return slices.AppendSeq(slices.Clone(c.Next), maps.Values(c.Entries()))
}

// markStep marks a step's nodes and the links out of them. Entries are those of the checkpoint
// before it, and arrived counts the finished members of each join that has not fired.
func (d *Diagram) markStep(c *engine.Checkpoint, entries map[string]string, arrived map[*route]int) {
	started := chosen(c)
	for _, run := range c.Nodes {
		b := d.named[run.Name]
		if b == nil {
			continue
		}
		b.record(run)
		if len(run.Caught) > 0 && b.onError != nil {
			b.onError.taken = true
			continue
		}
		if handoff := b.handoffs[run.HandedTo]; handoff != nil {
			handoff.taken = true
		}
		if run.Continues || run.HandedTo != "" {
			continue
		}
		if entry := d.named[entries[run.Name]]; entry != nil && len(b.routes) == 0 {
			b = entry
		}
		for _, r := range b.routes {
			if r.arrivals == nil {
				take(r.choices, started, true)
			} else {
				r.arrivals[b].taken = true
				arrived[r]++
			}
		}
	}
	for r, members := range arrived {
		if take(r.choices, started, members >= len(r.arrivals) || len(c.Next) == 0) {
			delete(arrived, r)
		}
	}
}

func (b *box) record(run engine.NodeRun) {
	switch {
	case len(run.Caught) > 0:
		b.progress = caught
	case !run.Skipped:
		b.progress = ran
	case b.progress == "":
		b.progress = skipped
	}
	if !run.Skipped && !run.Continues {
		b.visits++
	}
}

// take marks the choice that best explains why the nodes in started came next,
// and reports whether there is one. A checkpoint names nodes, not edges, so
// choices that explain it equally well are all marked. One that only leads to
// END counts if mayEnd.
func take(choices []choice, started []string, mayEnd bool) bool {
	var best []choice
	most := 1
	if mayEnd {
		most = 0
	}
	for _, c := range choices {
		nodes := slices.DeleteFunc(slices.Clone(c.to), func(name string) bool { return name == engine.End })
		if len(nodes) < most || slices.ContainsFunc(nodes, func(name string) bool { return !slices.Contains(started, name) }) {
			continue
		}
		if len(nodes) > most {
			best, most = nil, len(nodes)
		}
		best = append(best, c)
	}
	for _, c := range best {
		for _, l := range c.links {
			l.taken = true
		}
	}
	return len(best) > 0
}

func (d *Diagram) markStop(now *engine.Result) {
	mark := func(name string, p progress) {
		if b := d.named[name]; b != nil {
			b.progress = p
		}
	}
	for _, name := range now.Next {
		mark(name, next)
	}
	for _, q := range now.Questions {
		mark(outermost(q.Node), waiting)
	}
	if now.Failure != nil {
		mark(now.Failure.Node, failed)
	}
}

// outermost returns the flow's own node in a path such as "review[2]/confirm".
func outermost(path string) string {
	if i := strings.IndexAny(path, "/["); i >= 0 {
		return path[:i]
	}
	return path
}
