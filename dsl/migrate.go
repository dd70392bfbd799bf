package dsl

import (
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// A migration is an expression that makes a field's value from what is stored under
// from: a former name, or for migrate its own.
type migration struct{ field, from string }

func (d fieldCompiler) declareMigrations(f *engine.Field) {
	for _, item := range d.value("was").OneOrMany() {
		pairs := item.Pairs
		if item.Kind != syntax.Map {
			pairs = []syntax.Pair{{Key: item}}
		}
		for _, pair := range pairs {
			name := pair.Key.Text
			switch {
			case !d.c.isScalar(pair.Key, "a former name"):
			case d.c.declared["state"].Get(name) != nil:
				d.c.Errorf(pair.Key.Pos, "invalid-name", "`was` names a field that is gone, and state.%s still exists; to convert a field's own value, use `migrate`", name)
			case slices.ContainsFunc(f.Was, func(former engine.Former) bool { return former.Name == name }):
				d.c.Errorf(pair.Key.Pos, "invalid-value", "`was` lists %s twice", name)
			default:
				f.Was = append(f.Was, engine.Former{Name: name, Convert: d.conversion(f, name, pair.Value)})
			}
		}
	}
	f.Migrate = d.conversion(f, f.Name, d.value("migrate"))
}

// conversion returns nil if there is no expression.
func (d fieldCompiler) conversion(f *engine.Field, from string, n *syntax.Node) engine.Conversion {
	if n == nil {
		return nil
	}
	d.c.migrations[migration{f.Name, from}] = n
	e := expression{d.c.compileMigration(n, anyType, f), n.Pos}
	if e.Expr == nil {
		return nil
	}
	d.c.fixVars(e.Reads())
	vars := d.c.vars
	return func(old any, now time.Time) (any, error) {
		return e.Eval(fixedEnv{map[string]any{"old": old, "vars": vars}, now})
	}
}

// compileMigration takes the type of the stored value, which only diff knows.
func (c *compiler) compileMigration(n *syntax.Node, old value.Type, f *engine.Field) *exprs.Expr {
	scope := c.constants.With("old", old).Without("state", "a migration sees only `old`, the stored value, and `vars`")
	values := valueCompiler{section: &section{c: c, scope: scope, owner: &c.unowned}, what: "the migration of state." + f.Name}
	return values.expression(n, f.Type)
}

// formerMembers reads the was of a field that stands under an option, after its earlier siblings.
func (d fieldCompiler) formerMembers(option string, siblings *syntax.Node, earlier []value.Field) (names []string) {
	if option != "fields" && d.Has("was") {
		d.Errorf("was", "unused-option", "`was` has no effect under `%s`, which a thread does not store", option)
	}
	for _, word := range d.distinct("was", "a former name") {
		if siblings.Get(word.Text) != nil || slices.ContainsFunc(earlier, func(f value.Field) bool { return slices.Contains(f.Formerly, word.Text) }) {
			d.c.Errorf(word.Pos, "invalid-name", "`was` names a field that is gone, and %s still exists or is another's former name", word.Text)
		}
		names = append(names, word.Text)
	}
	return names
}

// formerNames reads a node's was.
func (n nodeCompiler) formerNames() (names []string) {
	for _, word := range n.distinct("was", "a former name") {
		name := word.Text
		other := slices.IndexFunc(n.c.graph.Nodes, func(node engine.Node) bool { return slices.Contains(node.Was, name) })
		switch {
		case n.c.isNode(name) || !isNodeName(name):
			n.c.Errorf(word.Pos, "invalid-name", "`was` names a node that is gone, and %s is still in use", name)
		case other >= 0:
			n.c.Errorf(word.Pos, "invalid-name", "node %s was %s already; a thread that stopped there can go on at only one", n.c.graph.Nodes[other].Name, name)
		default:
			names = append(names, name)
		}
	}
	return names
}
