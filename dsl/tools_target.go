package dsl

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/nodes"
)

// external prepares a tool that leaves the process, and so may read the environment.
func (t toolCompiler) external(kind string) toolCompiler {
	if t.scope != t.c.settings {
		t = t.withScope(t.scope.With("env", value.MapOf(stringType)))
	}
	e := t.entry
	e.variables, e.unusable = t.c.variablesUnder(t.scope, "", t.node)
	e.env, t.c.secrets = envOf(e.variables), append(t.c.secrets, e.variables...)
	folder, _ := filepath.Abs(t.c.path(".")) // a command runs there
	e.tool.Target = t.target(kind, folder+value.JSON(e.env))
	return t
}

// local prepares a tool that stays in the process.
func (t toolCompiler) local() toolCompiler {
	t.entry.tool.Target = t.target("local", "")
	return t.withScope(t.scope.Without("env", "env is only for http, command and mcp tools: from here it would reach the state"))
}

// target returns the tool's nodes.Tool.Target: a hash of its definition, of its
// surroundings (the folder and the variables), and of the values that it reads besides
// its arguments. Journals store it, so it must not change between releases.
func (t toolCompiler) target(kind, surroundings string) func(nodes.Env) string {
	definition := sha256.New()
	fmt.Fprint(definition, surroundings)
	hashNode(definition, t.node)
	fixed := t.c.graph.Name + "\x00" + string(definition.Sum(nil))
	reads := readsUnder(t.scope, t.node)
	if n := t.node.Get("expr"); n != nil {
		if e, _ := t.scope.Compile(n.Text); e != nil {
			reads = append(reads, e.Reads()...)
		}
	}
	reads = slices.DeleteFunc(reads, func(r exprs.Read) bool { return r.Root == "args" || r.Root == "env" })
	return func(env nodes.Env) string {
		sum := sha256.New()
		fmt.Fprint(sum, fixed)
		for _, read := range reads {
			v := env.Lookup(read.Root)
			if fields, ok := v.(map[string]any); ok && read.Field != "" {
				v = fields[read.Field]
			}
			fmt.Fprintln(sum, value.JSON(v))
		}
		return kind + ":" + hex.EncodeToString(sum.Sum(nil)[:16])
	}
}
