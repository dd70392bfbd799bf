package dsl

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

// bareScope offers no names. It lists those of the language, so that using one in the
// wrong place gets an error that says where it belongs.
func bareScope() *exprs.Scope {
	const fixed = " is not known here: this value is fixed before any run"
	return exprs.NewScope().
		Without("state", "state"+fixed).
		Without("input", "input"+fixed).
		Without("run", "run"+fixed).
		Without("vars", "a var cannot use another").
		Without("item", "item exists only inside a node with for_each").
		Without("index", "index exists only inside a node with for_each").
		Without("answer", "answer exists only in the check of an ask node").
		Without("args", "args exists only inside a tool's definition").
		Without("result", "result exists only in a tool's update").
		Without("match", "match exists only inside a memory rule").
		Without("env", "env exists only under models, knowledge and tools, so that secrets never reach the state")
}

func objectOf(fields ...value.Field) value.Type {
	return value.Type{Kind: value.Object, Fields: fields}
}

// namesType returns an object with the names under a top-level key, or any if those
// are not known.
func (c *compiler) namesType(key string, fields []value.Field) value.Type {
	if c.unreadable[key] {
		return anyType
	}
	return objectOf(fields...)
}

// runScope returns the names that nodes and edges see.
func (c *compiler) runScope() *exprs.Scope {
	visits := make([]value.Field, len(c.decls))
	nodeName := stringType
	for i := range c.decls {
		name := c.decls[i].name
		visits[i], nodeName.Enum = value.Field{Name: name, Type: intType}, append(nodeName.Enum, name)
	}
	caught := objectOf(
		value.Field{Name: "node", Type: nodeName},
		value.Field{Name: "index", Type: anyType},
		value.Field{Name: "kind", Type: c.errorKind},
		value.Field{Name: "message", Type: stringType},
	)
	return c.constants.With("state", c.namesType("state", stateFields(c.graph))).With("input", stringType).With("run", objectOf(
		value.Field{Name: "thread", Type: stringType},
		value.Field{Name: "user", Type: stringType},
		value.Field{Name: "step", Type: intType},
		value.Field{Name: "visits", Type: c.namesType("nodes", visits)},
		value.Field{Name: "errors", Type: value.ListOf(caught)},
		value.Field{Name: "usage", Type: objectOf(
			value.Field{Name: "calls", Type: intType},
			value.Field{Name: "input_tokens", Type: intType},
			value.Field{Name: "cached_tokens", Type: intType},
			value.Field{Name: "output_tokens", Type: intType},
			value.Field{Name: "total_tokens", Type: intType},
			value.Field{Name: "cost", Type: value.Type{Kind: value.Number, Nullable: true}},
		)},
	))
}

// fixedEnv supplies the names that do not belong to a run.
type fixedEnv struct {
	names map[string]any
	now   time.Time
}

func (e fixedEnv) Lookup(name string) any { return e.names[name] }
func (e fixedEnv) Now() time.Time         { return e.now }

func (c *compiler) declareVars(n *syntax.Node) {
	c.vars, c.overrides, c.graph.FixedVars = map[string]any{}, map[string]any{}, map[string]any{}
	bare := &section{c: c, scope: bareScope(), owner: &c.unowned}
	for _, pair := range c.entries(n, "`vars`") {
		name := pair.Key.Text
		values := valueCompiler{section: bare, what: "vars." + name}
		v := c.evalNow(values.setting(pair.Value, &nodes.Option{}), pair.Value)
		c.graph.Vars = append(c.graph.Vars, value.Field{Name: name, Type: typeOf(v), Default: v})
		c.vars[name] = v
		if passed, isPassed := c.passedVars[name]; isPassed {
			if fitted, err := typeOf(v).Coerce(passed); err == nil { // else the caller reports it
				c.vars[name] = fitted
			}
		}
	}
	if c.parent == nil {
		c.overrideErr = c.overrideVars()
	}
	c.constants = bare.scope.With("vars", c.namesType("vars", c.graph.Vars))
	c.settings = c.constants.With("env", value.MapOf(stringType))
}

// fixVars records that the vars among reads are built into the graph, so that a run
// cannot override them.
func (c *compiler) fixVars(reads []exprs.Read) {
	for _, read := range reads {
		switch v, declared := c.vars[read.Field]; {
		case read.Root != "vars":
		case read.Field == "":
			maps.Copy(c.graph.FixedVars, c.vars)
		case declared:
			c.graph.FixedVars[read.Field] = v
		}
	}
}

func (c *compiler) overrideVars() error {
	declared := objectOf(c.graph.Vars...)
	for _, name := range sortedKeys(c.Vars) {
		f, ok := declared.Field(name)
		if !ok {
			return fmt.Errorf("%s has no var %q%s", c.source.Path, name, spell.HintOrList(name, fieldNames(c.graph.Vars), "its vars are"))
		}
		v, err := syntax.ParseAs(f.Type, c.Vars[name])
		if err != nil {
			return fmt.Errorf("vars.%s: %w", name, err)
		}
		c.vars[name], c.overrides[name] = v, v
	}
	return nil
}

// typeOf returns the type that a var takes from its value.
func typeOf(v any) value.Type {
	switch v := v.(type) {
	case string:
		return stringType
	case int:
		return intType
	case float64:
		return value.Type{Kind: value.Number}
	case bool:
		return boolType
	case []any:
		return value.ListOf(commonType(v))
	case map[string]any:
		return value.MapOf(commonType(slices.Collect(maps.Values(v))))
	default:
		return anyType
	}
}

func commonType(values []any) value.Type {
	types := slices.CompactFunc(lists.Map(values, typeOf), func(a, b value.Type) bool { return reflect.DeepEqual(a, b) })
	if len(types) != 1 {
		return anyType
	}
	return types[0]
}
