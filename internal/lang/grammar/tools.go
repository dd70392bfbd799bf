package grammar

import (
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/nodes"
)

var (
	looseMapType = value.MapOf(anyType)

	toolEnvOption     = nodes.Option{Name: "env", Kind: nodes.Setting, Type: looseMapType, Description: "More variables for the program, which inherits no model's key."}
	toolOnlyOption    = nodes.Option{Name: "only", Kind: nodes.Constant, Type: namesType, Description: "The MCP server's tools to use. By default, all."}
	toolHeadersOption = nodes.Option{Name: "headers", Kind: nodes.Setting, Type: looseMapType, Description: "More HTTP headers. A null is left out."}
)

// Tool is an entry of tools.
var Tool = []nodes.Option{
	{Name: "description", Kind: nodes.Text, Description: "What the tool does. The model chooses by this."},
	{Name: "parameters", Kind: nodes.Declarations, Description: "Typed like state fields, and read as `args.NAME`. Each is required unless it is nullable or has a default."},
	{Name: "approve", Kind: nodes.Setting, Type: boolType, Description: "Shows the arguments and waits for a yes before each call."},
	{Name: "timeout", Kind: nodes.Duration, Description: "The longest that a call may take. By default 60s, and no limit for a flow."},
	{Name: "max_output", Kind: nodes.Setting, Type: intType, Min: new(1.0), Max: new(float64(1 << 30)), Default: 100_000, Description: "The bytes of a result after which it is cut."},

	{Name: "http", Kind: nodes.Group, Description: "An HTTP request. The result is the response's body.", Options: []nodes.Option{
		{
			Name: "method", Kind: nodes.Constant, Description: "By default GET, or POST with `json`.",
			Type: value.Type{Kind: value.String, Enum: []any{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"}},
		},
		{Name: "url", Kind: nodes.Text, Required: true, Description: "The address. Arguments are escaped, and may stand only after the host."},
		{Name: "query", Kind: nodes.Setting, Type: looseMapType, Description: "Query parameters. A null is left out, and a list repeats its name."},
		toolHeadersOption,
		{Name: "json", Kind: nodes.Setting, Description: "The body, sent as JSON."},
	}},

	{Name: "command", Kind: nodes.Setting, Type: value.ListOf(anyType), Description: "A program and its arguments, run in the flow's folder with no shell. The result is its output."},
	{Name: "stdin", Kind: nodes.Setting, Description: "The standard input of `command`: text, or a list or mapping as JSON."},
	toolEnvOption,

	{Name: "mcp", Kind: nodes.Group, Description: "The tools of an MCP server, given by `command` or `url`.", Options: []nodes.Option{
		{Name: "command", Kind: nodes.Setting, Type: value.ListOf(anyType), Description: "The program that serves over standard input and output."},
		toolEnvOption,
		{Name: "url", Kind: nodes.Text, Description: "The address of a server that speaks streamable HTTP."},
		toolHeadersOption,
		toolOnlyOption,
	}},
	toolOnlyOption,

	{Name: "knowledge", Kind: nodes.KnowledgeName, Description: "An entry of `knowledge` to search. Without `parameters` the tool takes `query`."},
	{Name: "query", Kind: nodes.Text, Default: "${args.query}", Description: "What to look for in `knowledge`."},
	{Name: "top_k", Kind: nodes.Setting, Type: intType, Min: new(1.0), Default: 4, Description: "The most passages from `knowledge`."},
	{Name: "min_score", Kind: nodes.Setting, Type: value.Type{Kind: value.Number}, Min: new(0.0), Max: new(1.0), Description: "The least score of a passage."},

	{Name: "flow", Kind: nodes.FlowFile, Description: "A flow to run. Without `parameters` the tool takes its required fields."},
	{Name: "with", Kind: nodes.Arguments, Description: "The first values of the flow's fields. By default each argument sets the field of its name."},
	{Name: "result", Kind: nodes.Constant, Type: stringType, Description: "The flow's field that is the result. By default what it says, or else its whole state."},

	{Name: "expr", Kind: nodes.Condition, Description: "An expression whose value is the result."},
}
