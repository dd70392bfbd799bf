package check

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/diag"
)

// Run returns the findings about a flow.
func Run(o *Outline) diag.List {
	var findings diag.List
	checkEdgeGroups(o, &findings)
	return findings
}

// checkEdgeGroups holds that of the edges with one from, the last and only the
// last has no condition.
func checkEdgeGroups(o *Outline, findings *diag.List) {
	last := map[string]int{}
	for i, edge := range o.Graph.Edges {
		from := strings.Join(slices.Compact(slices.Sorted(slices.Values(edge.From))), ", ")
		if before, ok := last[from]; ok && !conditional(o.Edges[before]) {
			findings.Errorf(o.Edges[i].Pos, "dead-edge",
				"this edge is never taken: the edge from %s on line %d has no `when`, and only the first match counts; to start both, write `to: [a, b]`",
				from, o.Edges[before].Pos.Line)
			continue
		}
		last[from] = i
	}
	for from, i := range last {
		if conditional(o.Edges[i]) {
			findings.Errorf(o.Edges[i].Pos, "no-fallback",
				"the last edge from %s has a `when`; add one without, such as `to: END`, for when no condition holds", from)
		}
	}
}

func conditional(edge Part) bool {
	_, ok := edge.Options["when"]
	return ok
}
