package dsl

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

// mcpTools are all or some of an MCP server's tools.
type mcpTools struct {
	entry   *toolEntry
	server  *tool.Server
	only    []string // nil means all
	offline bool
}

func (s *section) mcpTool(e *toolEntry) {
	e.server = &mcpTools{entry: e, offline: s.c.Offline}
	group := s.group("mcp")
	if group == nil {
		return
	}
	// Beside mcp, only and env mean the same as inside it.
	holding := func(option string) *section {
		if group.Has(option) {
			return group
		}
		return s
	}
	if only := holding("only"); only.Has("only") {
		if e.server.only = tool.Texts(only.Constant("only")); len(e.server.only) == 0 {
			only.Errorf("only", "invalid-value", "`only` names no tool")
		}
	}
	s.c.fixVars(s.readsUnder(s.node))
	var config tool.ServerConfig
	call := toolCall{env: fixedEnv{map[string]any{"vars": s.c.vars, "env": e.env}, time.Now()}}
	switch {
	case group.Has("url") == group.Has("command"):
		s.Errorf("mcp", "missing-key", "`mcp` needs either `command` or `url`")
	case group.Has("url"):
		for _, p := range call.address(group.address(e)) {
			config.URL += p.Text
		}
		config.Headers = call.evalMap(group.headers())
		group.refuse("env", "url")
	default:
		config.Program = s.c.program(&call, group.commandWords(), holding("env").programEnv())
		group.refuse("headers", "command")
	}
	if call.err != nil && e.unusable == nil {
		e.unusable = fmt.Errorf("%s: a value under `mcp` cannot be computed", s.pos("mcp"))
	}
	e.server.server = tool.NewServer(config)
	s.c.closers = append(s.c.closers, e.server.server)
}

func (s *section) refuse(option, because string) {
	if s.Has(option) {
		s.c.Errorf(s.node.Key(option).Pos, "unused-option", "`%s` has no effect on a server with `%s`; remove it", option, because)
	}
}

// Known takes the flow's word for a name when no server may be asked, so that a
// test can mock the tool.
func (m *mcpTools) Known(name string) *nodes.Tool {
	if !m.offline || (m.only != nil && !slices.Contains(m.only, name)) {
		return nil
	}
	return m.tool(nodes.ToolSpec{Name: name, Parameters: json.RawMessage(`{"type":"object"}`)})
}

func (m *mcpTools) Tools(ctx context.Context, task *engine.Task) ([]*nodes.Tool, error) {
	var tools []*nodes.Tool
	if m.offline {
		for _, name := range m.only {
			tools = append(tools, m.Known(name))
		}
		return tools, nil
	}
	specs, err := m.list(ctx, task)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(specs))
	for i, spec := range specs {
		if names[i] = spec.Name; m.only == nil || slices.Contains(m.only, spec.Name) {
			tools = append(tools, m.tool(spec))
		}
	}
	for _, name := range m.only {
		if !slices.Contains(names, name) {
			return nil, failureOfTool("tool", fmt.Errorf("the MCP server %s has no tool %q%s", m.entry.tool.Name, name, spell.HintOrList(name, names, "its tools are")))
		}
	}
	return tools, nil
}

// list goes through the journal, so that a resumed step makes the same request of its model.
func (m *mcpTools) list(ctx context.Context, task *engine.Task) ([]nodes.ToolSpec, error) {
	e := m.entry
	request := engine.Request{Kind: engine.ReadCall, Name: "tools of " + e.tool.Name, Target: e.tool.Target(task)}
	answer, err := task.Do(ctx, request, func(ctx context.Context, _ engine.Call) (engine.Response, error) {
		var listed []any
		_, err := e.guarded(ctx, func(ctx context.Context, keep int) (_ any, err error) {
			listed, err = m.server.List(ctx, keep, e.secrets())
			return nil, err
		})
		if err != nil {
			err = failureOfTool("tool", fmt.Errorf("tool %s: %w", e.tool.Name, err))
		}
		return engine.Response{Value: listed}, err
	})
	listed, _ := answer.([]any)
	specs := make([]nodes.ToolSpec, len(listed))
	for i := range listed {
		t, _ := listed[i].(map[string]any)
		specs[i] = nodes.ToolSpec{Name: value.Text(t["name"]), Description: value.Text(t["description"]), Parameters: []byte(value.Text(t["parameters"]))}
	}
	return specs, err
}

func (m *mcpTools) tool(spec nodes.ToolSpec) *nodes.Tool {
	return &nodes.Tool{
		ToolSpec: spec, Approve: m.entry.tool.Approve, Target: m.entry.tool.Target,
		Check: func(args map[string]any) (map[string]any, error) {
			if args == nil {
				args = map[string]any{}
			}
			return args, tool.CheckSchema(spec.Parameters, args)
		},
		Run: func(ctx context.Context, _ nodes.Env, args map[string]any, key string) (any, error) {
			return m.entry.guarded(ctx, func(ctx context.Context, keep int) (any, error) {
				return m.server.Call(ctx, keep, spec.Name, args, key)
			})
		},
	}
}
