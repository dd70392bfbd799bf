package exprs

import (
	"github.com/expr-lang/expr/ast"

	"github.com/graphrun/graphrun/engine/value"
)

func (l *lowerer) builtin(n *ast.BuiltinNode) ast.Node {
	switch {
	case isLoop(n.Name):
		return l.loop(n)
	case n.Name == "now":
		return l.invoke(n, func(ev any) any { return as[*evaluation](ev).env.Now() }, evaluationNode())
	default:
		return l.function(n, functions()[n.Name], n.Arguments)
	}
}

func (l *lowerer) call(n *ast.CallNode) ast.Node {
	name := calleeName(n)
	callee, isMethod := n.Callee.(*ast.MemberNode)
	if !isMethod {
		return l.function(n, functions()[name], n.Arguments)
	}
	m, optional := methods()[name], isOptional(n)
	args := append([]ast.Node{l.lower(callee.Node)}, l.arguments(m, n.Arguments)...)
	return l.invoke(n, func(args ...any) any {
		if args[0] == nil && optional {
			return nil
		}
		requireKind(args[0], m.receiver)
		m.verify(args[1:])
		return callMethod(args[0], name, args[1:])
	}, args...)
}

func (l *lowerer) function(n ast.Node, f function, args []ast.Node) ast.Node {
	call := l.invoke(n, func(all ...any) any {
		args := all[1:]
		f.verify(args)
		if f.work != nil {
			as[*evaluation](all[0]).spend(f.work(args))
		}
		return f.run(args)
	}, append([]ast.Node{evaluationNode()}, l.arguments(f, args)...)...)
	if f.cost == costText && !l.types[n].is(kindText|kindList) {
		return call
	}
	l.builds = l.builds || l.types[n].may(kindList|kindKeyed)
	return l.metered(n, call, costShallow)
}

func (l *lowerer) arguments(f function, args []ast.Node) []ast.Node {
	lowered := make([]ast.Node, len(args))
	for i, arg := range args {
		lowered[i] = l.operand(arg, f.cost)
		if records := l.types[arg].records(); f.readsAsText && records != value.Any {
			lowered[i] = l.invoke(arg, func(v any) any { return asRecords(v, records) }, lowered[i])
		}
	}
	return lowered
}

// loop keeps expr's own loops, and charges each iteration for the size of its body.
// sum, sortBy and groupBy become a map and a call, so that sums are exact and orders
// are stable.
func (l *lowerer) loop(n *ast.BuiltinNode) ast.Node {
	list := l.invoke(n.Arguments[0], func(v any) any { return requireKind(v, kindList) }, l.lower(n.Arguments[0]))
	before := l.nodes
	var body ast.Node = &ast.PointerNode{}
	site := ast.Node(n)
	if len(n.Arguments) > 1 {
		site = predicateBody(n)
		body = l.lower(site)
	}
	units := l.nodes - before + 1
	charge := l.invoke(n, func(ev any) any { as[*evaluation](ev).spend(units); return nil }, evaluationNode())
	over := func(name string, list, body ast.Node, rest ...ast.Node) ast.Node {
		predicate := &ast.PredicateNode{Node: &ast.SequenceNode{Nodes: []ast.Node{charge, body}}}
		return l.markSite(n, &ast.BuiltinNode{Name: name, Arguments: append([]ast.Node{list, predicate}, rest...)})
	}
	// withKeys calls fn with the list and its elements' keys. The list is computed once.
	withKeys := func(fn any, rest ...ast.Node) ast.Node {
		saved := &ast.IdentifierNode{Value: "list"} // not a localName, so it hides none of the user's
		keys := over("map", saved, l.metered(site, body, costText))
		return &ast.VariableDeclaratorNode{Name: saved.Value, Value: list, Expr: l.invoke(n, fn, append([]ast.Node{saved, keys}, rest...)...)}
	}
	switch n.Name {
	case "sum":
		return l.invoke(n, sum, over("map", list, body))
	case "groupBy":
		return withKeys(groupBy)
	case "sortBy":
		return withKeys(sortBy, l.lowerAll(n.Arguments[2:])...)
	case "map", "reduce":
		l.builds = true
		return over(n.Name, list, body, l.lowerAll(n.Arguments[2:])...)
	default:
		return over(n.Name, list, l.invoke(site, asCondition, body))
	}
}

func asCondition(v any) any { return requireKind(v, kindBool) }
