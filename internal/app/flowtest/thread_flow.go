package flowtest

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// topNode returns the parent in a name such as parent/child.
func topNode(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

// presentNode returns the name that the flow now has for a stored one.
func (s *threadSource) presentNode(name string) string {
	top := topNode(name)
	if i := slices.IndexFunc(s.graph.Nodes, func(n engine.Node) bool { return slices.Contains(n.Was, top) }); i >= 0 && nodeOf(s.graph, top) == nil {
		return s.graph.Nodes[i].Name + name[len(top):]
	}
	return name
}

func nodeOf(graph *engine.Graph, name string) *engine.Node {
	if i := slices.IndexFunc(graph.Nodes, func(n engine.Node) bool { return n.Name == name }); i >= 0 {
		return &graph.Nodes[i]
	}
	return nil
}

// presentField returns the field that now holds a stored one, if any does.
func (s *threadSource) presentField(name string) (engine.Field, bool) {
	if field, found := s.graph.Field(name); found {
		return field, true
	}
	for _, field := range s.graph.Fields {
		if slices.ContainsFunc(field.Was, func(f engine.Former) bool { return f.Name == name }) {
			return field, true
		}
	}
	return engine.Field{}, false
}

func (s *threadSource) presentChanges(stored []engine.Change) (changes []engine.Change) {
	for _, c := range stored {
		if field, found := s.presentField(c.Field); found && c.Op != engine.OpRename {
			c.Field = field.Name
			changes = append(changes, c)
		}
	}
	return changes
}

// A target is a field that takes a node's answer.
type target struct {
	value.Field        // of the node's own flow
	stored      string // the field of the thread that its value reaches, if any
}

// An intoFinder reads `into` from the files of a flow and its subflows.
type intoFinder struct {
	root  *inspect.Layout
	files map[string]*syntax.Node
}

// flowOf returns the flow that has a node such as parent/child, or nil for one inside a tool.
func (f intoFinder) flowOf(path string) (flow *inspect.Layout, name string) {
	parts := strings.Split(path, "/")
	flow = f.root
	for _, parent := range parts[:len(parts)-1] {
		if flow = flow.ByNode[parent]; flow == nil {
			break
		}
	}
	return flow, parts[len(parts)-1]
}

func (f intoFinder) nodeOf(path string) *engine.Node {
	if flow, name := f.flowOf(path); flow != nil {
		return nodeOf(flow.Graph, name)
	}
	return nil
}

func (f intoFinder) intoOf(path string) *syntax.Node {
	flow, name := f.flowOf(path)
	if f.files[flow.Path] == nil {
		source, _ := dsl.Load(flow.Path) // it has been compiled
		file, _ := syntax.Parse(flow.Path, source.Data)
		f.files[flow.Path] = file.Root
	}
	return f.files[flow.Path].Get("nodes").Get(name).Given("into")
}

// targetsOf returns the fields of a node's `into`, and whether that is a list.
func (f intoFinder) targetsOf(path string) (targets []target, isList bool) {
	node := f.nodeOf(path)
	if node == nil {
		return nil, false
	}
	into := f.intoOf(path)
	names := lists.Map(into.OneOrMany(), func(n *syntax.Node) string { return n.Text })
	for _, option := range nodes.Builtin(node.Type).Options {
		if into == nil && option.Name == "into" {
			names = []string{option.SameAs + value.Text(option.Default)} // messages, or summary
		}
	}
	flow, _ := f.flowOf(path)
	for _, name := range names {
		if field, found := flow.Graph.Field(name); found {
			targets = append(targets, target{field.Field, f.takenBack(path, name)})
		}
	}
	return targets, into != nil && into.Kind == syntax.List
}

// takenBack follows a field of a node's flow up to the thread's own.
func (f intoFinder) takenBack(path, field string) string {
	at := strings.LastIndex(path, "/")
	if at < 0 {
		return field
	}
	if into := f.intoOf(path[:at]); into != nil {
		for _, pair := range into.Pairs {
			if pair.Value.Text == field {
				return f.takenBack(path[:at], pair.Key.Text)
			}
		}
	}
	return ""
}
