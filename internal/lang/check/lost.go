package check

import (
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

// checkLostWrites reports replacing a field in the same step in which an earlier node
// adds to it. Writes apply in the file's order, so the addition is lost.
func (c *Checker) checkLostWrites() {
	work, reported := c.newBudget(), map[*Use]bool{}
	for together := range c.parallelSteps(&work) {
		for _, node := range together {
			for _, r := range c.replacements(node) {
				if c.field(r.Field).Reducer == engine.Replace || c.Nodes[node].Faulty || reported[r.Use] || !work.spend(len(together)) {
					continue
				}
				i := slices.IndexFunc(together, func(other int) bool {
					return other < node && c.addsTo(other, r.Field) && c.mayBothRun(node, other, &work)
				})
				if i >= 0 {
					reported[r.Use] = true
					c.findings.Warnf(r.Pos, "lost-write", "%s replaces state.%s in the step in which %s (line %d) writes it, so that write is lost; run one after the other",
						c.name(node), r.Field, c.name(together[i]), c.Nodes[together[i]].Pos.Line)
				}
			}
		}
	}
}

// addsTo reports whether a node writes a field through its reducer. A node that uses
// memory takes the conversation only to read it, so that does not count.
func (c *Checker) addsTo(node int, field string) bool {
	part := &c.Nodes[node]
	return !part.Faulty && slices.ContainsFunc(part.Uses, func(use Use) bool {
		return use.Field == field && use.Access == Write && (use.Option != nil || part.Memory == nil)
	})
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
