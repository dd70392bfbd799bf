package dsl

import (
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// maxLibraries bounds the libraries of one flow.
const maxLibraries = 200

// isLibrary reports whether a file has some of a library's keys, and none that is a flow's alone, even misspelt.
func isLibrary(root *syntax.Node) bool {
	if root == nil || root.Get("nodes") != nil {
		return false
	}
	shares, all := false, append(optionNames(grammar.Flow), "steps")
	for _, pair := range root.Pairs {
		key := pair.Key.Text
		if !slices.Contains(all, key) {
			key, _ = spell.Nearest(key, all)
		}
		if key != "" && !slices.Contains(optionNames(grammar.Library), key) {
			return false
		}
		shares = shares || key == "use" || slices.Contains(grammar.Shared, key)
	}
	return shares
}

// useLibraries gathers the entries of the libraries that the file uses, at any depth.
func (c *compiler) useLibraries() {
	c.shared = map[string][]syntax.Pair{}
	c.useFrom(c.top, []string{c.source.Path})
}

// useFrom takes the top level of a file, and the files through which that was reached.
func (c *compiler) useFrom(top *section, via []string) {
	for _, n := range top.value("use").OneOrMany() {
		c.index.Path(n, ".yaml", ".yml")
		library := c.openLibrary(n, via)
		if library == nil {
			continue
		}
		c.useFrom(library, append(slices.Clip(via), library.at.File))
		for _, key := range grammar.Shared {
			entries := library.value(key)
			c.unreadable[key] = c.unreadable[key] || entries != nil && entries.Kind != syntax.Map
			for _, pair := range c.entries(entries, "`"+key+"`") {
				c.share(key, pair)
			}
		}
	}
}

// openLibrary returns nil for one that is already open, and after an error.
func (c *compiler) openLibrary(n *syntax.Node, via []string) (top *section) {
	path := n.Pos.Resolve(n.Text)
	isSame := func(other string) bool { return c.sameFile(other, path) }
	switch start := slices.IndexFunc(via, isSame); {
	case !c.isScalar(n, "a library's path"):
	case start >= 0:
		c.reportCycle(via[start:], n)
		return nil
	case slices.ContainsFunc(c.included, func(f inclusion) bool { return f.isLibrary && isSame(f.Name) }):
		return nil
	case len(c.included) >= maxLibraries:
		c.Errorf(n.Pos, "limit", "a flow may use %d libraries at most", maxLibraries)
	default:
		top = c.parseLibrary(path, n.Pos)
	}
	if top == nil { // the names that it would have given are not reported as unknown
		for _, key := range grammar.Shared {
			c.unreadable[key] = true
		}
	}
	return top
}

func (c *compiler) parseLibrary(path string, namedAt diag.Pos) *section {
	data, ok := c.read(path, namedAt)
	if !ok {
		return nil
	}
	file, findings := syntax.Parse(path, data)
	if file.Root.Get("nodes") != nil {
		c.Errorf(namedAt, "invalid-value", "%s is a flow, not a library; run it with a node of type flow, or move what both need to a library", path)
		return nil
	}
	c.List, c.included = append(c.List, findings...), append(c.included, inclusion{File: file, isLibrary: true, namedAt: namedAt})
	return c.topLevel(file, "a library", grammar.Library)
}

// reportCycle reports in the same place and words whichever file of the cycle was reached first.
func (c *compiler) reportCycle(cycle []string, closing *syntax.Node) {
	at, first := closing.Pos, slices.Index(cycle, slices.Min(cycle))
	if first > 0 {
		at = c.included[slices.IndexFunc(c.included, func(f inclusion) bool { return f.Name == cycle[first] })].namedAt
	}
	c.Errorf(at, "recursion", "libraries cannot use one another in a circle: %s", strings.Join(slices.Concat(cycle[first:], cycle[:first+1]), " uses "))
}

// share adds a library's entry, unless the flow replaces it.
func (c *compiler) share(key string, pair syntax.Pair) {
	name := pair.Key.Text
	if own := c.top.node.Get(key); own.Get(name) != nil && !c.stateless {
		if approve := pair.Value.Given("approve"); key == "tools" && approve != nil && approve.Value() != false && own.Get(name).Given("approve") == nil {
			c.Warnf(own.Key(name).Pos, "approval-dropped",
				"this replaces the tool %s at %s, which needs approval, by one that does not; if you mean that, write `approve: false`", name, pair.Key.Pos)
		}
		return
	}
	first, second := c.top.node.Get(key).Key(name), pair.Key
	if i := slices.IndexFunc(c.shared[key], func(other syntax.Pair) bool { return other.Key.Text == name }); i >= 0 {
		first = c.shared[key][i].Key
	} else if first != nil { // the library that is being checked comes after those that it uses
		first, second = second, first
	} else {
		c.shared[key] = append(c.shared[key], pair)
		return
	}
	c.Errorf(second.Pos, "duplicate-key", "two libraries have %s under `%s`; the other is at %s; rename one", name, key, first.Pos)
}

// withShared returns the flow's own entries under a key, after those of its libraries.
func (c *compiler) withShared(key string, own *syntax.Node) *syntax.Node {
	if len(c.shared[key]) == 0 || own != nil && own.Kind != syntax.Map {
		return own
	}
	all := &syntax.Node{Kind: syntax.Map, Pos: c.top.pos(key), Pairs: slices.Clone(c.shared[key])}
	if own != nil {
		all.Pairs = append(all.Pairs, own.Pairs...)
	}
	return all
}

func (c *compiler) isShared(pair syntax.Pair) bool { return pair.Key.Pos.File != c.source.Path }

// forgetState makes any field and any node acceptable.
func (c *compiler) forgetState() {
	c.unreadable = maps.Clone(c.unreadable)
	c.stateless, c.unreadable["state"], c.unreadable["nodes"], c.fields, c.decls = true, true, true, nil, nil
	c.running = c.runScope()
}

// alone returns the errors that a library's entries have whatever flow uses them.
func (c *compiler) alone(compile func(*compiler)) diag.List {
	alone := c.scratch()
	alone.forgetState()
	alone.knowledge, alone.tools = maps.Clone(c.knowledge), toolbox{entries: map[string]*toolEntry{}}
	compile(alone)
	c.files = alone.files
	return alone.finish(slices.DeleteFunc(alone.List, func(d diag.Diagnostic) bool { return d.Severity != diag.Error }))
}

// checkUnusedEntries checks the libraries' tools and knowledge bases that the flow
// does not use. A run does not pay for that.
func (c *compiler) checkUnusedEntries() {
	if c.NoWarnings || len(c.shared["knowledge"])+len(c.shared["tools"]) == 0 {
		return
	}
	c.List = append(c.List, c.alone(func(alone *compiler) {
		for _, pair := range c.shared["knowledge"] {
			alone.openedKnowledge(pair.Key.Text)
		}
		for _, pair := range c.shared["tools"] {
			if c.tools.entries[pair.Key.Text] == nil {
				alone.declareTool(pair)
			}
		}
	})...)
}

// declareSharedTool names the flow in those errors that only its state or nodes cause.
func (c *compiler) declareSharedTool(pair syntax.Pair) {
	before := len(c.List)
	if c.declareTool(pair); !c.List[before:].HasErrors() {
		return
	}
	own := c.alone(func(alone *compiler) { alone.declareTool(pair) })
	for i := before; i < len(c.List); i++ {
		d := &c.List[i]
		isOwn := slices.ContainsFunc(own, func(other diag.Diagnostic) bool { return other.Pos == d.Pos && other.Code == d.Code })
		if !isOwn && d.Severity == diag.Error && d.File == pair.Key.Pos.File {
			d.Message += " (as " + c.source.Path + " uses this tool)"
		}
	}
}

// withoutUnusedWarnings drops the warnings about libraries' entries that the flow does not use.
func (c *compiler) withoutUnusedWarnings(list diag.List) diag.List {
	return slices.DeleteFunc(list, func(d diag.Diagnostic) bool {
		i := slices.IndexFunc(c.included, func(f inclusion) bool { return f.isLibrary && f.Name == d.File })
		if i < 0 || d.Severity != diag.Warning {
			return false
		}
		var entry diag.Pos
		for _, key := range grammar.Shared {
			for _, pair := range c.scratch().entries(c.included[i].Root.Get(key), "") {
				if diag.Compare(entry, pair.Key.Pos) < 0 && diag.Compare(pair.Key.Pos, d.Pos) <= 0 {
					entry = pair.Key.Pos
				}
			}
		}
		return !slices.ContainsFunc(c.references, func(r reference) bool { return r.kind != inspect.File && c.declaredAt(r.kind, r.name) == entry })
	})
}
