package flowtest

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

// A reader checks a test file against its flow. It goes on after an error, so
// that one pass reports everything.
type reader struct {
	diag.List
	fsys    fs.FS           // nil for the operating system's
	index   *inspect.Index  // nil unless an editor asks
	flow    *inspect.Layout // nil if it does not compile; then only the file's shape is checked
	scope   *exprs.Scope    // of assertions
	uploads engine.Uploads  // of the test that is being read

	fromCase map[*syntax.Node]bool // the texts that an evaluation's case has a part in
}

// mapping reports whether n is a mapping, and checks its keys against options.
func (r *reader) mapping(n *syntax.Node, what string, options []nodes.Option) bool {
	if !r.is(n, syntax.Map, what) {
		return false
	}
	r.index.Mapping(n, options, nil)
	names := lists.Map(options, func(o nodes.Option) string { return o.Name })
	var meant []string // by the unknown keys, so not reported as missing too
	for _, pair := range r.entries(n, what) {
		if name := pair.Key.Text; !slices.Contains(names, name) {
			nearest, _ := spell.Nearest(name, names)
			meant = append(meant, nearest)
			if r.reportUnknown(pair.Key, "unknown-key", what+" has no key", names); n.Get(nearest) != nil {
				r.List[len(r.List)-1].Fix = diag.Fix{} // it would be there twice
			}
		}
	}
	for _, option := range options {
		takesText := option.Type.Kind == value.String || option.Type.Kind == value.List
		switch {
		case n.Given(option.Name) != nil:
		case takesText && n.Get(option.Name) != nil: // ignoring it could let a test pass by mistake
			r.Errorf(n.Key(option.Name).Pos, "invalid-value", "`%s` has no value; if it is null or starts with #, put it in quotes", option.Name)
		case option.Required && !slices.Contains(meant, option.Name):
			r.Errorf(n.Pos, "missing-key", "%s needs `%s`", what, option.Name)
		}
	}
	return true
}

// is reports a node of another kind, unless it is absent or known to be faulty.
func (r *reader) is(n *syntax.Node, kind syntax.Kind, what string) bool {
	if n == nil || n.Kind == syntax.Invalid {
		return false
	}
	if n.Kind != kind {
		r.Errorf(n.Pos, "type-mismatch", "%s must be %s, not %s%s", what, kind, n.Kind, n.MapHint())
	}
	return n.Kind == kind
}

// isText reports whether n is a scalar, which is then taken as it was written.
func (r *reader) isText(n *syntax.Node, what string) bool {
	if n != nil && n.Kind == syntax.Map {
		r.Errorf(n.Pos, "needs-quotes", "%s must be text, and YAML reads this as a mapping; put it in quotes", what)
		return false
	}
	return (n.IsScalar() && n.Kind != syntax.Null) || r.is(n, syntax.String, what)
}

func (r *reader) text(parent *syntax.Node, key string) string {
	n := parent.Given(key)
	if !r.isText(n, "`"+key+"`") {
		return ""
	}
	if strings.TrimSpace(n.Text) == "" {
		r.Errorf(n.Pos, "invalid-value", "`%s` is empty", key)
	}
	return n.Text
}

func (r *reader) texts(n *syntax.Node, what string) []*syntax.Node {
	return slices.DeleteFunc(n.OneOrMany(), func(item *syntax.Node) bool { return !r.isText(item, what) })
}

func (r *reader) entries(n *syntax.Node, what string) []syntax.Pair {
	if !r.is(n, syntax.Map, what) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Pairs), func(pair syntax.Pair) bool { return strings.HasPrefix(pair.Key.Text, "x-") })
}

// items returns the entries of a list that may not be empty.
func (r *reader) items(parent *syntax.Node, key string) []*syntax.Node {
	n := parent.Given(key)
	if !r.is(n, syntax.List, "`"+key+"`") {
		return nil
	}
	if len(n.Items) == 0 {
		r.Errorf(n.Pos, "invalid-value", "`%s` is empty, so nothing would be tested", key)
	}
	return n.Items
}

// nodeNames returns the nodes that a list names, all of the flow itself.
func (r *reader) nodeNames(n *syntax.Node, what string) []string {
	r.indexNodes(n)
	names := []string{}
	for _, word := range r.texts(n, what) {
		if r.flow != nil && !slices.Contains(ownNodes(r.flow), word.Text) {
			r.reportUnknown(word, "unknown-node", "the flow has no node", ownNodes(r.flow))
		}
		names = append(names, word.Text)
	}
	return names
}

// checkNode checks a name that may reach into subflows. Which flows a node runs
// as tools is not known yet, so any name may follow such a node's.
func (r *reader) checkNode(word *syntax.Node) {
	for flow, rest := r.flow, word.Text; flow != nil; {
		name, below, nested := strings.Cut(rest, "/")
		if !slices.Contains(ownNodes(flow), name) || (nested && len(flow.Subflows) == 0) {
			r.reportUnknown(word, "unknown-node", "the flow has no node", allNodes(r.flow))
			return
		}
		if !nested {
			return
		}
		flow, rest = flow.ByNode[name], below
	}
}

// reportUnknown reports a word that is none of names, with a suggestion.
func (r *reader) reportUnknown(word *syntax.Node, code, problem string, names []string) {
	r.Errorf(word.Pos, code, "%s %q%s", problem, word.Text, diag.Spelling(word.Text, names, "expected one of"))
}

func ownNodes(flow *inspect.Layout) []string {
	return lists.Map(flow.Graph.Nodes, func(n engine.Node) string { return n.Name })
}

// allNodes names those of subflows too, as parent/child.
func allNodes(flow *inspect.Layout) []string {
	var names []string
	for _, name := range ownNodes(flow) {
		names = append(names, name)
		if child := flow.ByNode[name]; child != nil {
			for _, below := range allNodes(child) {
				names = append(names, name+"/"+below)
			}
		}
	}
	return names
}
