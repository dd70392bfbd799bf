package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// maxExpanded bounds how often a flow's named types are spelled out. Each
// use is a copy, and a few types that hold one another twice would fill the memory.
const maxExpanded = 200_000

// A typeTable holds the entries of types.
type typeTable struct {
	named    map[string]*namedType
	within   []string // the types that are being read, the outermost first
	expanded int      // values of the file that were read for uses of named types
	unknown  int      // uses of types that could not be read, which are not reported again
}

type namedType struct {
	syntax.Pair
	faulty bool
}

func (c *compiler) declareTypes(n *syntax.Node) {
	pairs := c.entries(n, "`types`")
	c.types.named = make(map[string]*namedType, len(pairs))
	for _, pair := range pairs {
		name := pair.Key.Text
		isBuiltIn := grammar.ForeignTypes[name] != "" || slices.ContainsFunc(grammar.SimpleTypes, func(t value.Type) bool { return t.String() == name })
		switch {
		case isBuiltIn:
			c.Errorf(pair.Key.Pos, "invalid-name", "%s is taken for a built-in type; give this one another name", name)
		case name == "" || strings.ContainsAny(name, "<>[] \t"):
			c.Errorf(pair.Key.Pos, "invalid-name", "a type's name cannot be empty, or hold a space or a bracket")
		default:
			c.types.named[name] = &namedType{Pair: pair}
		}
	}
	for _, pair := range pairs {
		if t := c.types.named[pair.Key.Text]; t != nil && !t.faulty {
			c.readType(t, false)
		}
	}
}

// readType reads the declaration anew, so that each use has a copy of its own to change.
func (c *compiler) readType(t *namedType, isParameter bool) (value.Field, bool) {
	table, before, unknownBefore := &c.types, len(c.List), c.types.unknown
	table.within = append(table.within, t.Key.Text)
	f, _ := c.declare(t.Pair, grammar.Type, isParameter)
	table.within = table.within[:len(table.within)-1]
	if t.faulty = c.List[before:].HasErrors() || table.unknown > unknownBefore || hasInvalid(t.Value); t.faulty {
		table.unknown++
	}
	return f, !t.faulty
}

func (d fieldCompiler) namedType(name string) (value.Field, bool) {
	table := &d.c.types
	t := table.named[name]
	if t == nil || t.faulty || table.expanded > maxExpanded {
		table.unknown++
		return value.Field{}, false
	}
	written := d.node.Get("type")
	d.uses(inspect.Type, name)
	d.c.index.Resolve(func(r *inspect.References) {
		r.Add(d.c, inspect.Type, name, written, strings.LastIndex(written.Text, name))
	})
	table.expanded += valuesIn(t.Value)
	switch start := slices.Index(table.within, name); {
	case start >= 0:
		d.Errorf("type", "recursion", "a type cannot hold itself: %s holds %s; for data of any depth, use any", strings.Join(table.within[start:], " holds "), name)
	case len(table.within) >= maxNesting:
		d.Errorf("type", "limit", "a type may be nested %d deep at most", maxNesting)
	case table.expanded > maxExpanded:
		d.Errorf("type", "limit", "the flow's types are too large: spelled out at each use, they have more than %d values", maxExpanded)
	default:
		return d.c.readType(t, d.isParameter)
	}
	return value.Field{}, false
}

func valuesIn(n *syntax.Node) int {
	count := 1 + len(n.Items)
	for _, pair := range n.Pairs {
		count += valuesIn(pair.Value)
	}
	return count
}
