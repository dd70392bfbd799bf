package nodes

// An Expansion is the nodes and edges that replace one node of a flow. See [Spec.Expand].
//
// Take a node that the flow calls NAME. The first of Nodes gets that name, so
// edges to NAME lead to it. Each of the others is called NAME.INNER, which is how
// paths, events and run.visits show it. The compiler adds a node NAME.end that
// does nothing, and the flow's edges from NAME leave from there.
//
// The written node's retry, timeout, cache and on_error apply to each inner node,
// and `on_error: continue` goes on at NAME.end. Its when is tested once, after a
// further node NAME.start. It takes no for_each.
type Expansion struct {
	Nodes []InnerNode
	Edges []InnerEdge
}

// An InnerNode is one node of an [Expansion].
type InnerNode struct {
	Name string // it has no dot, and is not start or end
	Spec Spec   // it needs a Build, and need not be among the flow's node types
	// Options are fixed by the expansion. They are given like an [Option]'s Default.
	Options map[string]any
	// Forward maps options of this node to the options of the written node that
	// supply them. A mistake in one is reported where the flow wrote it.
	Forward map[string]string
}

// An InnerEdge links the nodes of an [Expansion] by their names, under the rules
// for a flow's edges. To [engine.End] it leaves the expansion, and so does a node
// from which no edge leads.
type InnerEdge struct {
	From, To []string
	When     string // an expression; "" always matches
}
