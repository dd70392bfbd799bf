package dsl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

// A nodeDecl declares a node of the graph: one that the flow
// wrote, or one of those that it expands into.
type nodeDecl struct {
	name       string
	pos        diag.Pos
	spec       *nodes.Spec
	options    *syntax.Node         // nil if the node is not a mapping
	hasErrors  bool                 // found while it was declared
	continueAt string               // where `on_error: continue` leads from an inner node
	callees    map[string]*compiler // see component; set once it is compiled
	isAgent    bool                 // the same
}

// nodeEnds are the graph's nodes at which the edges of a written node arrive and
// leave. Both are that node, unless it was expanded.
type nodeEnds struct{ entry, exit string }

func (c *compiler) isNode(name string) bool {
	_, ok := c.nodes[name]
	return ok
}

// declareNodes finds the nodes' names and types. Expressions can name any node,
// so this comes before anything is compiled.
func (c *compiler) declareNodes(n *syntax.Node) {
	pairs := c.entries(n, "`nodes`")
	c.nodes, c.decls = make(map[string]nodeEnds, len(pairs)), make([]nodeDecl, 0, len(pairs))
	for _, pair := range pairs {
		switch name := pair.Key.Text; {
		case isNodeName(name):
		case name == "" || strings.ContainsAny(name, pathSeparators):
			c.Errorf(pair.Key.Pos, "invalid-name", "a node's name cannot be empty, or hold /, [ or #")
		default:
			c.Errorf(pair.Key.Pos, "invalid-name", "%s is a word of the language; give the node another name", name)
			c.outline.Incomplete = true
		}
		c.nodes[pair.Key.Text] = nodeEnds{pair.Key.Text, pair.Key.Text}
	}
	if n != nil && n.Kind == syntax.Map && len(pairs) == 0 {
		c.Errorf(n.Pos, "invalid-value", "`nodes` is empty; a flow needs at least one")
		c.unreadable["nodes"] = true
	}
	for _, pair := range pairs {
		before := len(c.List)
		decl := nodeDecl{name: pair.Key.Text, pos: pair.Key.Pos, spec: &unknownType}
		if c.expect(pair.Value, syntax.Map, "node "+decl.name) {
			decl.spec, decl.options = c.findSpec(pair)
		}
		if decl.hasErrors = len(c.List) > before; decl.spec.Expand != nil {
			c.decls = append(c.decls, c.expand(decl)...)
		} else {
			c.decls = append(c.decls, decl)
		}
	}
	c.running = c.runScope()
}

// pathSeparators divide the parts of a task's path in the journal.
const pathSeparators = "/[#\x00"

func isNodeName(name string) bool {
	return name != "" && name != engine.Start && name != engine.End && name != engine.Continue && !strings.ContainsAny(name, pathSeparators)
}

// addNode compiles the i-th declared node.
func (c *compiler) addNode(i int) {
	decl := &c.decls[i]
	node, part := engine.Node{Name: decl.name}, check.Part{Pos: decl.pos, Spec: decl.spec, Faulty: true, Waits: true}
	if decl.options != nil {
		before := len(c.List)
		s := c.section("a node of type "+decl.spec.Type, decl.options, decl.pos, grammar.Node(decl.spec), c.running).assuming(c.notNull.Nodes, i)
		owner := s.startComponent()
		owner.node, owner.Spec, owner.Waits = decl.name, decl.spec, decl.spec.Asks
		nodeCompiler{s, decl}.compile(&node)
		owner.Faulty = owner.Faulty || decl.spec == &unknownType || hasInvalid(s.node)
		if !owner.Faulty && !decl.hasErrors && !c.List[before:].HasErrors() {
			s.reportUnused("with this node's other options")
		}
		part, decl.callees, decl.isAgent, node.Handoffs = owner.Part, owner.callees, owner.isAgent, owner.handoffs
		if owner.runs != nil {
			node.HasTool = func(name string) bool { return mayHaveTool(owner.runs(), name) }
		}
	}
	if decl.callees != nil {
		node.Subflows = lists.Map(sortedKeys(decl.callees), func(name string) *engine.Graph { return decl.callees[name].graph })
	}
	c.graph.Nodes = append(c.graph.Nodes, node)
	c.outline.Nodes = append(c.outline.Nodes, part)
}

// hasInvalid reports whether n holds a value that had a syntax error.
func hasInvalid(n *syntax.Node) bool {
	return n.Kind == syntax.Invalid || slices.ContainsFunc(n.Items, hasInvalid) ||
		slices.ContainsFunc(n.Pairs, func(pair syntax.Pair) bool { return hasInvalid(pair.Value) })
}

// A nodeCompiler reads the options that every node has, and lets the spec build the action.
type nodeCompiler struct {
	*section
	decl *nodeDecl
}

func (n nodeCompiler) compile(node *engine.Node) {
	spec := n.decl.spec
	node.Type, node.Category, node.Salvage = spec.Type, spec.Category, spec.Salvage
	node.Description, _ = n.verbatim("description").(string)
	node.Timeout, node.Cache = n.Duration("timeout"), n.Duration("cache")
	if retry := n.group("retry"); retry != nil {
		node.Attempts, _ = retry.static("attempts").(int)
		node.Backoff = retry.Duration("backoff")
	}
	node.OnError, node.Was = n.onError(), n.formerNames()
	if n.Has("for_each") && !spec.NoForEach {
		n.forEach(node)
	}
	var guards []string
	if node.When, guards = n.condition(); n.owner.When != nil {
		node.WhenPerItem = slices.ContainsFunc(n.owner.When.Reads(), func(r exprs.Read) bool { return r.Root == "item" || r.Root == "index" })
	}
	node.Action = spec.Build(nodeBuilder{n.in(n.scope.Assuming(guards))})
	for _, use := range n.owner.Uses {
		if use.Keyed {
			node.Keyed = append(node.Keyed, use.Field)
		}
	}
	if spec.Category == engine.CategoryQuestion {
		if into := n.value("into"); into != nil {
			node.AnswerField = into.Text
		}
	}
	if n.owner.keyed && !n.owner.Faulty && node.Keyed == nil {
		n.Errorf("key", "type-mismatch", "`key` files each result in a map, and `into` names none; declare the field as map<…>")
	}
	// Memory changes at once, so with parallel items timing would decide the keys and the last write.
	if memory := n.owner.Memory; n.owner.forEach && memory != nil && memory.Writes && !n.Has("concurrency") {
		node.Concurrency = 1
	}
}

func (n nodeCompiler) onError() string {
	c := n.c
	c.offerNodes(n.node.Get("on_error"), engine.Continue)
	switch name, _ := n.verbatim("on_error").(string); {
	case !n.Has("on_error"):
	case name == engine.Continue:
		return cmp.Or(n.decl.continueAt, name)
	case c.isNode(name):
		n.refer(inspect.Node, "on_error", n.value("on_error"))
		return c.nodes[name].entry
	default:
		c.outline.Drop([]string{engine.End})
		if n.value("on_error").IsScalar() {
			n.Errorf("on_error", "unknown-node", "`on_error` is continue or a node's name, and there is no node %q%s",
				name, c.hint(name, namesIn(c.nodes, engine.Continue), ""))
		}
	}
	return ""
}

func (n nodeCompiler) forEach(node *engine.Node) {
	e := n.expression("for_each", value.Type{Kind: value.List, Elem: &anyType, Nullable: true})
	list := expression{e, n.pos("for_each")}
	node.ForEach = func(scope *engine.Scope) ([]any, error) {
		v, err := list.Eval(scope)
		items, isList := value.Elements(v)
		if err == nil && !isList && v != nil {
			err = evalError{list.pos, fmt.Errorf("`for_each` needs a list, not %.60s", value.JSON(v))}
		}
		return items, err
	}
	node.Concurrency, _ = n.static("concurrency").(int)
	n.scope = n.scope.WithElement("item", e).With("index", intType)
	n.owner.ForEach, n.owner.forEach = e, true
	isSpecs := slices.ContainsFunc(n.decl.spec.Options, func(o nodes.Option) bool { return o.Name == "key" })
	if n.owner.keyed = n.Has("key") && !isSpecs; n.owner.keyed {
		key := n.Template("key")
		node.Key = func(scope *engine.Scope) (string, error) {
			text, err := key.Eval(scope)
			return value.Text(text), err
		}
	}
}

// unknownType stands in for a type that was not recognised. Its traits are those
// that silence the checks, so that the mistake is reported only once.
var unknownType = nodes.Spec{Asks: true, ShortensMessages: true, Build: func(nodes.Builder) engine.Action { return nil }}

// findSpec returns a node's type, and the options to check against it. After a typo it
// goes on with the nearest type, and otherwise with unknownType.
func (c *compiler) findSpec(pair syntax.Pair) (*nodes.Spec, *syntax.Node) {
	c.offerNodeTypes(pair.Value)
	written := pair.Value.Get("type")
	for _, option := range pair.Value.Pairs {
		if written == nil && (option.Key.Text == "kind" || spell.Hint(option.Key.Text, []string{"type"}) != "") {
			written = option.Value
		}
	}
	for i := range c.Nodes {
		if written != nil && c.Nodes[i].Type == written.Text {
			return &c.Nodes[i], pair.Value
		}
	}
	types := lists.Map(c.Nodes, func(spec nodes.Spec) string { return spec.Type })
	if written == nil || written.Kind == syntax.Null {
		c.Errorf(pair.Key.Pos, "missing-key", "node %s needs a `type`: one of %s", pair.Key.Text, strings.Join(types, ", "))
	} else if c.isScalar(written, "`type`") {
		c.Errorf(written.Pos, "unknown-type", "there is no node type %q%s", written.Text, cmp.Or(diag.Advice(foreignTypeHint(written.Text)), diag.Spelling(written.Text, types, "the types are")))
		if nearest, ok := spell.Nearest(written.Text, types); ok && len(written.Text) <= len(nearest)+2 {
			return &c.Nodes[slices.Index(types, nearest)], pair.Value
		}
	}
	return &unknownType, commonOptions(pair.Value, pair.Key.Pos)
}

// commonOptions returns those of a node's options that can be checked without knowing its type.
func commonOptions(n *syntax.Node, pos diag.Pos) *syntax.Node {
	pairs := knownPairs(&section{node: n, options: grammar.Node(&unknownType)})
	pairs = slices.DeleteFunc(pairs, func(pair syntax.Pair) bool { return pair.Key.Text == "type" })
	return &syntax.Node{Kind: syntax.Map, Pairs: append(pairs, syntax.Pair{Key: literal("type", pos), Value: literal("", pos)})}
}

// foreignTypeHint says what to use in place of another tool's node type.
func foreignTypeHint(name string) string {
	switch strings.ToLower(name) {
	case "human", "input", "interrupt", "approval", "approve", "question":
		return "; to wait for a person, use ask"
	case "condition", "router", "branch", "switch", "if":
		return "; to branch, give edges a `when`; to tell what a message is about, use classify"
	case "react", "assistant", "supervisor":
		return "; for a model that calls tools or hands on, use agent"
	case "chat", "model", "prompt":
		return "; to ask a model, use llm"
	case "subflow", "subgraph", "workflow":
		return "; to run another flow, use flow"
	case "http", "command", "function", "code", "script":
		return "; declare it under `tools`, and use call"
	default:
		return ""
	}
}

// A component is the node, edge, intercept or tool that a section belongs to. It
// collects what the checks need to know.
type component struct {
	check.Part
	node        string // the name, if it is a node
	forEach     bool
	keyed       bool // its items have keys
	isAgent     bool // it can hold the conversation
	handoffs    []string
	runs        func() []nodes.Toolset // the tools with which it answers a model's calls, once all nodes are compiled
	subflow     *compiler              // the flow that one of its options names
	argumentsOf inspect.Names          // see toolEntry
	callees     map[string]*compiler   // the flows that it may run, by option or tool; nil if it calls nothing
}

// startComponent makes the section the top of a new component.
func (s *section) startComponent() *component {
	s.owner = &component{Part: check.Part{Pos: s.at, Faulty: s.uncertain, Written: s.node}}
	return s.owner
}

// use records an access to a state field, and returns it for the caller to fill in.
// option is the one that names the field, or nil.
func (o *component) use(option *nodes.Option, field string, access check.Access, pos diag.Pos) *check.Use {
	o.Uses = append(o.Uses, check.Use{Field: field, Option: option, Access: access, Pos: pos})
	return &o.Uses[len(o.Uses)-1]
}

// isKnownNode is false for an edge, a tool, a setting and a node of unknown type.
func (o *component) isKnownNode() bool { return o.Spec != nil && o.Spec != &unknownType }
