package exprs

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// Fits returns the reasons why the result cannot be written to a t, by the rules of
// t.Coerce. A type that is not known before the run is taken to fit.
func (e *Expr) Fits(t value.Type) []Problem {
	var problems problemList
	if p := e.single; p != nil {
		f := fitChecker{p, &problems}
		f.node(p.tree, t)
		return problems.sorted()
	}
	whole := span{0, e.length}
	text, isConstant := e.Constant()
	switch {
	case isConstant && t.Kind == value.String && len(t.Enum) > 0 && !allows(t.Enum, text):
		problems.add(whole, codeEnum, "%q is not an allowed value%s", shorten(value.Text(text), maxMessage), enumHint(t.Enum, text))
	case mismatch(textType, t) == "":
	case isConstant:
		problems.add(whole, codeMismatch, "expected %s, but this is text; an expression is written ${…}", t)
	default:
		problems.add(whole, codeMismatch, "expected %s, but this is text; only a value that is exactly one ${…} keeps its type", t)
	}
	return problems
}

// A fitChecker descends through branches and literals, to report the exact part of an
// expression that does not fit.
type fitChecker struct {
	*program
	problems *problemList
}

func (f fitChecker) report(n ast.Node, code, format string, args ...any) {
	f.problems.add(f.source.span(n), code, format, args...)
}

func (f fitChecker) node(n ast.Node, want value.Type) {
	if want.Kind == value.Any {
		return
	}
	switch n := n.(type) {
	case *ast.ConditionalNode:
		f.node(n.Exp1, want)
		f.node(n.Exp2, want)
		return
	case *ast.VariableDeclaratorNode:
		f.node(n.Expr, want)
		return
	case *ast.BinaryNode:
		if n.Operator == "??" {
			optional := want
			optional.Nullable = true
			f.node(n.Left, optional)
			f.node(n.Right, want)
			return
		}
	case *ast.ArrayNode:
		if element, isList := want.Element(); isList {
			for _, item := range n.Nodes {
				f.node(item, element)
			}
			return
		}
	case *ast.BuiltinNode:
		if element, isList := want.Element(); isList && n.Name == "map" {
			f.node(predicateBody(n), element)
			return
		}
	case *ast.MapNode:
		if want.Kind == value.Map || want.Kind == value.Object {
			f.entries(n, want)
			return
		}
	}
	f.leaf(n, want)
}

func (f fitChecker) leaf(n ast.Node, want value.Type) {
	have := f.types[n]
	v, isLiteral := literal(n)
	if isLiteral {
		if _, err := (value.Type{Kind: value.Int}).Coerce(v); err == nil && want.Kind == value.Int {
			have = intType // 2.0 is whole
		}
	}
	switch why := mismatch(have, want); {
	case why != "":
		f.report(n, codeMismatch, "expected %s, but %s is %s%s", targetName(want), f.source.quote(n), have, f.hint(n, have, want, why))
	case isLiteral && len(want.Enum) > 0 && !allows(want.Enum, v):
		f.report(n, codeEnum, "%s is not an allowed value%s", f.source.quote(n), enumHint(want.Enum, v))
	case len(want.Enum) > 0 && len(have.enum) > 0 && !slices.ContainsFunc(have.enum, func(v any) bool { return allows(want.Enum, v) }):
		f.report(n, codeEnum, "%s never has an allowed value%s", f.source.quote(n), enumHint(want.Enum, nil))
	case have.nullable && !want.Nullable:
		f.report(n, codeNullable, "%s", nullWarning(f.source.quote(n)))
	}
}

func (f fitChecker) hint(n ast.Node, have *typ, want value.Type, why string) string {
	switch {
	case have.kind == kindNull:
		return "; only a field with nullable: true holds null"
	case why != otherKind:
		return ": " + why
	case have.is(kindKeyed):
		return ""
	default:
		return kindHint(have, declared(want).kind, f.source.quote(n))
	}
}

func (f fitChecker) entries(n *ast.MapNode, want value.Type) {
	var given []string
	complete := true
	for _, pair := range pairs(n) {
		key, isFixed := pair.Key.(*ast.StringNode)
		switch {
		case want.Kind == value.Map:
			f.node(pair.Value, *want.Elem)
		case !isFixed:
			complete = false
		default:
			given = append(given, key.Value)
			f.entry(key, pair.Value, want)
		}
	}
	if missing := missingField(want, given); complete && missing != "" {
		f.report(n, codeMismatch, "%s", missing)
	}
}

func (f fitChecker) entry(key *ast.StringNode, n ast.Node, want value.Type) {
	field, known := writableField(want, key.Value)
	if !known {
		f.report(key, codeUnknownField, "%s", unknownField(want, key.Value))
		return
	}
	f.node(n, field)
}

// writableField is want.Field, which for a message also knows its roles and the
// instructions that add_messages takes.
func writableField(want value.Type, name string) (value.Type, bool) {
	field, known := want.Field(name)
	if recordKind(want) == value.Messages {
		switch name {
		case "remove", "remove_all":
			return value.Type{}, true
		case "role":
			field.Type.Enum = slices.Concat(recordTypes()[value.Messages].field(name).enum, []any{"human", "ai"})
		}
	}
	return field.Type, known
}

func unknownField(want value.Type, name string) string {
	names := make([]string, len(want.Fields))
	for i, field := range want.Fields {
		names[i] = field.Name
	}
	return fmt.Sprintf("the %s has no field %q%s", targetName(want), name, spell.Hint(name, names))
}

func missingField(want value.Type, given []string) string {
	for _, field := range want.Fields {
		if field.Required && !slices.Contains(given, field.Name) {
			return fmt.Sprintf("the required field %q is missing", field.Name)
		}
	}
	return ""
}

// recordKind returns the list whose Element t is, or Any.
func recordKind(t value.Type) value.Kind {
	for records, record := range recordTypes() {
		if len(t.Fields) > 0 && &t.Fields[0] == &record.shape.declared.Fields[0] {
			return records
		}
	}
	return value.Any
}

func targetName(want value.Type) string {
	if records := recordKind(want); records != value.Any {
		return recordTypes()[records].String()
	}
	return want.String()
}

// otherKind is the mismatch that the names of the two types already explain.
const otherKind = "the types differ"

// mismatch says why no value of type have can be written to want, or returns "".
func mismatch(have *typ, want value.Type) string {
	var accepted kind
	switch want.Kind {
	case value.Any:
		return ""
	case value.String:
		accepted = kindText | kindTime | kindDuration
	case value.Int:
		accepted = kindInt
	case value.Number:
		accepted = kindNumeric
	case value.Bool:
		accepted = kindBool
	case value.Map, value.Object:
		if accepted = kindKeyed; recordKind(want) == value.Messages {
			accepted |= kindText
		}
	default:
		accepted = kindList
	}
	if want.Nullable {
		accepted |= kindNull
	}
	switch {
	case !have.may(accepted):
		return otherKind
	case have.kind == kindList:
		element, _ := want.Element()
		return mismatch(have.elem, element)
	case have.kind == kindMap && want.Kind == value.Map:
		return mismatch(have.elem, *want.Elem)
	case have.kind == kindObject:
		return objectMismatch(have, want)
	default:
		return ""
	}
}

func objectMismatch(have *typ, want value.Type) string {
	if records := have.shape.records; records != value.Any && records == recordKind(want) {
		return ""
	}
	names := have.shape.fields().names
	for _, name := range names {
		field, known := writableField(want, name)
		if want.Kind == value.Map {
			field, known = *want.Elem, true
		}
		if !known {
			return unknownField(want, name)
		}
		if t := have.field(name); mismatch(t, field) != "" {
			return fmt.Sprintf("its field %q is %s, not %s", name, t, field)
		}
	}
	return missingField(want, names)
}

// NotNull reports a template that is, or may be, null as a whole.
func (e *Expr) NotNull() []Problem {
	switch {
	case e.typ.kind == kindNull:
		return []Problem{{Length: e.length, Code: codeMismatch, Message: "this is always null"}}
	case e.typ.nullable:
		return []Problem{{Length: e.length, Code: codeNullable, Message: nullWarning("this"), Warning: true}}
	}
	return nil
}
