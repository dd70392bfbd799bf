package dsl

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

func (s *section) httpTool(e *toolEntry) {
	if s = s.group("http"); s == nil {
		return
	}
	method, given := s.Constant("method").(string)
	if !given {
		if method = http.MethodGet; s.Has("json") {
			method = http.MethodPost
		}
	}
	address := s.address(e)
	query, headers, body := s.namedValues("query"), s.headers(), s.Template("json")
	e.runs(func(ctx context.Context, call *toolCall) (any, error) {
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

// address compiles the option url, and holds that no run can choose its host.
func (s *section) address(e *toolEntry) []piece {
	if s.Template("url") == nil {
		return nil
	}
	pieces := s.pieces(s.value("url"))
	fixed := pieces
	if i := slices.IndexFunc(pieces, func(p piece) bool { return p.data }); i >= 0 {
		fixed = append(slices.Clone(pieces[:i]), piece{Template: constant{""}, data: true})
	}
	// A variable's value is for Flow.Ready to judge, since a check must not depend on it.
	const standIn = "http://host"
	standIns := map[string]any{}
	for _, read := range s.readsUnder(s.value("url")) {
		if read.Root == "env" {
			standIns[read.Field] = standIn
		}
	}
	err := s.checkOrigin(fixed, standIns)
	switch {
	case errors.Is(err, tool.ErrOpenHost):
		s.Errorf("url", "unsafe-argument", "`url`: %v", err)
	case err != nil && len(standIns) == 0:
		s.Errorf("url", "invalid-value", "`url`: %v", err)
	case e.unusable == nil:
		if err := s.checkOrigin(fixed, e.env); err != nil {
			e.unusable = evalError{s.pos("url"), errors.New("with the environment's values, this is no http:// or https:// address")}
		}
	}
	return pieces
}

func (s *section) checkOrigin(pieces []piece, env map[string]any) error {
	call := toolCall{env: fixedEnv{map[string]any{"vars": s.c.vars, "env": env}, time.Now()}}
	return tool.CheckOrigin(call.address(pieces))
}

func (c *toolCall) address(pieces []piece) []tool.Piece {
	address := make([]tool.Piece, len(pieces))
	for i, p := range pieces {
		address[i] = tool.Piece{Text: value.Text(c.eval(p)), Data: p.data}
	}
	return address
}

func (s *section) headers() nodes.Template {
	if n := s.value("headers"); n != nil {
		for _, pair := range n.Pairs {
			if !tool.IsHeaderName(pair.Key.Text) {
				s.c.Errorf(pair.Key.Pos, "invalid-name", "%q cannot be the name of a header", pair.Key.Text)
			}
		}
	}
	s.forbidChosenNames("headers")
	return s.namedValues("headers")
}

// forbidChosenNames holds that a run fills in the values of a mapping, and never adds a name.
func (s *section) forbidChosenNames(option string) {
	n := s.value(option)
	if n == nil {
		return
	}
	if n.Kind == syntax.String && slices.ContainsFunc(s.readsUnder(n), isOfRun) {
		s.Errorf(option, "unsafe-argument", "the names in `%s` must be fixed by the flow; write it as a mapping", option)
	}
	for _, pair := range n.Pairs {
		if slices.ContainsFunc(s.readsUnder(pair.Key), isOfRun) {
			s.c.Errorf(pair.Key.Pos, "unsafe-argument", "the names in `%s` must be fixed by the flow", option)
		}
	}
}

// namedValues compiles a mapping whose scalars are sent as they were written,
// so that 1.10 and 007 are not read as numbers first.
func (s *section) namedValues(option string) nodes.Template {
	n := s.value(option)
	if n == nil {
		return nil
	}
	verbatim := *n
	verbatim.Pairs = slices.Clone(n.Pairs)
	for i, pair := range n.Pairs {
		verbatim.Pairs[i].Value = asWritten(pair.Value)
	}
	return s.values(option).setting(&verbatim, s.option(option))
}

func asWritten(n *syntax.Node) *syntax.Node {
	if !n.IsScalar() || n.Kind == syntax.String || n.Kind == syntax.Null {
		return n
	}
	return literal(n.Text, n.Pos)
}
