package dsl

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

const defaultToolTimeout = time.Minute

// A toolEntry is one entry of tools: a tool, or else a server of tools.
type toolEntry struct {
	tool       *nodes.Tool
	parameters []value.Field // nil if they are not known
	server     *mcpTools
	flow       *compiler // if it is a flow
	asks       bool      // for approval, or in a flow that could not be read

	guard     tool.Guard
	secrets   func() *tool.Secrets
	env       map[string]any  // the variables that it reads
	variables []tool.Variable // the same, with where it reads them
	unusable  error           // one of those is not set
	uses      []check.Use
}

func (e *toolEntry) Known(name string) *nodes.Tool {
	if e.tool.Name == name {
		return e.tool
	}
	return nil
}

func (e *toolEntry) Tools(context.Context, *engine.Task) ([]*nodes.Tool, error) {
	return []*nodes.Tool{e.tool}, nil
}

// guarded does work within the entry's limits, and keeps secrets out of what comes of it.
func (e *toolEntry) guarded(ctx context.Context, work tool.Work) (any, error) {
	if e.unusable != nil {
		return nil, e.unusable
	}
	return e.limits().Run(ctx, work)
}

func (e *toolEntry) limits() tool.Guard {
	guard := e.guard
	guard.Timeout, guard.Secrets = cmp.Or(guard.Timeout, defaultToolTimeout), e.secrets()
	return guard
}

// A toolCall is one call of a declared tool.
type toolCall struct {
	env  nodes.Env
	key  string
	keep int   // see tool.Work
	err  error // of the first template that failed
}

func (c *toolCall) eval(t nodes.Template) (v any) {
	if t != nil && c.err == nil {
		v, c.err = t.Eval(c.env)
	}
	return v
}

func (c *toolCall) evalMap(t nodes.Template) map[string]any {
	entries, _ := c.eval(t).(map[string]any)
	return entries
}

func (e *toolEntry) runs(work func(context.Context, *toolCall) (any, error)) {
	e.tool.Run = func(ctx context.Context, env nodes.Env, args map[string]any, key string) (any, error) {
		return e.guarded(ctx, func(ctx context.Context, keep int) (any, error) {
			return work(ctx, &toolCall{env: nodes.Bind(nodes.Bind(env, "env", e.env), "args", args), key: key, keep: keep})
		})
	}
}

// toolKinds are the keys of which a tool has one.
var toolKinds = []string{"http", "command", "mcp", "knowledge", "flow", "expr"}

func (c *compiler) declareTools(n *syntax.Node) {
	c.tools.entries = map[string]*toolEntry{}
	for _, pair := range c.entries(n, "`tools`") {
		name := pair.Key.Text
		if name == "" || strings.Contains(name, "/") {
			c.Errorf(pair.Key.Pos, "invalid-name", "a tool's name cannot be empty, or hold /")
		}
		e := &toolEntry{tool: &nodes.Tool{ToolSpec: nodes.ToolSpec{Name: name}}}
		e.secrets = c.secretsOf(e)
		c.tools.entries[name] = e
		errorsBefore := len(c.List)
		if s := c.section("tool "+name, pair.Value, pair.Key.Pos, grammar.Tool, c.running); s != nil {
			s.compileTool(e, errorsBefore)
		}
	}
}

func (s *section) compileTool(e *toolEntry, errorsBefore int) {
	kinds := slices.DeleteFunc(slices.Clone(toolKinds), func(kind string) bool { return !s.Has(kind) })
	switch {
	case len(kinds) > 1:
		s.c.Errorf(s.node.Key(kinds[1]).Pos, "invalid-value", "a tool is of one kind, and this has both `%s` and `%s`", kinds[0], kinds[1])
		return
	case len(kinds) == 0 && len(s.c.List) == errorsBefore:
		s.Errorf("", "missing-key", "tool %s needs one of %s", e.tool.Name, strings.Join(toolKinds, ", "))
		return
	case len(kinds) == 0:
		return
	}
	part := s.describe()
	e.tool.Approve, _ = s.static("approve").(bool)
	e.asks = s.Has("approve") && s.value("approve").Value() != false // a var may turn it on
	e.guard.Timeout = s.Duration("timeout")
	e.guard.MaxOutput, _ = s.static("max_output").(int)
	s.compileKind(e, kinds[0])
	e.uses = part.Uses
	if s.c.List[errorsBefore:].HasErrors() {
		return
	}
	for _, option := range s.options {
		if s.Has(option.Name) && !s.asked[option.Name] {
			s.c.Errorf(s.node.Key(option.Name).Pos, "unused-option", "`%s` has no effect in a tool with `%s`; remove it", option.Name, kinds[0])
		}
	}
}

func (s *section) compileKind(e *toolEntry, kind string) {
	if kind == "mcp" {
		s.value("description") // for whoever reads the flow: the server describes its own tools
		s.in(s.c.settings).reaching(e, kind).mcpTool(e)
		return
	}
	e.tool.Description, _ = s.static("description").(string)
	switch kind {
	case "http":
		s.taking(e, nil).withEnv().reaching(e, kind).httpTool(e)
	case "command":
		s.taking(e, nil).withEnv().reaching(e, kind).commandTool(e)
	case "knowledge":
		query := value.Field{Name: "query", Type: stringType, Required: true, Description: "What to look for."}
		s.taking(e, []value.Field{query}).local(e).knowledgeTool(e)
	case "flow":
		s.flowTool(e)
	default:
		s.taking(e, nil).local(e).exprTool(e)
	}
}

// taking declares the tool's parameters, and returns the section in which they are args.
func (s *section) taking(e *toolEntry, byDefault []value.Field) *section {
	e.parameters = append([]value.Field{}, byDefault...)
	if s.Has("parameters") {
		e.parameters = append([]value.Field{}, s.Declarations("parameters")...)
		requireByDefault(e.parameters, s.value("parameters"))
	}
	shape := objectOf(e.parameters...)
	e.tool.Parameters = shape.Schema()
	e.tool.Check = func(args map[string]any) (map[string]any, error) {
		given := map[string]any{}
		maps.Copy(given, args)
		maps.DeleteFunc(given, func(name string, v any) bool { // models write null for what they leave out
			f, declared := shape.Field(name)
			return v == nil && declared && !f.Required && !f.Type.Nullable
		})
		checked, err := shape.Coerce(given)
		entries, _ := checked.(map[string]any)
		return entries, err
	}
	return s.in(s.scope.With("args", shape))
}

// requireByDefault turns the state's rule around, since a missing argument is a mistake.
func requireByDefault(fields []value.Field, declarations *syntax.Node) {
	for i := range fields {
		f, n := &fields[i], declarations.Get(fields[i].Name)
		if n.Get("required") == nil {
			f.Required = !f.Type.Nullable && n.Get("default") == nil
		}
		innermost := f.Type
		for innermost.Elem != nil {
			innermost = *innermost.Elem
		}
		requireByDefault(innermost.Fields, n.Get("fields"))
	}
}

func (s *section) withEnv() *section { return s.in(s.scope.With("env", value.MapOf(stringType))) }
