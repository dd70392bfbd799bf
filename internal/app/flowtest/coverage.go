package flowtest

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

// Coverage collects which nodes and edges tests have reached, file by file, so
// that a subflow gains from the tests of every flow that runs it.
type Coverage struct {
	flows map[string]*coveredFlow // by absolute path
}

type coveredFlow struct {
	path  string
	parts []*coveredPart // nodes, then edges, then intercepts
}

type coveredPart struct {
	Miss
	reached atomic.Bool
}

// A Miss is a node or an edge that no test reached.
type Miss struct {
	Line int    `json:"line"`
	Kind string `json:"kind"` // node, edge or intercept
	Name string `json:"name"`
}

// A Tally counts the parts of one kind.
type Tally struct {
	Covered int `json:"covered"`
	Total   int `json:"total"`
}

// A FlowCoverage is the coverage of one flow. Intercepts count as edges.
type FlowCoverage struct {
	File   string `json:"file"`
	Nodes  Tally  `json:"nodes"`
	Edges  Tally  `json:"edges"`
	Missed []Miss `json:"missed"`
}

// Include counts a flow even if no test runs it.
func (c *Coverage) Include(path string) error {
	source, err := dsl.Load(path)
	if err != nil {
		return err
	}
	flow, err := layoutOf(source, nil)
	if err == nil {
		c.instrument(flow)
	}
	return err
}

// instrument wraps the actions and conditions of a graph that has not run yet.
// Events would not do, since those of a subflow do not say which file it is.
func (c *Coverage) instrument(flow *inspect.Layout) {
	id, _ := filepath.Abs(flow.Path)
	if c.flows == nil {
		c.flows = map[string]*coveredFlow{}
	}
	if c.flows[id] == nil {
		c.flows[id] = &coveredFlow{path: flow.Path}
	}
	// A flow may be compiled many times, and has the same parts in the same order each time.
	g, covered, count := flow.Graph, c.flows[id], 0
	nextPart := func(line int, kind, name string) *coveredPart {
		if count++; count > len(covered.parts) {
			covered.parts = append(covered.parts, &coveredPart{Miss: Miss{line, kind, name}})
		}
		return covered.parts[count-1]
	}
	for i, node := range g.Nodes {
		part, action := nextPart(flow.NodeLines[i], "node", node.Name), node.Action
		g.Nodes[i].Action = func(ctx context.Context, task *engine.Task) error {
			part.reached.Store(true)
			return action(ctx, task)
		}
	}
	for i, e := range g.Edges {
		g.Edges[i].When = nextPart(flow.EdgeLines[i], "edge", strings.Join(e.From, ", ")+" "+arrow(e.To, e.Label)).instrument(e.When)
	}
	for i, e := range g.Intercepts {
		g.Intercepts[i].When = nextPart(flow.InterceptLines[i], "intercept", arrow(e.To, e.Label)).instrument(e.When)
	}
	for _, child := range flow.Subflows {
		c.instrument(child)
	}
}

func (p *coveredPart) instrument(when engine.Condition) engine.Condition {
	return func(scope *engine.Scope) (holds bool, err error) {
		if holds = true; when != nil {
			holds, err = when(scope)
		}
		if holds && err == nil {
			p.reached.Store(true)
		}
		return holds, err
	}
}

func arrow(to []string, condition string) string {
	if condition == "" {
		return "-> " + strings.Join(to, ", ")
	}
	return fmt.Sprintf("-> %s when %s", strings.Join(to, ", "), phrase.OneLine(condition))
}

// Flows returns the coverage of each flow, by path.
func (c *Coverage) Flows() []FlowCoverage {
	flows := []FlowCoverage{}
	for _, id := range sortedKeys(c.flows) {
		f := FlowCoverage{File: c.flows[id].path, Missed: []Miss{}}
		for _, p := range c.flows[id].parts {
			tally := &f.Edges
			if p.Kind == "node" {
				tally = &f.Nodes
			}
			if tally.Total++; p.reached.Load() {
				tally.Covered++
			} else {
				f.Missed = append(f.Missed, p.Miss)
			}
		}
		slices.SortStableFunc(f.Missed, func(a, b Miss) int { return a.Line - b.Line })
		flows = append(flows, f)
	}
	return flows
}

// Percent returns the share of all nodes and edges that were reached, rounded
// down to a tenth so that 100 means all.
func Percent(flows ...FlowCoverage) float64 {
	covered, total := 0, 0
	for _, f := range flows {
		covered, total = covered+f.Nodes.Covered+f.Edges.Covered, total+f.Nodes.Total+f.Edges.Total
	}
	return float64(1000*covered/max(total, 1)) / 10
}
