package dsl

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// reaching finishes the outline of a tool that leaves the process.
func (s *section) reaching(e *toolEntry, kind string) *section {
	scoped := *s.c
	scoped.settings = s.scope // the templates here may use args too
	e.env, e.unusable = scoped.environment(s.node)
	e.variables = scoped.noteVariables("", s.node)
	folder, _ := filepath.Abs(s.c.path(".")) // a command runs there
	e.tool.Target = s.toolTarget(kind, folder+value.JSON(e.env))
	return s
}

// local finishes the outline of a tool that stays in the process.
func (s *section) local(e *toolEntry) *section {
	e.tool.Target = s.toolTarget("local", "")
	return s.in(s.scope.Without("env", "env is only for http, command and mcp tools: from here it would reach the state"))
}

// toolTarget digests the definition as written, its surroundings, and the values
// of what it reads besides its arguments.
func (s *section) toolTarget(kind, surroundings string) func(nodes.Env) string {
	definition := sha256.New()
	fmt.Fprint(definition, surroundings)
	hashNode(definition, s.node)
	fixed := s.c.graph.Name + "\x00" + string(definition.Sum(nil))
	reads := s.readsUnder(s.node)
	if n := s.node.Get("expr"); n != nil {
		if e, _ := s.scope.Compile(n.Text); e != nil {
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

func (s *section) readsUnder(n *syntax.Node) (reads []exprs.Read) {
	for _, item := range n.Items {
		reads = append(reads, s.readsUnder(item)...)
	}
	for _, pair := range n.Pairs {
		reads = append(append(reads, s.readsUnder(pair.Key)...), s.readsUnder(pair.Value)...)
	}
	if n.Kind == syntax.String && strings.Contains(n.Text, "${") {
		if e, _ := s.scope.Template(n.Text); e != nil {
			reads = append(reads, e.Reads()...)
		}
	}
	return reads
}
