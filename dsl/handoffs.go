package dsl

import (
	"slices"

	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/nodes"
)

func (b nodeBuilder) Handoffs(option string) (agents []nodes.Agent) {
	c := b.c
	b.owner.isAgent = true
	b.offerAgents(option)
	for _, n := range b.distinct(option, "an agent's name") {
		i := slices.IndexFunc(c.decls, func(d nodeDecl) bool { return d.name == n.Text })
		switch {
		case i < 0:
			c.Errorf(n.Pos, "unknown-node", "there is no node %q%s", n.Text, c.hint(n.Text, namesIn(c.nodes), ""))
			c.outline.Incomplete = true
		case n.Text == b.owner.node:
			c.Errorf(n.Pos, "invalid-value", "an agent cannot hand the conversation to itself")
		default:
			agent, target := nodes.Agent{Name: n.Text}, &c.decls[i]
			if target.options != nil {
				if description := c.withFiles(target.options, grammar.Node(target.spec)).Given("description"); description != nil {
					agent.Description = description.Text
				}
			}
			c.index.Refer(c, inspect.Node, n)
			agents, b.owner.handoffs, c.handoffs = append(agents, agent), append(b.owner.handoffs, n.Text), append(c.handoffs, n)
		}
	}
	return agents
}

// checkHandoffs must follow the nodes, since only a compiled one is known to be an agent.
func (c *compiler) checkHandoffs() {
	for _, n := range c.handoffs {
		i := slices.IndexFunc(c.decls, func(d nodeDecl) bool { return d.name == n.Text })
		if !c.decls[i].isAgent && !c.outline.Nodes[i].Faulty {
			c.Errorf(n.Pos, "type-mismatch", "%s cannot hold the conversation: only an agent can that writes to a messages field and has no `for_each`; "+
				"to go to another kind of node, give a tool an `update`, and test that field on an edge", n.Text)
		}
	}
}
