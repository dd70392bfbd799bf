package dsl

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

// mcpTools are all or some of an MCP server's tools.
type mcpTools struct {
	entry     *toolEntry
	server    *tool.Server
	only      []string // nil means all
	offline   bool
	offered   []string // if it is offline
	claimsAll bool     // it then takes calls to other names too
}

func compileMCPTool(t toolCompiler) {
	e := t.entry
	e.server = &mcpTools{entry: e, offline: t.c.Offline || t.c.replay != nil}
	group := toolCompiler{t.group("mcp"), e}
	if group.section == nil {
		return
	}
	// only and env may stand inside mcp or beside it.
	holding := func(option string) toolCompiler {
		if group.Has(option) {
			return group
		}
		return t
	}
	if only := holding("only"); only.Has("only") {
		if e.server.only = tool.Texts(only.Constant("only")); len(e.server.only) == 0 {
			only.Errorf("only", "invalid-value", "`only` names no tool")
		}
	}
	e.server.offered, e.server.claimsAll = e.server.only, true
	if rule := inspect.ServerRuleOf(t.c.hook); rule != nil {
		e.server.offline, e.server.offered, e.server.claimsAll = rule(e.name, e.server.only)
	}
	t.c.fixVars(readsUnder(t.scope, t.node))
	var config tool.ServerConfig
	call := toolCall{env: t.c.settingsEnv(e.env)}
	transport := "url"
	switch {
	case group.Has("url") == group.Has("command"):
		t.Errorf("mcp", "missing-key", "`mcp` needs either `command` or `url`")
		return
	case group.Has("url"):
		for _, p := range call.address(compileURL(group)) {
			config.URL += p.Text
		}
		config.Headers = call.evalMap(compileHeaders(group))
	default:
		transport = "command"
		config.Program = t.program(&call, compileCommand(group), compileWithFixedNames(holding("env"), "env"))
	}
	group.reportUnused("on a server with `" + transport + "`; remove it")
	if call.err != nil && e.unusable == nil {
		e.unusable = fmt.Errorf("%s: a value under `mcp` cannot be computed", t.pos("mcp"))
	}
	e.server.server = tool.NewServer(config)
	t.c.closers = append(t.c.closers, e.server.server)
}

// Known accepts any allowed name when offline, without asking the server, so that a
// test can mock the tool.
func (m *mcpTools) Known(name string) *nodes.Tool {
	if !m.offline || !m.allows(name) || !m.claimsAll && !slices.Contains(m.offered, name) {
		return nil
	}
	return m.tool(nodes.ToolSpec{Name: name, Parameters: json.RawMessage(`{"type":"object"}`)})
}

func (m *mcpTools) allows(name string) bool { return m.only == nil || slices.Contains(m.only, name) }

func (m *mcpTools) Tools(ctx context.Context, task *engine.Task) ([]*nodes.Tool, error) {
	if m.offline {
		return lists.Map(m.offered, m.Known), nil
	}
	specs, err := m.list(ctx, task)
	if err != nil {
		return nil, err
	}
	var tools []*nodes.Tool
	names := make([]string, len(specs))
	for i, spec := range specs {
		if names[i] = spec.Name; m.allows(spec.Name) {
			tools = append(tools, m.tool(spec))
		}
	}
	for _, name := range m.only {
		if !slices.Contains(names, name) {
			return nil, toolFailure("tool", fmt.Errorf("the MCP server %s has no tool %q%s", m.entry.tool.Name, name, spell.HintOrList(name, names, "its tools are")))
		}
	}
	return tools, nil
}

// list goes through the journal, so that a resumed step makes the same request of its model.
func (m *mcpTools) list(ctx context.Context, task *engine.Task) ([]nodes.ToolSpec, error) {
	e := m.entry
	request := engine.Request{Kind: engine.ReadCall, Name: toolcall.ListingPrefix + e.tool.Name, Target: e.tool.Target(task)}
	answer, err := task.Do(ctx, request, func(ctx context.Context, _ engine.Call) (engine.Response, error) {
		var listed []any
		_, err := e.guarded(ctx, func(ctx context.Context, keep int) (_ any, err error) {
			listed, err = m.server.List(ctx, keep, e.secrets())
			return nil, err
		})
		if err != nil {
			err = toolFailure("tool", fmt.Errorf("tool %s: %w", e.tool.Name, err))
		}
		return engine.Response{Value: listed}, err
	})
	listed, _ := answer.([]any)
	return lists.Map(listed, func(entry any) nodes.ToolSpec {
		t, _ := entry.(map[string]any)
		return nodes.ToolSpec{Name: value.Text(t["name"]), Description: value.Text(t["description"]), Parameters: []byte(value.Text(t["parameters"]))}
	}), err
}

func (m *mcpTools) tool(spec nodes.ToolSpec) *nodes.Tool {
	return &nodes.Tool{
		ToolSpec: spec, Approval: m.entry.tool.Approval, Updates: m.entry.tool.Updates, Target: m.entry.tool.Target,
		Check: func(args map[string]any) (map[string]any, error) {
			if args == nil {
				args = map[string]any{}
			}
			return args, tool.CheckSchema(spec.Parameters, args)
		},
		Run: func(ctx context.Context, task *engine.Task, args map[string]any, key string) (any, error) {
			return m.entry.call(ctx, task, func(ctx context.Context, keep int) (any, error) {
				return m.server.Call(ctx, keep, spec.Name, args, key)
			})
		},
	}
}
