package exprs

import (
	"reflect"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/graphrun/graphrun/engine/value"
)

// A lowerer copies a checked tree into one that expr's compiler takes.
//
// Control flow, let, loops and literals stay as they are. Every operation on a
// value becomes a call of a Go function held in the tree, which is where
// overflow, runes and cost are dealt with. The only name left is $env, for the
// evaluation; the user's own names cannot reach it, as they all gain a prefix.
type lowerer struct {
	*program
	nodes  int  // lowered so far, which sets the cost of one iteration of a loop
	builds bool // whether a list or map is made
}

func (p *program) generate() error {
	l := lowerer{program: p}
	root := l.lower(p.tree)
	if l.builds {
		root = l.metered(p.tree, root, costDeep)
	}
	var err error
	p.code, err = compiler.Compile(&parser.Tree{Node: root}, &conf.Config{ShortCircuit: true})
	return err
}

// invoke calls fn, and attributes a failure to site. fn takes one, two or any
// number of values; expr calls such functions without reflection.
func (l *lowerer) invoke(site ast.Node, fn any, args ...ast.Node) ast.Node {
	callee := &ast.ConstantNode{Value: fn}
	callee.SetType(reflect.TypeOf(fn))
	call := &ast.CallNode{Callee: callee, Arguments: args}
	// The type is a stand-in: it keeps expr from treating the result as a pointer to follow.
	call.SetType(reflect.TypeFor[value.Kind]())
	return l.markSite(site, call)
}

// markSite stores the number of a call site in a node's location, so that an error can
// quote the expression that failed.
func (l *lowerer) markSite(site, n ast.Node) ast.Node {
	l.sites = append(l.sites, site)
	n.SetLocation(file.Location{From: len(l.sites)})
	return n
}

func evaluationNode() ast.Node { return &ast.IdentifierNode{Value: "$env"} }

func localName(name string) string { return "let " + name }

// metered wraps lowered, the code for n, in a charge for the size of its value.
func (l *lowerer) metered(n, lowered ast.Node, c cost) ast.Node {
	sized := kindText | kindList | kindKeyed
	if c == costText {
		sized = kindText
	}
	if text, isText := n.(*ast.StringNode); isText && len(text.Value) < bytesPerUnit || !l.types[n].may(sized) {
		return lowered
	}
	return l.invoke(n, func(ev, v any) any { as[*evaluation](ev).charge(v, c); return v }, evaluationNode(), lowered)
}

func (l *lowerer) operand(n ast.Node, c cost) ast.Node { return l.metered(n, l.lower(n), c) }

func (l *lowerer) condition(n ast.Node) ast.Node { return l.invoke(n, asCondition, l.lower(n)) }

func (l *lowerer) lowerAll(nodes []ast.Node) []ast.Node { return collect(nodes, l.lower) }

func (l *lowerer) lower(n ast.Node) ast.Node {
	l.nodes++
	switch n := n.(type) {
	case *ast.BytesNode:
		return &ast.StringNode{Value: string(n.Value)}
	case *ast.IdentifierNode:
		return l.identifier(n)
	case *ast.ChainNode:
		return l.lower(n.Node)
	case *ast.MemberNode:
		return l.member(n)
	case *ast.SliceNode:
		return l.slice(n)
	case *ast.UnaryNode:
		return l.unary(n)
	case *ast.BinaryNode:
		return l.binary(n)
	case *ast.ConditionalNode:
		return &ast.ConditionalNode{Cond: l.condition(n.Cond), Exp1: l.lower(n.Exp1), Exp2: l.lower(n.Exp2)}
	case *ast.BuiltinNode:
		return l.builtin(n)
	case *ast.CallNode:
		return l.call(n)
	case *ast.VariableDeclaratorNode:
		return &ast.VariableDeclaratorNode{Name: localName(n.Name), Value: l.lower(n.Value), Expr: l.lower(n.Expr)}
	case *ast.SequenceNode:
		return &ast.SequenceNode{Nodes: l.lowerAll(n.Nodes)}
	case *ast.ArrayNode:
		l.builds = true
		return &ast.ArrayNode{Nodes: l.lowerAll(n.Nodes)}
	case *ast.MapNode:
		return l.object(n)
	default: // a literal, or #
		return n
	}
}

func (l *lowerer) identifier(n *ast.IdentifierNode) ast.Node {
	switch _, isRoot := l.roots[n]; {
	case isRoot:
		return l.invoke(n, func(ev any) any { return as[*evaluation](ev).lookup(n.Value) }, evaluationNode())
	case n.Value == "null" && l.types[n] == nullType: // not hidden by a let
		return &ast.NilNode{}
	default:
		return &ast.IdentifierNode{Value: localName(n.Value)}
	}
}

func (l *lowerer) object(n *ast.MapNode) ast.Node {
	const emptyMapUnits = 20 // a Go map takes some 300 bytes
	l.builds, l.nodes = true, l.nodes+emptyMapUnits
	result := &ast.MapNode{}
	for _, pair := range pairs(n) {
		key := pair.Key
		if _, isFixed := key.(*ast.StringNode); !isFixed {
			key = l.invoke(key, func(v any) any { return mapKey(v) }, l.operand(key, costText))
		}
		result.Pairs = append(result.Pairs, &ast.PairNode{Key: key, Value: l.lower(pair.Value)})
	}
	return result
}

func (l *lowerer) member(n *ast.MemberNode) ast.Node {
	if t := l.types[n]; t.records() == value.Memories || t.kind == kindTime && l.types[n.Node].isRecord() {
		return l.invoke(n, func(ev, v any) any { return as[*evaluation](ev).inClockZone(v) }, evaluationNode(), l.fetch(n))
	}
	return l.fetch(n)
}

func (l *lowerer) fetch(n *ast.MemberNode) ast.Node {
	fetch := index
	if isOptional(n) {
		fetch = func(from, key any) any {
			if from == nil {
				return nil
			}
			return index(from, key)
		}
	}
	if _, isFixed := n.Property.(*ast.StringNode); isFixed {
		return l.invoke(n, fetch, l.lower(n.Node), n.Property)
	}
	return l.invoke(n, fetch, l.operand(n.Node, costText), l.operand(n.Property, costText))
}

func (l *lowerer) slice(n *ast.SliceNode) ast.Node {
	optional := isOptional(n)
	bound := func(given ast.Node, otherwise int) ast.Node {
		if given == nil {
			return &ast.IntegerNode{Value: otherwise}
		}
		return l.lower(given)
	}
	return l.invoke(n, func(args ...any) any {
		if args[0] == nil && optional {
			return nil
		}
		return slice(args[0], asInt(args[1]), asInt(args[2]))
	}, l.operand(n.Node, costText), bound(n.From, 0), bound(n.To, maxText))
}

func (l *lowerer) unary(n *ast.UnaryNode) ast.Node {
	switch n.Operator {
	case "-":
		return l.invoke(n, negate, l.lower(n.Node))
	case "+":
		return l.invoke(n, func(v any) any { return requireKind(v, kindNumeric|kindDuration) }, l.lower(n.Node))
	default:
		return &ast.UnaryNode{Operator: n.Operator, Node: l.condition(n.Node)}
	}
}

func (l *lowerer) binary(n *ast.BinaryNode) ast.Node {
	switch n.Operator {
	case "&&", "and", "||", "or":
		return &ast.BinaryNode{Operator: n.Operator, Left: l.condition(n.Left), Right: l.condition(n.Right)}
	case "??":
		// expr would follow a pointer here, which only a time zone is; asZone allows for that.
		return &ast.BinaryNode{Operator: n.Operator, Left: l.lower(n.Left), Right: l.lower(n.Right)}
	case "matches":
		return l.matches(n)
	case "..":
		return l.metered(n, l.invoke(n, numberRange, l.lower(n.Left), l.lower(n.Right)), costShallow)
	case "==", "!=":
		if l.isSmall(n.Left) || l.isSmall(n.Right) {
			return l.invoke(n, operator(n.Operator), l.lower(n.Left), l.lower(n.Right))
		}
		return l.invoke(n, operator(n.Operator), l.operand(n.Left, costDeep), l.operand(n.Right, costDeep))
	case "in":
		return l.invoke(n, func(args ...any) any { return as[*evaluation](args[0]).contains(args[2], args[1]) },
			evaluationNode(), l.operand(n.Left, costText), l.lower(n.Right))
	default:
		return l.invoke(n, operator(n.Operator), l.operand(n.Left, costText), l.operand(n.Right, costText))
	}
}

// isSmall reports whether comparing anything with n is too cheap to charge for.
func (l *lowerer) isSmall(n ast.Node) bool {
	_, isLiteral := literal(n)
	return isLiteral || !l.types[n].may(kindText|kindList|kindKeyed)
}

func (l *lowerer) matches(n *ast.BinaryNode) ast.Node {
	if text, isFixed := n.Right.(*ast.StringNode); isFixed {
		p := compilePattern(text.Value) // the checker has refused a bad one
		return l.invoke(n, func(ev, v any) any { return p.match(as[*evaluation](ev), v) }, evaluationNode(), l.lower(n.Left))
	}
	return l.invoke(n, func(args ...any) any { return matchComputed(as[*evaluation](args[0]), args[1], args[2]) },
		evaluationNode(), l.lower(n.Left), l.lower(n.Right))
}
