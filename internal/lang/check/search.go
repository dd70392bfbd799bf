package check

func reversed(links [][]int) [][]int {
	back := make([][]int, len(links))
	for from, targets := range links {
		for _, to := range targets {
			back[to] = append(back[to], from)
		}
	}
	return back
}

// components numbers the strongly connected components, by Tarjan's algorithm.
func components(links [][]int) []int {
	component, low := make([]int, len(links)), make([]int, len(links))
	var stack []int
	var count int
	var visit func(v int)
	visit = func(v int) {
		count++
		order, depth := count, len(stack)
		low[v], stack = order, append(stack, v)
		for _, to := range links[v] {
			if low[to] == 0 {
				visit(to)
			}
			if component[to] == 0 {
				low[v] = min(low[v], low[to])
			}
		}
		if low[v] == order {
			for _, member := range stack[depth:] {
				component[member] = order
			}
			stack = stack[:depth]
		}
	}
	for v := range links {
		if low[v] == 0 {
			visit(v)
		}
	}
	return component
}

// A budget bounds an analysis to work in proportion to the flow's size.
type budget int

func (s *shape) newBudget() budget {
	const least, perLink = 100_000, 40
	size := 0
	for _, targets := range s.Successors {
		size += 1 + len(targets)
	}
	return budget(least + perLink*size)
}

func (b *budget) spend(work int) bool {
	*b -= budget(work)
	return *b > 0
}
