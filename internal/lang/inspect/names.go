package inspect

import (
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// A Kind is the sort of thing that a word stands for.
type Kind uint8

// The kinds of word. A flow declares those up to Type.
const (
	Field Kind = iota
	Var
	Node
	Model
	Knowledge
	Tool
	Type
	File
	Folder
	Key
	Value
	Function
	Keyword
)

// Sections are the top-level keys under which each kind of name is declared.
var Sections = [...]string{Field: "state", Var: "vars", Node: "nodes", Model: "models", Knowledge: "knowledge", Tool: "tools", Type: "types"}

func (k Kind) String() string {
	return [...]string{"field", "var", "node", "model", "knowledge base", "tool", "type", "file", "folder", "key", "value", "function", "keyword"}[k]
}

// Names are what one flow declares, or gets from its libraries.
type Names interface {
	// Declared returns the names of a kind, in the order written.
	Declared(kind Kind) []string
	// Entry returns a name's declaration. Its Key is nil if there is none.
	Entry(kind Kind, name string) syntax.Pair
	// Describe takes a name that has an Entry.
	Describe(kind Kind, name string) Description
	// Accesses returns the nodes and edges that write a field, and those that read it.
	Accesses(field string) (writers, readers []string)
	// Subflows returns the flows that a node may run or, for "", all that the flow runs itself.
	Subflows(node string) []Names
	// Callees returns what stands behind each name by which a model may call a tool.
	Callees() map[string]Callee
}

// A Description is what an editor says about a name.
type Description struct {
	Detail string   // its type, or the like
	Text   string   // its description
	Facts  []string // its other settings, as "reducer: append"
}

// A Callee is an entry of tools, or an agent that takes a handoff.
type Callee struct {
	Kind      Kind
	Name      string
	Offset    int   // of Name in the name that is called
	Arguments Names // the flow whose fields name its arguments, if any
}

// A Reference is one place where a name stands, its declaration included.
type Reference struct {
	Kind        Kind
	Name        string
	Of          Names // nil for a file
	Use         diag.Pos
	Declaration diag.Pos

	// Written is the scalar that holds the name. If Option is set, the name is not written, but is that
	// option's default. Written is then the mapping that lacks the option, and Use is its place.
	Written *syntax.Node
	Option  string
	Dotted  bool // it follows a dot in an expression
	Outside bool // a tool's result has a member of this name
}
