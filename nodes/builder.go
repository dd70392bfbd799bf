package nodes

import (
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
)

// An OptionReader is the part of a [Builder] that needs nothing of a run.
type OptionReader interface {
	// Has reports whether the flow gives the option.
	Has(option string) bool
	// Errorf reports a mistake at an option, or at the node if option is "".
	Errorf(option, code, format string, args ...any)
	Constant(option string) any
	Field(option string) Field
}

// A Builder gives a Spec the checked options of one node. For an option that is
// absent and has no default, a method returns the zero value. It does so too
// after reporting a mistake in the option, and the node then never runs.
//
// Only the compiler implements it, and later releases may add methods.
type Builder interface {
	OptionReader
	// With returns a Builder whose expressions also see name. Use Bind to supply it.
	With(name string, t value.Type) Builder

	Template(option string) Template
	Duration(option string) time.Duration
	Declarations(option string) []value.Field
	Group(option string) Builder
	Groups(option string) []Builder

	// Fields also reports whether the fields were written as a list.
	Fields(option string) (fields []Field, isList bool)
	// Conversation returns the field of the user's messages, for the node to add to.
	Conversation() Field
	Assignments(option string) []Assignment
	// Arguments returns a template of a map that holds some of the given fields,
	// and all the required ones. With nil fields, any names are allowed.
	Arguments(option string, fields []value.Field) Template
	Copies(option string, from []value.Field) []Copy
	// Namespace is Template for an option that names long-term memory.
	Namespace(option string, use MemoryUse) Template

	Model(option string) Model
	Reranker(option string) Reranker
	// Embedder returns the entry of models with that name, or nil.
	Embedder(model string) Embedder
	// Retriever also reports whether searching calls a model.
	Retriever(option string) (retriever Retriever, usesModel bool)
	Flow(option string) *engine.Graph

	Tool(option string) ToolChoice
	// Tools returns tools for the node to offer to a model.
	Tools(option string) []Toolset
	// OfferedTools returns, for the node to call when it runs, all that the flow's nodes offer.
	OfferedTools() func() []Toolset
}

// A Field is a state field that a node's option names. The zero Field is none.
type Field struct {
	value.Field

	// Element is set for a list that accumulates, written under for_each. Each
	// item then gives one element, and Type is that of the element.
	Element bool
	// Partial is set for an object that merges. A write should hold only the
	// keys that were given, so none of Type's is required.
	Partial bool
}

// Write sends v to the field. It does nothing for the zero Field.
func (f Field) Write(task *engine.Task, v any) error {
	if f.Name == "" || (f.Element && task.Write(f.Name, []any{v}) == nil) {
		return nil
	}
	return task.Write(f.Name, v)
}

func (f Field) messages(task *engine.Task) []value.Message {
	messages, _ := task.Field(f.Name).([]value.Message)
	return messages
}

// A MemoryUse says which records of a namespace a node reads or writes, so that
// the compiler can warn of a node that may or may not see another's write.
type MemoryUse struct {
	Writes       bool
	Erases       bool // it erases all that it finds, so it reads as well
	Facts, Turns bool
}

// An Assignment is a value for a state field.
type Assignment struct {
	Field string
	Value Template
}

// A Copy takes the value called From to a state field.
type Copy struct {
	To   Field
	From string
	// Passed says that the node passed this same field in, so only the changes are written back.
	Passed bool
}
