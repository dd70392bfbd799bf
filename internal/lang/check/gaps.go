package check

import (
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/exprs"
)

// checkGaps reports reading by position from a list to which some items of a for_each
// may add nothing. Each later element then stands in the place of another item's.
func (c *Checker) checkGaps() {
	why := map[string]string{}
	for i := range c.Nodes {
		for _, use := range c.Nodes[i].Uses {
			if gap := c.gapIn(&c.Nodes[i], use); gap != "" {
				why[use.Field] = "an item of " + c.name(i) + " adds nothing to it if " + gap
			}
		}
	}
	for _, part := range slices.Concat(c.Nodes, c.Edges, c.Intercepts) {
		for _, use := range part.Uses {
			list := use.Field
			if use.Position == "index" && why[list] == "" && part.ForEach != nil { // the index counts the elements of for_each
				if reads := part.ForEach.Reads(); len(reads) == 1 && reads[0].Root == "state" {
					list = reads[0].Field
				}
			}
			if use.Position != "" && why[list] != "" {
				c.findings.Warnf(use.Pos, "gapped-list", "this goes by the positions in state.%s, but %s, and the later results move up; "+
					"give that node a `key`, such as `${item.id}` or `${index}`, and make the field a map", list, why[list])
			}
		}
	}
}

// gapIn says when an item may leave out its element, or returns "".
func (c *Checker) gapIn(part *Part, use Use) string {
	ofItem := func(r exprs.Read) bool { return r.Root == "item" || r.Root == "index" }
	switch f := c.field(use.Field); {
	case !use.Element || f == nil:
		return ""
	case part.has("on_error"):
		return "it fails"
	case part.When != nil && slices.ContainsFunc(part.When.Reads(), ofItem):
		return "it is skipped"
	case use.Optional:
		return "its result is null"
	case f.Reducer == engine.Union:
		return "its result is there already"
	default:
		return ""
	}
}
