package dsl

import (
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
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
	))
}

// fixedEnv supplies the names that do not belong to a run.
type fixedEnv struct {
	names map[string]any
	now   time.Time
}

func (e fixedEnv) Lookup(name string) any { return e.names[name] }
func (e fixedEnv) Now() time.Time         { return e.now }
