package flowtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
)

// A toolRef is a declared tool, a tool of an MCP server, or with no name all of that server's.
type toolRef struct{ server, name string }

// resolveTool reads NAME, SERVER or SERVER/NAME.
func (r *reader) resolveTool(written string, pos diag.Pos) toolRef {
	first, rest, _ := strings.Cut(written, "/")
	var named, listed, open []toolRef
	for _, entry := range r.flow.Entries {
		switch {
		case entry.Name == first && entry.IsServer:
			named = append(named, toolRef{first, rest})
		case entry.Name == first:
			named = append(named, toolRef{"", cmp.Or(rest, first)})
		case slices.Contains(entry.Only, written):
			listed = append(listed, toolRef{entry.Name, written})
		case entry.IsServer && entry.Only == nil && rest == "" && !slices.Contains(open, toolRef{entry.Name, written}):
			open = append(open, toolRef{entry.Name, written})
		}
	}
	switch {
	case named != nil:
		return named[0]
	case listed != nil:
		return listed[0]
	case slices.Contains(r.flow.Tools, written):
		return toolRef{name: written}
	case len(open) == 1:
		return open[0]
	case open != nil:
		r.Errorf(pos, "unknown-tool", "%q could be a tool of %s or of %s; write it as SERVER/NAME", written, open[0].server, open[1].server)
	default:
		names := slices.Concat(r.flow.Tools, lists.Map(r.flow.Entries, func(e inspect.ToolEntry) string { return e.Name }))
		r.Errorf(pos, "unknown-tool", "the flow has no tool %q%s", written, diag.Spelling(written, slices.Compact(slices.Sorted(slices.Values(names))), "expected one of"))
	}
	return toolRef{}
}

// liveTool refuses a name that two tools have, since the other might do harm.
func (r *reader) liveTool(n *syntax.Node) toolRef {
	ref := r.resolveTool(strings.TrimPrefix(n.Text, toolPrefix), n.Pos)
	namesakes := slices.DeleteFunc(slices.Clone(r.flow.Entries), func(e inspect.ToolEntry) bool { return e.Name != cmp.Or(ref.server, ref.name) })
	if i := slices.IndexFunc(namesakes, func(e inspect.ToolEntry) bool { return e.Pos != namesakes[0].Pos }); i >= 0 {
		r.Errorf(n.Pos, "invalid-name", "two tools are called %s, at %s and at %s; rename one, so that only the one you mean is live", namesakes[0].Name, namesakes[0].Pos, namesakes[i].Pos)
	}
	return ref
}

// leavesOut starts an MCP server only if it, or one of its tools, is live.
func (r *evalRun) leavesOut(server string, only []string) (leftOut bool, offered []string, claimsAll bool) {
	if slices.ContainsFunc(r.live, func(ref toolRef) bool { return ref.server == server }) {
		return false, nil, false
	}
	offered = only
	for _, ref := range r.mocked {
		if only == nil && ref.server == server && !slices.Contains(offered, ref.name) {
			offered = append(offered, ref.name)
		}
	}
	r.notifyOnce(fmt.Sprintf("the MCP server %s is not live, so a model sees only these of its tools, without descriptions or parameters: %s", server, cmp.Or(strings.Join(offered, ", "), "none")))
	// A call to a name that it might have fails its case, unless a live server might have that name too.
	return true, offered, !slices.ContainsFunc(r.live, func(ref toolRef) bool { return ref.server != "" })
}

// callForReal asks a model, or calls a tool that is live.
func (env *mockEnvironment) callForReal(ctx context.Context, call engine.Call, next engine.Caller) (any, error) {
	t := env.run.trial
	env.mu.Lock()
	var err error
	if env.failures != nil {
		err = errNoAnswer // the case has failed, so nothing more is worth paying for
	} else if call.Kind == engine.ToolCall && !t.isLive(call) {
		err = env.failf("%s was not made, as the tool is neither mocked nor live; add `%s%s: …` under mock, or name it in live", describe(call), toolPrefix, call.Name)
	}
	env.mu.Unlock()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	response, err := next(ctx, call)
	if call.Kind == engine.ToolCall {
		t.toolTime += time.Since(began)
	}
	return response.Value, err
}

func (t *trial) isLive(call engine.Call) bool {
	server := t.servers[call.Target]
	if server == "" && strings.HasPrefix(call.Target, "mcp:") { // of a server that was left out
		return false
	}
	return slices.Contains(t.live, toolRef{server, call.Name}) || server != "" && slices.Contains(t.live, toolRef{server: server})
}
