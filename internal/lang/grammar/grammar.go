// Package grammar lists the keys of the flow language, apart from those of the
// node types, and generates JSON Schemas from such lists. The compiler and the
// manual read the same lists.
package grammar

import (
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/nodes"
)

var (
	anyType    = value.Type{}
	stringType = value.Type{Kind: value.String}
	intType    = value.Type{Kind: value.Int}
	numberType = value.Type{Kind: value.Number}
	boolType   = value.Type{Kind: value.Bool}
	namesType  = value.ListOf(stringType)
)

// Flow is the top level of a file.
var Flow = []nodes.Option{
	{Name: "version", Kind: nodes.Constant, Type: value.Type{Kind: value.Int, Enum: []any{1}}, Required: true, Description: "The version of the flow language."},
	{Name: "name", Kind: nodes.Constant, Type: stringType, Description: "Threads belong to a flow by this name. By default, the file's name without its extension."},
	{Name: "description", Kind: nodes.Constant, Type: stringType, Description: "What the flow is for."},
	{Name: "use", Kind: nodes.Constant, Type: namesType, Description: "Libraries, whose vars, types, models, knowledge and tools it may use as its own."},
	{Name: "vars", Kind: nodes.Declarations, Description: "Constants, read as `vars.NAME`. `--var` overrides them."},
	{Name: "types", Kind: nodes.Declarations, Description: "Types by name, each declared as a field is."},
	{Name: "models", Kind: nodes.Declarations, Description: "Models by name, each `PROVIDER/NAME` or a mapping. Nodes use `default` unless they name another."},
	{Name: "knowledge", Kind: nodes.Declarations, Description: "Collections of documents to search, by name."},
	{Name: "tools", Kind: nodes.Declarations, Description: "The tools that models and `call` nodes can call, by name."},
	{Name: "state", Kind: nodes.Declarations, Description: "The typed fields that nodes read and write."},
	{Name: "nodes", Kind: nodes.Declarations, Required: true, Description: "The nodes by name. Writes made in one step are reduced in this order."},
	{Name: "edges", Kind: nodes.Group, Many: true, Options: edgeOptions, Required: true, Description: "What runs after what. Of the edges with the same `from`, the first that matches is taken."},
	{Name: "intercept", Kind: nodes.Group, Many: true, Options: interceptOptions, Description: "Messages that cancel any open run and start a new one elsewhere, such as /reset."},
	{Name: "max_steps", Kind: nodes.Setting, Type: intType, Min: new(1.0), Default: 100, Description: "The most steps in one invocation."},
	{Name: "budget", Kind: nodes.Group, Description: "What one run may spend on models, with its subflows, retries and resumes. Reaching it fails the run.", Options: []nodes.Option{
		{Name: "calls", Kind: nodes.Setting, Type: intType, Min: new(1.0), Description: "The most calls of chat models."},
		{Name: "tokens", Kind: nodes.Setting, Type: intType, Min: new(1.0), Description: "The tokens, in and out, after which no call starts."},
		{Name: "cost", Kind: nodes.Setting, Type: numberType, Min: new(0.0), Description: "The cost after which no call starts. Every model then needs a `price`."},
	}},
}

// Shared are the top-level keys whose entries a library passes on.
var Shared = []string{"vars", "types", "models", "knowledge", "tools"}

// Library is the top level of a file that flows use.
var Library = slices.DeleteFunc(slices.Clone(Flow), func(o nodes.Option) bool {
	return o.Name != "version" && o.Name != "description" && o.Name != "use" && !slices.Contains(Shared, o.Name)
})

var edgeOptions = []nodes.Option{
	{Name: "from", Kind: nodes.Constant, Type: namesType, Required: true, Description: "A node or START. Several make a join, which waits for the branches that can still come."},
	{Name: "to", Kind: nodes.Constant, Type: namesType, Required: true, Description: "A node or END. Several start together."},
	{Name: "when", Kind: nodes.Condition, Description: "Sees the state as the whole step left it. The last edge of a `from` has none."},
}

var interceptOptions = []nodes.Option{
	{Name: "when", Kind: nodes.Condition, Required: true, Description: "Sees the new message as `input`."},
	{Name: "to", Kind: nodes.Constant, Type: namesType, Required: true, Description: "Where the new run starts."},
}

var (
	forEachOptions = []nodes.Option{
		{Name: "for_each", Kind: nodes.Condition, Description: "A list. The node runs once for each element, which it sees as `item` and `index`."},
		{
			Name: "concurrency", Kind: nodes.Setting, Type: intType, Min: new(1.0), Default: 8, NoEffect: "without `for_each`",
			Description: "How many items run at a time. Items that write long-term memory run one after another, unless you set this.",
		},
		{Name: "key", Kind: nodes.Text, NotEmpty: true, NoEffect: "without `for_each`", Description: "Files each item's result under this key of `into`, which is then a map."},
	}
	cacheOption = nodes.Option{
		Name: "cache", Kind: nodes.Duration, Description: "For how long the answer is reused when the same user makes the same request.",
	}
	nodeOptions = []nodes.Option{
		{Name: "type", Kind: nodes.Constant, Type: stringType, Required: true, Description: "The node type."},
		{Name: "description", Kind: nodes.Constant, Type: stringType, Description: "What the node is for."},
		{Name: "when", Kind: nodes.Condition, Description: "If false the node is skipped, and counts as finished."},
		{Name: "retry", Kind: nodes.Group, Description: "Tries again after a failure.", Options: []nodes.Option{
			{Name: "attempts", Kind: nodes.Setting, Type: intType, Min: new(1.0), Default: 3, Description: "How many tries in all."},
			{Name: "backoff", Kind: nodes.Duration, Default: "500ms", Description: "The wait before the second try. It doubles each time, up to a minute."},
		}},
		{Name: "timeout", Kind: nodes.Duration, Description: "The longest that one attempt may take."},
		{Name: "on_error", Kind: nodes.Constant, Type: stringType, Description: "What to do after the last attempt fails. `continue` follows the edges as usual, without the failed writes. A node's name goes to that node instead."},
		{Name: "was", Kind: nodes.Constant, Type: namesType, Description: "Its former names, so that threads which stopped at it go on."},
	}
)

// Node returns all that a node of this type takes: the spec's own options, then
// those that the language adds.
func Node(spec *nodes.Spec) []nodes.Option {
	options := make([]nodes.Option, 0, len(spec.Options)+len(nodeOptions)+len(forEachOptions)+1)
	options = append(append(options, spec.Options...), nodeOptions...)
	if !spec.NoForEach && spec.Expand == nil {
		for _, option := range forEachOptions {
			if !slices.ContainsFunc(spec.Options, func(own nodes.Option) bool { return own.Name == option.Name }) {
				options = append(options, option)
			}
		}
	}
	if spec.Cacheable {
		options = append(options, cacheOption)
	}
	return options
}

// TakesText reports whether an option may be given as {file: PATH}.
func TakesText(o *nodes.Option) bool {
	isFreeText := o.Type.Kind == value.String && len(o.Type.Enum) == 0 && o.Name != "type"
	return o.Kind == nodes.Text || (o.Kind == nodes.Constant || o.Kind == nodes.Setting) && isFreeText
}

// SimpleTypes are the types that are written as one word.
var SimpleTypes = []value.Type{
	stringType, intType, numberType, boolType, {Kind: value.String, Date: true}, value.FileType(), {Kind: value.Object}, anyType,
	{Kind: value.Messages}, {Kind: value.Documents}, {Kind: value.Memories},
}

// UsualCollections are the lists and maps that an editor offers.
var UsualCollections = []string{"list<string>", "list<object>", "map<string>", "map<any>"}

// ForeignTypes are what other languages call our types. No entry of types may have such a name.
var ForeignTypes = map[string]string{
	"str": "string", "text": "string", "integer": "int", "float": "number", "double": "number", "boolean": "bool",
	"list": "list<any>", "array": "list<any>", "map": "map<any>", "dict": "map<any>", "json": "any",
}

// Member declares a field of an object, a profile or a tool's parameters.
var Member = append(slices.Clip(Type), nodes.Option{
	Name: "was", Kind: nodes.Constant, Type: namesType, Description: "In an object: its former names, whose stored values it takes over.",
})

// Type is an entry of types.
var Type = []nodes.Option{
	{Name: "type", Kind: nodes.Constant, Type: stringType, Required: true, Description: "string, int, number, bool, date, list<T>, map<T>, object, any, messages, documents, memories, or an entry of `types`."},
	{Name: "description", Kind: nodes.Constant, Type: stringType, Description: "What the field holds. A model that fills it reads this."},
	{Name: "default", Kind: nodes.Setting, Description: "The first value."},
	{Name: "enum", Kind: nodes.Constant, Type: value.ListOf(anyType), Description: "The only values allowed. The first is the default."},
	{Name: "nullable", Kind: nodes.Constant, Type: boolType, Description: "Allows null, which is then the default."},
	{Name: "required", Kind: nodes.Constant, Type: boolType, Description: "Must be given; in the state, when a thread starts."},
	{Name: "fields", Kind: nodes.Declarations, Description: "The fields of an object."},
}

var reducerNames = []any{
	string(engine.Replace), string(engine.AddMessages), string(engine.Append), string(engine.Union), string(engine.Add), string(engine.Merge),
}

// Field declares a field of the state.
var Field = append([]nodes.Option{
	{
		Name: "reducer", Kind: nodes.Group, Type: value.Type{Kind: value.String, Enum: reducerNames},
		Description: "How a write changes the field. By default `add_messages` for messages, else `replace`.",
		Options: []nodes.Option{
			{Name: "expr", Kind: nodes.Condition, Required: true, Description: "The new value, from `old` and `new`."},
		},
	},
	{Name: "keep_last", Kind: nodes.Setting, Type: intType, Min: new(1.0), Description: "Drops the oldest elements beyond this many, at the end of each step."},
	{
		Name: "scope", Kind: nodes.Constant, Type: value.Type{Kind: value.String, Enum: []any{"thread", "run"}}, Default: "thread",
		Description: "With `run`, the field returns to its default at each new run.",
	},
	{
		Name: "public", Kind: nodes.Constant, Type: value.Type{Kind: value.String, Enum: []any{string(engine.PublicRead), string(engine.PublicWrite)}},
		Description: "Lets a server's end users read the field, or also write it.",
	},
	{Name: "was", Kind: nodes.Constant, Description: "Its former name, or a list of them, whose stored value it takes over. `{NAME: EXPRESSION}` converts that value, `old`. `[]` says that the field is new."},
	{Name: "migrate", Kind: nodes.Condition, Description: "Converts a stored value, `old`, that no longer fits the type."},
}, Type...)

// Model is an entry of models.
var Model = []nodes.Option{
	{Name: "model", Kind: nodes.Text, Required: true, Description: "PROVIDER/NAME, such as " + modelapi.ExampleModel + "."},
	{Name: "base_url", Kind: nodes.Text, Description: "The server's address, in place of the provider's."},
	{Name: "api_key", Kind: nodes.Text, Description: "Write `${env.NAME}`. By default the provider's usual variable, unless `base_url` is set."},
	{
		Name: "api", Kind: nodes.Setting, Type: value.Type{Kind: value.String, Enum: []any{"chat", "responses"}},
		Description: "Which of OpenAI's APIs to speak. By default `responses` at OpenAI and Azure, and `chat` elsewhere.",
	},
	{Name: "headers", Kind: nodes.Setting, Type: value.MapOf(stringType), Description: "More HTTP headers."},
	{Name: "extra", Kind: nodes.Setting, Type: value.MapOf(anyType), Description: "More members of the request's body, for what only this provider has."},
	{Name: "timeout", Kind: nodes.Duration, Description: "The longest wait for an answer, or for the next piece of a stream."},
	{Name: "retries", Kind: nodes.Setting, Type: intType, Min: new(0.0), Description: "How often a call is repeated after a temporary failure."},
	{Name: "rpm", Kind: nodes.Setting, Type: numberType, Min: new(0.01), Description: "The most requests in a minute. By default, as many as the server lets through."},
	{Name: "concurrency", Kind: nodes.Setting, Type: intType, Min: new(1.0), Description: "The most requests at once."},
	{Name: "price", Kind: nodes.Group, Description: "What a million tokens cost.", Options: []nodes.Option{
		{Name: "input", Kind: nodes.Setting, Type: numberType, Min: new(0.0), Required: true, Description: "Of input."},
		{Name: "cached", Kind: nodes.Setting, Type: numberType, Min: new(0.0), Description: "Of input that is read from the provider's cache. By default the same as `input`."},
		{Name: "output", Kind: nodes.Setting, Type: numberType, Min: new(0.0), Required: true, Description: "Of output, with thinking. Write 0 for an embedding model."},
	}},
	{Name: "query_prefix", Kind: nodes.Text, Description: "What an embedding model wants before each text that is searched for or classified, such as `\"query: \"`."},
	{Name: "passage_prefix", Kind: nodes.Text, Description: "What an embedding model wants before each passage and memory, such as `\"passage: \"`."},
	{Name: "fallback", Kind: nodes.ModelName, Description: "The entry of `models` to ask if this one fails."},
}

// Knowledge is an entry of knowledge.
var Knowledge = []nodes.Option{
	{
		Name: "files", Kind: nodes.Setting, Type: namesType, Required: true,
		Description: "Folders, files and globs, relative to the flow. An entry may also be a mapping.",
		Options: []nodes.Option{
			{Name: "path", Kind: nodes.Setting, Type: stringType, Required: true, Description: "A folder, file or glob."},
			{Name: "encoding", Kind: nodes.Setting, Type: stringType, Description: "The encoding of its text files, such as gb18030 or windows-1252. By default UTF-8."},
			{Name: "meta", Kind: nodes.Setting, Type: value.MapOf(anyType), Description: "Values for `where` to match. They win over those in the files."},
		},
	},
	{Name: "chunk", Kind: nodes.Group, Description: "How documents are cut into passages.", Options: []nodes.Option{
		{Name: "size", Kind: nodes.Setting, Type: intType, Min: new(1.0), Default: 1000, Description: "The most characters in a passage."},
		{Name: "overlap", Kind: nodes.Setting, Type: intType, Min: new(0.0), Description: "The characters that a passage may share with the one before. By default 15% of `size`."},
	}},
	{
		Name: "language", Kind: nodes.Setting, Type: namesType,
		Description: "The language of the documents, such as de or russian, or a list of them. It brings that language's stems and stop words.",
	},
	{Name: "ocr", Kind: nodes.ModelName, Description: "The entry of `models` that reads pictures and scanned pages."},
	{Name: "embedding", Kind: nodes.ModelName, Description: "The entry of `models` that lets searches go by meaning too."},
	{
		Name: "store", Kind: nodes.Constant, Type: value.Type{Kind: value.String, Enum: []any{"files", "postgres"}}, Default: "files",
		Description: "Where the index is kept: in files on each machine, or once for all in the PostgreSQL database that `--db` names.",
	},
}

// ErrorKinds are the kinds that run.errors can hold with the catalogue's nodes.
var ErrorKinds = []string{"model", "tool", "timeout", "denied", "expression", "type", "conflict", "max_steps", "error"}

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
	{Name: "approve", Kind: nodes.Setting, Type: boolType, Description: "Waits for a person's yes before each call.", Options: []nodes.Option{
		{Name: "when", Kind: nodes.Condition, Description: "Which calls need approval. It sees `args`. By default, all."},
		{Name: "question", Kind: nodes.Text, Description: "What to ask. By default it shows the tool and its arguments."},
		{
			Name: "by", Kind: nodes.Constant, Type: value.Type{Kind: value.String, Enum: []any{engine.ByOperator, engine.ByUser}},
			Description: "Who may give it. By default only the operator, and no end user of a server.",
		},
	}},
	{Name: "update", Kind: nodes.Updates, Description: "Values that go through the fields' reducers after each call. They see `args` and `result`. It may be all that a tool does."},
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

	{Name: "command", Kind: nodes.Setting, Type: value.ListOf(anyType), Description: "A program and its arguments, run with no shell in the folder of this file. The result is its output."},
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
	{Name: "min_score", Kind: nodes.Setting, Type: numberType, Min: new(0.0), Max: new(1.0), Description: "The least score of a passage."},
	{Name: "where", Kind: nodes.Setting, Type: looseMapType, Description: "Only the passages whose `meta` has these values, or that lie in this `folder`. It cannot read `args`."},

	{Name: "flow", Kind: nodes.FlowFile, Description: "A flow to run. Without `parameters` the tool takes its required fields."},
	{Name: "with", Kind: nodes.Arguments, Description: "The first values of the flow's fields. By default each argument sets the field of its name."},
	{Name: "result", Kind: nodes.Constant, Type: stringType, Description: "The flow's field that is the result. By default what it says, or else its whole state."},

	{
		Name: "memory", Kind: nodes.Constant, Type: value.ListOf(value.Type{Kind: value.String, Enum: []any{"search", "put", "forget"}}),
		Description: "What a model may do with long-term memory. Each is offered as a tool, such as `ENTRY_search`.",
	},
	{Name: "namespace", Kind: nodes.Setting, Type: namesType, Default: []any{"users", "${run.user}"}, Description: "The only memory that those tools reach."},

	{Name: "expr", Kind: nodes.Condition, Description: "An expression whose value is the result."},
}
