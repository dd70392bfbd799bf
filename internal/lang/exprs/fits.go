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
	if p := e.single; p != nil {
		c := checker{program: p}
		c.fit(p.tree, t)
		return c.problems.sorted()
	}
	var problems problemList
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

// fit descends through branches and literals, to report the exact part of an
// expression that cannot be written to want.
func (c *checker) fit(n ast.Node, want value.Type) {
	if want.Kind == value.Any {
		return
	}
	switch n := n.(type) {
	case *ast.ConditionalNode:
		c.fit(n.Exp1, want)
		c.fit(n.Exp2, want)
		return
	case *ast.VariableDeclaratorNode:
		c.fit(n.Expr, want)
		return
	case *ast.BinaryNode:
		if n.Operator == "??" {
			optional := want
			optional.Nullable = true
			c.fit(n.Left, optional)
			c.fit(n.Right, want)
			return
		}
	case *ast.ArrayNode:
		if element, isList := want.Element(); isList {
			for _, item := range n.Nodes {
				c.fit(item, element)
			}
			return
		}
	case *ast.BuiltinNode:
		if element, isList := want.Element(); isList && n.Name == "map" {
			c.fit(predicateBody(n), element)
			return
		}
	case *ast.MapNode:
		if want.Kind == value.Map || want.Kind == value.Object {
			c.fitEntries(n, want)
			return
		}
	}
	c.fitLeaf(n, want)
}

func (c *checker) fitLeaf(n ast.Node, want value.Type) {
	have := c.types[n]
	v, isLiteral := literal(n)
	if isLiteral && want.Kind == value.Int {
		if _, err := (value.Type{Kind: value.Int}).Coerce(v); err == nil {
			have = intType // 2.0 is whole
		}
	}
	switch why := mismatch(have, want); {
	case why != "":
		c.report(n, codeMismatch, "expected %s, but %s is %s%s", targetName(want), c.quote(n), have, fitHint(have, want, why, c.quote(n)))
	case isLiteral && len(want.Enum) > 0 && !allows(want.Enum, v):
		c.report(n, codeEnum, "%s is not an allowed value%s", c.quote(n), enumHint(want.Enum, v))
	case len(want.Enum) > 0 && len(have.enum) > 0 && !slices.ContainsFunc(have.enum, func(v any) bool { return allows(want.Enum, v) }):
		c.report(n, codeEnum, "%s never has an allowed value%s", c.quote(n), enumHint(want.Enum, nil))
	case !want.Nullable:
		c.require(n, have)
	}
}

func fitHint(have *typ, want value.Type, why, text string) string {
	switch {
	case have.kind == kindNull:
		return "; only a field with nullable: true holds null"
	case why != otherKind:
		return ": " + why
	case have.is(kindKeyed):
		return ""
	default:
		return kindHint(have, flowKinds[want.Kind].read, text)
	}
}

func (c *checker) fitEntries(n *ast.MapNode, want value.Type) {
	var given []string
	complete := true
	for _, pair := range pairs(n) {
		key, isFixed := pair.Key.(*ast.StringNode)
		switch {
		case want.Kind == value.Map:
			c.fit(pair.Value, *want.Elem)
		case !isFixed:
			complete = false
		default:
			given = append(given, key.Value)
			if field, known := writableField(want, key.Value); known {
				c.fit(pair.Value, field)
			} else {
				c.report(key, codeUnknownField, "%s", unknownField(want, key.Value))
			}
		}
	}
	if missing := missingField(want, given); complete && missing != "" {
		c.report(n, codeMismatch, "%s", missing)
	}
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
			field.Type.Enum = slices.Concat(roleType.enum, []any{"human", "ai"})
		}
	}
	return field.Type, known
}

func unknownField(want value.Type, name string) string {
	names := collect(want.Fields, func(field value.Field) string { return field.Name })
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
	if want.Kind == value.Any {
		return ""
	}
	accepted := flowKinds[want.Kind].written
	if recordKind(want) == value.Messages {
		accepted |= kindText // becomes a message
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
		if !known && have.isRecord() && value.IsOccasional(name) {
			continue // Coerce leaves it out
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
