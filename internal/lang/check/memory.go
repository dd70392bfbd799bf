package check

import (
	"slices"

	"github.com/graphrun/graphrun/nodes"
)

// A MemoryUse is what a node does with long-term memory.
type MemoryUse struct {
	nodes.MemoryUse
	Namespace []string // the segments as written
}

// sees reports whether this read certainly covers what the other writes. A read
// includes the namespaces beneath its own.
func (read *MemoryUse) sees(write *MemoryUse) bool {
	depth := len(read.Namespace)
	return write.Writes && (!read.Erases || !write.Erases) && (read.Facts && write.Facts || read.Turns && write.Turns) &&
		depth <= len(write.Namespace) && slices.Equal(read.Namespace, write.Namespace[:depth])
}

// checkMemoryRaces reports reading memory in the step that writes it. Unlike
// the state, memory changes at once, so the faster node decides what is read.
func (c *Checker) checkMemoryRaces() {
	work, reported := c.newBudget(), map[int]bool{}
	for together := range c.parallelSteps(&work) {
		users := slices.DeleteFunc(slices.Clone(together), func(node int) bool { return c.Nodes[node].Memory == nil || c.Nodes[node].Faulty })
		for _, node := range users {
			reader := &c.Nodes[node]
			if reader.Memory.Writes && !reader.Memory.Erases || reported[node] || !work.spend(len(users)) {
				continue
			}
			i := slices.IndexFunc(users, func(other int) bool {
				return reader.Memory.sees(c.Nodes[other].Memory) && c.mayBothRun(node, other, &work)
			})
			if i >= 0 {
				reported[node] = true
				verb := "reads"
				if reader.Memory.Erases {
					verb = "erases"
				}
				c.findings.Warnf(reader.Pos, "memory-race",
					"%s %s memory in the step in which %s (line %d) writes it, so it may or may not see that write; run one after the other",
					c.name(node), verb, c.name(users[i]), c.Nodes[users[i]].Pos.Line)
			}
		}
	}
}
