package dsl

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// toolKinds are the keys of which a tool has exactly one, unless it only has update.
var toolKinds = []string{"http", "command", "mcp", "knowledge", "memory", "flow", "expr"}

// declareTools leaves out the libraries' tools that no node names. They may need
// fields and variables that this flow does not have.
func (c *compiler) declareTools(n *syntax.Node) {
	c.tools.entries = map[string]*toolEntry{}
	named := sync.OnceValue(c.toolsNamed)
	for _, pair := range c.entries(n, "`tools`") {
		switch {
		case !c.isShared(pair):
			c.declareTool(pair)
		case slices.ContainsFunc(namesOfTool(pair), func(name string) bool { return named()[name] }):
			c.declareSharedTool(pair)
		}
	}
}

// toolsNamed returns the entries and the tools that the nodes' options name.
func (c *compiler) toolsNamed() map[string]bool {
	named := map[string]bool{}
	var visit func(n *syntax.Node, options []nodes.Option)
	visit = func(n *syntax.Node, options []nodes.Option) {
		for _, option := range options {
			for _, item := range n.Get(option.Name).OneOrMany() {
				if entry, _, _ := strings.Cut(item.Text, "/"); option.Kind == nodes.ToolName {
					named[entry] = true
				}
				visit(item, option.Options)
			}
		}
	}
	for _, decl := range c.decls {
		visit(decl.options, decl.spec.Options)
	}
	return named
}

// namesOfTool returns all the names by which a node may mean an entry.
func namesOfTool(pair syntax.Pair) []string {
	names := []string{pair.Key.Text}
	for _, only := range append(pair.Value.Get("only").OneOrMany(), pair.Value.Get("mcp").Get("only").OneOrMany()...) {
		names = append(names, only.Text)
	}
	for _, action := range pair.Value.Get("memory").OneOrMany() {
		names = append(names, pair.Key.Text+"_"+action.Text)
	}
	return names
}

func (c *compiler) declareTool(pair syntax.Pair) {
	name := pair.Key.Text
	if name == "" || strings.Contains(name, "/") {
		c.Errorf(pair.Key.Pos, "invalid-name", "a tool's name cannot be empty, or hold /")
	}
	e := &toolEntry{name: name, tool: &nodes.Tool{ToolSpec: nodes.ToolSpec{Name: name}}}
	e.secrets = c.secretsOf(e)
	c.tools.entries[name] = e
	errorsBefore := len(c.List)
	if s := c.section("tool "+name, pair.Value, pair.Key.Pos, grammar.Tool, c.running); s != nil {
		toolCompiler{s, e}.compile(errorsBefore)
	}
}

// A toolCompiler reads one entry of tools, or a group of its options.
type toolCompiler struct {
	*section
	entry *toolEntry
}

func (t toolCompiler) compile(errorsBefore int) {
	e := t.entry
	kinds := slices.DeleteFunc(slices.Clone(toolKinds), func(kind string) bool { return !t.Has(kind) })
	if len(kinds) == 0 && t.Has("update") {
		kinds = []string{"update"}
	}
	if len(kinds) > 1 {
		t.c.Errorf(t.node.Key(kinds[1]).Pos, "invalid-value", "a tool is of one kind, and this has both `%s` and `%s`", kinds[0], kinds[1])
	} else if len(kinds) == 0 && len(t.c.List) == errorsBefore {
		t.Errorf("", "missing-key", "tool %s needs one of %s, or `update`", e.tool.Name, strings.Join(toolKinds, ", "))
	}
	if len(kinds) != 1 {
		return
	}
	t.startComponent()
	e.guard.Timeout = t.Duration("timeout")
	e.guard.MaxOutput, _ = t.static("max_output").(int)
	t.compileKind(kinds[0])
	t.compileApproval()
	t.compileUpdates()
	e.uses = t.owner.Uses
	t.addMembers()
	if !t.c.List[errorsBefore:].HasErrors() {
		t.reportUnused("in a tool with `" + kinds[0] + "`; remove it")
	}
}

func (t toolCompiler) compileKind(kind string) {
	if kind == "mcp" {
		t.value("description") // allowed as a note: the server describes its own tools
		compileMCPTool(t.withScope(t.c.settings).external(kind))
		return
	}
	t.entry.tool.Description, _ = t.static("description").(string)
	switch kind {
	case "http":
		compileHTTPTool(t.withParameters().external(kind))
	case "command":
		compileCommandTool(t.withParameters().external(kind))
	case "knowledge":
		query := value.Field{Name: "query", Type: stringType, Required: true, Description: "What to look for."}
		compileKnowledgeTool(t.withParameters(query).local())
	case "memory":
		compileMemoryTools(t.local())
	case "flow":
		compileFlowTool(t)
	case "update":
		t.withParameters().local()
	default:
		compileExprTool(t.withParameters().local())
	}
}

func (t toolCompiler) withScope(scope *exprs.Scope) toolCompiler {
	return toolCompiler{t.in(scope), t.entry}
}

// withParameters declares the tool's parameters, and returns a compiler whose
// expressions see them as args.
func (t toolCompiler) withParameters(byDefault ...value.Field) toolCompiler {
	e := t.entry
	e.parameters = append([]value.Field{}, byDefault...)
	if t.Has("parameters") {
		e.parameters = append([]value.Field{}, declareMembers(t.section, "parameters", true)...)
	}
	e.describeParameters()
	return t.withScope(t.scope.With("args", objectOf(e.parameters...)))
}

// describeParameters sets the tool's schema, and its check of arguments.
func (e *toolEntry) describeParameters() {
	shape := objectOf(e.parameters...)
	e.tool.Parameters, e.tool.FileParameters = asModelsSeeIt(shape)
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
}

// asModelsSeeIt returns the schema of parameters, in which a file is its name, and lists those that are files.
func asModelsSeeIt(shape value.Type) (schema json.RawMessage, files []string) {
	shape.Fields = slices.Clone(shape.Fields)
	for i := range shape.Fields {
		f := &shape.Fields[i]
		if !f.Type.IsFiles() {
			continue
		}
		if files = append(files, f.Name); f.Type.File {
			f.Type = value.Type{Kind: value.String, Nullable: f.Type.Nullable}
		} else {
			f.Type.Elem = &stringType
		}
		f.Description = strings.TrimSpace(f.Description + " (by the name that a file has in this conversation)")
	}
	return shape.Schema(), files
}

// external prepares a tool that leaves the process, and so may read the environment.
func (t toolCompiler) external(kind string) toolCompiler {
	if t.scope != t.c.settings {
		t = t.withScope(t.scope.With("env", value.MapOf(stringType)))
	}
	e := t.entry
	e.variables, e.unusable = t.c.variablesUnder(t.scope, "", t.node)
	e.env, t.c.secrets = envOf(e.variables), append(t.c.secrets, e.variables...)
	folder, _ := filepath.Abs(filepath.Dir(t.at.File)) // a command runs there
	e.tool.Target = t.target(kind, folder+value.JSON(e.env))
	return t
}

// local prepares a tool that stays in the process.
func (t toolCompiler) local() toolCompiler {
	t.entry.tool.Target = t.target("local", "")
	return t.withScope(t.scope.Without("env", "env is only for http, command and mcp tools: from here it would reach the state"))
}

// target returns the tool's nodes.Tool.Target: a hash of its definition, of its
// surroundings (the folder and the variables), and of the values that it reads besides
// its arguments. Journals store it, so it must not change between releases.
func (t toolCompiler) target(kind, surroundings string) func(nodes.Env) string {
	definition := sha256.New()
	fmt.Fprint(definition, surroundings)
	hashNode(definition, t.node)
	fixed := t.c.graph.Name + "\x00" + string(definition.Sum(nil))
	reads := readsUnder(t.scope, t.node)
	if n := t.node.Get("expr"); n != nil {
		if e, _ := t.scope.Compile(n.Text); e != nil {
			reads = append(reads, e.Reads()...)
		}
	}
	reads = slices.DeleteFunc(reads, func(r exprs.Read) bool { return r.Root == "args" || r.Root == "env" })
	return func(env nodes.Env) string {
		sum := sha256.New()
		fmt.Fprint(sum, fixed)
		writeValuesRead(sum, reads, env)
		return kind + ":" + hex.EncodeToString(sum.Sum(nil)[:16])
	}
}

func writeValuesRead(w io.Writer, reads []exprs.Read, env nodes.Env) {
	for _, read := range reads {
		v := env.Lookup(read.Root)
		if fields, ok := v.(map[string]any); ok && read.Field != "" {
			v = fields[read.Field]
		}
		fmt.Fprintln(w, value.JSON(v))
	}
}
