package dsl

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

func compileHTTPTool(t toolCompiler) {
	if t.section = t.group("http"); t.section == nil {
		return
	}
	method, given := t.Constant("method").(string)
	if !given {
		if method = http.MethodGet; t.Has("json") {
			method = http.MethodPost
		}
	}
	address := compileURL(t)
	query, headers, body := compileTextMap(t, "query"), compileHeaders(t), t.Template("json")
	t.entry.setRun(func(ctx context.Context, call *toolCall) (any, error) {
		request := tool.Request{
			Method: method, URL: call.address(address), Key: call.key,
			Query: call.evalMap(query), Headers: call.evalMap(headers), JSON: call.eval(body),
		}
		if call.err != nil {
			return nil, call.err
		}
		return request.Send(ctx, call.keep)
	})
}

// compileURL compiles the option url, and checks that no value from a run can change
// its host.
func compileURL(t toolCompiler) []segment {
	url := t.Template("url")
	if url == nil {
		return nil
	}
	segments := segmentsOf(url)
	fixed := segments
	if i := slices.IndexFunc(segments, func(s segment) bool { return s.fromRun }); i >= 0 {
		fixed = append(slices.Clone(segments[:i]), segment{Template: constant{""}, fromRun: true})
	}
	// Findings must not depend on the environment, so only Flow.Ready sees the real values.
	const placeholder = "http://host"
	placeholders := map[string]any{}
	for _, read := range readsOf(url) {
		if read.Root == "env" {
			placeholders[read.Field] = placeholder
		}
	}
	err := checkOrigin(t, fixed, placeholders)
	switch {
	case errors.Is(err, tool.ErrOpenHost):
		t.Errorf("url", "unsafe-argument", "`url`: %v", err)
	case err != nil && len(placeholders) == 0:
		t.Errorf("url", "invalid-value", "`url`: %v", err)
	case t.entry.unusable == nil && checkOrigin(t, fixed, t.entry.env) != nil:
		t.entry.unusable = evalError{t.pos("url"), errors.New("with the environment's values, this is no http:// or https:// address")}
	}
	return segments
}

func checkOrigin(t toolCompiler, segments []segment, env map[string]any) error {
	call := toolCall{env: t.c.settingsEnv(env)}
	return tool.CheckOrigin(call.address(segments))
}

func (c *toolCall) address(segments []segment) []tool.Piece {
	return lists.Map(segments, func(s segment) tool.Piece { return tool.Piece{Text: value.Text(c.eval(s)), Data: s.fromRun} })
}

func compileHeaders(t toolCompiler) nodes.Template {
	if n := t.value("headers"); n != nil {
		for _, pair := range n.Pairs {
			if !tool.IsHeaderName(pair.Key.Text) {
				t.c.Errorf(pair.Key.Pos, "invalid-name", "%q cannot be the name of a header", pair.Key.Text)
			}
		}
	}
	return compileWithFixedNames(t, "headers")
}

// compileWithFixedNames is compileTextMap for a mapping of which a run may fill in
// only the values, not the keys.
func compileWithFixedNames(t toolCompiler, option string) nodes.Template {
	n := t.value(option)
	if n == nil {
		return nil
	}
	if n.Kind == syntax.String && slices.ContainsFunc(readsUnder(t.scope, n), readsRun) {
		t.Errorf(option, "unsafe-argument", "the names in `%s` must be fixed by the flow; write it as a mapping", option)
	}
	for _, pair := range n.Pairs {
		if slices.ContainsFunc(readsUnder(t.scope, pair.Key), readsRun) {
			t.c.Errorf(pair.Key.Pos, "unsafe-argument", "the names in `%s` must be fixed by the flow", option)
		}
	}
	return compileTextMap(t, option)
}

// compileTextMap compiles a mapping whose scalars are sent as they were written,
// so that 1.10 and 007 are not read as numbers first.
func compileTextMap(t toolCompiler, option string) nodes.Template {
	n := t.value(option)
	if n == nil {
		return nil
	}
	verbatim := *n
	verbatim.Pairs = slices.Clone(n.Pairs)
	for i, pair := range n.Pairs {
		if v := pair.Value; v.IsScalar() && v.Kind != syntax.String && v.Kind != syntax.Null {
			verbatim.Pairs[i].Value = literal(v.Text, v.Pos)
		}
	}
	return t.values(option).setting(&verbatim, t.option(option))
}
