package dsl

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/exprs"
	"github.com/graphrun/graphrun/internal/model"
	"github.com/graphrun/graphrun/internal/syntax"
	"github.com/graphrun/graphrun/internal/tool"
	"github.com/graphrun/graphrun/nodes"
)

// secretNames are the variables that a flow, with those it runs, reads.
type secretNames struct {
	ofModels, ofTools []string
	find              func() *tool.Secrets
}

// withheld returns the variables that no program inherits.
func (s *secretNames) withheld() []string {
	own := []string{"GRAPHRUN_API_KEY", "GRAPHRUN_DB", "OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"}
	return slices.Concat(own, model.KeyVariables(), s.ofModels)
}

// finder returns a function to call once all is compiled. It covers every
// tool's secrets and the models' too, since a command can come upon any of them.
func (s *secretNames) finder(getenv func(string) string) func() *tool.Secrets {
	if s.find == nil {
		s.find = sync.OnceValue(func() *tool.Secrets {
			var values []string
			for _, name := range slices.Concat(model.KeyVariables(), s.ofModels, s.ofTools) {
				values = append(values, getenv(name))
			}
			return tool.NewSecrets(values...)
		})
	}
	return s.find
}

// noteModelKeys notes the variables that the entries of models authenticate with.
func (c *compiler) noteModelKeys(models *syntax.Node) {
	if models == nil {
		return
	}
	for _, pair := range models.Pairs {
		for _, option := range []string{"api_key", "headers"} {
			env, _ := c.environment(pair.Value.Get(option))
			c.secrets.ofModels = append(c.secrets.ofModels, sortedKeys(env)...)
		}
	}
}

// reaching finishes the outline of a tool that leaves the process.
func (s *section) reaching(e *toolEntry, kind string) *section {
	scoped := *s.c
	scoped.settings = s.scope // the templates here may use args too
	e.env, e.unusable = scoped.environment(s.node)
	s.c.secrets.ofTools = append(s.c.secrets.ofTools, sortedKeys(e.env)...)
	e.tool.Target = s.toolTarget(kind)
	return s
}

// local finishes the outline of a tool that stays in the process.
func (s *section) local(e *toolEntry) *section {
	e.tool.Target = s.toolTarget("local")
	return s.in(s.scope.Without("env", "env is only for http, command and mcp tools: from here it would reach the state"))
}

// toolTarget digests the definition as written, and the values of what it reads
// besides its arguments and the environment.
func (s *section) toolTarget(kind string) func(nodes.Env) string {
	definition := sha256.New()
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
		reads = append(reads, s.readsUnder(pair.Value)...)
	}
	if n.Kind == syntax.String && strings.Contains(n.Text, "${") {
		if e, _ := s.scope.Template(n.Text); e != nil {
			reads = append(reads, e.Reads()...)
		}
	}
	return reads
}

// A piece is one ${…} of a template, or the text between two.
type piece struct {
	nodes.Template
	data bool // it reads something of a run
	free bool // and may be any text, unlike a number or an enum
}

// pieces cuts up a template that compiles, so that what comes from a run can
// be treated apart from what the flow wrote.
func (s *section) pieces(n *syntax.Node) (pieces []piece) {
	for rest := n.Text; rest != ""; {
		before, _, found := strings.Cut(rest, "${")
		unescaped, isEscape := strings.CutSuffix(before, "$")
		if found && isEscape {
			pieces, rest = append(pieces, piece{Template: constant{unescaped + "${"}}), rest[len(before)+len("${"):]
			continue
		}
		if rest = rest[len(before):]; before != "" {
			pieces = append(pieces, piece{Template: constant{before}})
		}
		e, length := s.leadingExpression(rest)
		if e == nil {
			break
		}
		t := e.Type()
		data := slices.ContainsFunc(e.Reads(), isOfRun)
		bounded := len(t.Enum) > 0 || t.Kind == value.Int || t.Kind == value.Number || t.Kind == value.Bool
		pieces, rest = append(pieces, piece{expression{e, n.Pos}, data, data && !bounded}), rest[length:]
	}
	return pieces
}

// leadingExpression finds the ${…} that text starts with: it ends at the first
// brace up to which it compiles.
func (s *section) leadingExpression(text string) (*exprs.Expr, int) {
	for i, b := range []byte(text) {
		if b != '}' {
			continue
		}
		if e, _ := s.scope.Template(text[:i+1]); e != nil {
			return e, i + 1
		}
	}
	return nil, 0
}

func isOfRun(r exprs.Read) bool { return r.Root != "vars" && r.Root != "env" }
