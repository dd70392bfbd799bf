package check

import (
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/routing"
	"github.com/graphrun/graphrun/nodes"
)

// A stepHistory tells what may have happened before a step.
type stepHistory struct {
	*exploration
	before    [][]int          // by step: the steps that can come right before it
	nodeSteps map[int][]int    // by node: the steps in which it runs
	edgeSteps map[int][]int    // by edge: the steps after which it is taken
	writers   map[string][]int // by field
	seen      routing.Visited
}

// checkEarlyReads reports reading a field of scope run where no run can have written it.
func (c *Checker) checkEarlyReads() {
	if c.Incomplete || !slices.ContainsFunc(c.Flow.Fields, func(f engine.Field) bool { return f.PerRun }) || c.exploreAll().partial {
		return
	}
	h, work := newHistory(c.exploreAll()), c.newBudget()
	reported := map[string]bool{}
	check := func(part *Part, who string, steps []int, inclusive bool) {
		for _, use := range part.Uses {
			f := c.field(use.Field)
			if use.Access != Read || len(steps) == 0 || reported[use.Field] || f == nil || !h.startsEmpty(f) || editsInPlace(part, use) {
				continue
			}
			if !h.mayBeWritten(f.Name, steps, inclusive, &work) {
				reported[f.Name] = true
				c.findings.Warnf(use.Pos, "read-before-write", "%s reads state.%s, which has `scope: run` and so still holds its default: %s",
					who, f.Name, h.whyUnwritten(f.Name))
			}
		}
	}
	for i := range c.Nodes {
		check(&c.Nodes[i], c.name(i), h.nodeSteps[i], false)
	}
	for i := range c.Edges {
		check(&c.Edges[i], "this edge", h.edgeSteps[i], true)
	}
}

func newHistory(e *exploration) *stepHistory {
	h := &stepHistory{
		exploration: e, before: make([][]int, len(e.steps)),
		nodeSteps: map[int][]int{}, edgeSteps: map[int][]int{}, writers: map[string][]int{},
	}
	for i, s := range e.steps {
		for _, node := range s.nodes {
			h.nodeSteps[node] = append(h.nodeSteps[node], i)
		}
		for _, t := range s.transitions {
			h.before[t.to] = append(h.before[t.to], i)
			for _, edge := range t.taken {
				h.edgeSteps[edge] = append(h.edgeSteps[edge], i)
			}
		}
	}
	for node := range e.Nodes {
		for _, use := range e.Nodes[node].Uses {
			if use.Access != Read {
				h.writers[use.Field] = append(h.writers[use.Field], node)
			}
		}
	}
	return h
}

// startsEmpty reports whether each run begins with nothing useful in the field. A
// field with a default that no node writes is a setting, not a mistake.
func (h *stepHistory) startsEmpty(f *engine.Field) bool {
	isSetting := f.Default != nil && len(h.writers[f.Name]) == 0
	return f.PerRun && !f.Required && !isSetting && f.Name != h.Flow.Conversation
}

// editsInPlace reports whether a read is that of an option which also writes.
func editsInPlace(part *Part, read Use) bool {
	return slices.ContainsFunc(part.Uses, func(use Use) bool { return use.Access != Read && use.Pos == read.Pos })
}

func (h *stepHistory) mayBeWritten(field string, steps []int, inclusive bool, work *budget) bool {
	if !inclusive {
		var earlier []int
		for _, s := range steps {
			earlier = append(earlier, h.before[s]...)
		}
		steps = earlier
	}
	writes := func(node int) bool {
		_, isWriter := slices.BinarySearch(h.writers[field], node)
		return isWriter || node != h.Start && h.Nodes[node].Faulty
	}
	h.seen.Reset(len(h.steps))
	return h.seen.Search(h.before, steps, func(s int) bool {
		return !work.spend(len(h.before[s])+len(h.steps[s].nodes)) || slices.ContainsFunc(h.steps[s].nodes, writes)
	})
}

func (h *stepHistory) whyUnwritten(field string) string {
	if writers := h.writers[field]; len(writers) > 0 {
		return h.name(writers[0]) + " writes it, but never in an earlier step; run that first, or drop `scope: run` to keep the last run's value"
	}
	return "no node writes it; if each run is given it from outside, declare it `required: true` or give it a `default`"
}

// checkUnread reports a summary or retrieval that is paid for and never used.
func (c *Checker) checkUnread() {
	read := map[string]bool{}
	for _, parts := range [][]Part{c.Nodes, c.Edges, c.Intercepts} {
		for i := range parts {
			read[""] = read[""] || parts[i].Faulty
			for _, use := range parts[i].Uses {
				read[use.Field] = read[use.Field] || use.Access == Read && !use.mustBeRead()
			}
		}
	}
	if read[""] || len(c.Dropped) > 0 {
		return
	}
	for i := range c.Nodes {
		for _, use := range c.Nodes[i].Uses {
			if use.Access != Read && use.mustBeRead() && !read[use.Field] {
				c.findings.Warnf(use.Pos, "unread-result",
					"%s writes state.%s, which nothing reads; a model sees it only if `${state.%[2]s}` stands in its `system` or `prompt`", c.name(i), use.Field)
			}
		}
	}
}

func (u *Use) mustBeRead() bool { return u.Option != nil && u.Option.MustBeRead }

// checkUntrimmed reports, once for each conversation, that it is sent whole to a model
// and that nothing ever shortens it.
func (c *Checker) checkUntrimmed() {
	settled := c.shortenedFields()
	for i := range c.Nodes {
		part := &c.Nodes[i]
		if settled[""] || !part.Spec.SendsMessages {
			continue
		}
		for _, use := range part.Uses {
			f := c.field(use.Field)
			isSent := use.Access == Read && (use.Whole || use.Option != nil && !part.has("trim"))
			if !isSent || f == nil || f.Type.Kind != value.Messages || f.Reducer != engine.AddMessages || f.KeepLast > 0 || f.PerRun || settled[f.Name] {
				continue
			}
			settled[f.Name] = true
			fix := "give this node `trim: {max_tokens: 4000}`, give the field `keep_last`, or add a summarize node"
			if use.Whole || !slices.ContainsFunc(part.Spec.Options, func(o nodes.Option) bool { return o.Name == "trim" }) {
				fix = "give the field `keep_last`, or add a trim or summarize node"
			}
			c.findings.Warnf(use.Pos, "untrimmed-messages",
				"%s sends all of state.%s to the model, and nothing ever shortens it, so a long thread will overflow the context; %s", c.name(i), f.Name, fix)
		}
	}
}

// shortenedFields returns the fields that some node shortens. It holds "" if a node
// with errors might shorten any.
func (c *Checker) shortenedFields() map[string]bool {
	shortened := map[string]bool{}
	inOrdinaryRun := make([]bool, len(c.Successors)) // a node that only an intercept reaches, such as /reset, does not count
	c.Mark(inOrdinaryRun, []int{c.Start})
	for i := range c.Nodes {
		part := &c.Nodes[i]
		shortens := part.Spec.ShortensMessages
		shortened[""] = shortened[""] || part.Faulty && (shortens || part.Spec.SendsMessages)
		read := map[string]bool{}
		for _, use := range part.Uses {
			read[use.Field] = read[use.Field] || use.Access == Read
		}
		for _, use := range part.Uses {
			rewrites := use.Option != nil && use.Option.Kind == nodes.Updates && read[use.Field]
			byHand := (use.Access == Overwrite || rewrites) && (inOrdinaryRun[i] || c.Incomplete)
			if use.Access != Read && (shortens || byHand) {
				shortened[use.Field] = true
			}
		}
	}
	return shortened
}

// checkLostSummaries reports a summary that is reset at each run, though the messages
// that it replaced stay removed.
func (c *Checker) checkLostSummaries() {
	for i := range c.Nodes {
		if !c.Nodes[i].Spec.ShortensMessages {
			continue
		}
		uses := c.Nodes[i].Uses
		find := func(isMessages, perRun bool) int {
			return slices.IndexFunc(uses, func(use Use) bool {
				f := c.field(use.Field)
				return use.Access != Read && f != nil && (f.Type.Kind == value.Messages) == isMessages && f.PerRun == perRun
			})
		}
		if summary, messages := find(false, true), find(true, false); summary >= 0 && messages >= 0 && !c.isCopied(uses[summary].Field) {
			c.findings.Warnf(uses[summary].Pos, "lost-write", "%s moves messages of state.%s into state.%s, which has `scope: run`, so the next run loses them; drop that scope",
				c.name(i), uses[messages].Field, uses[summary].Field)
		}
	}
}

// isCopied reports whether a field is read by a node that may keep it elsewhere.
func (c *Checker) isCopied(field string) bool {
	for i := range c.Nodes {
		reads := slices.ContainsFunc(c.Nodes[i].Uses, func(use Use) bool { return use.Field == field && use.Access == Read })
		if reads && !c.Nodes[i].Spec.OnlyShows {
			return true
		}
	}
	return false
}
