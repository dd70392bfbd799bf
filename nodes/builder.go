package nodes

import (
	"maps"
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
	classifierBuilder
	filterBuilder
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
	HasConversation() bool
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
	// Vars is Arguments for the vars of the flow that Flow has returned.
	Vars(option string) Template

	Tool(option string) ToolChoice
	// Tools returns tools for the node to offer to a model.
	Tools(option string) []Toolset
	// OwnTools is Tools for a node that also runs the calls.
	OwnTools(option string) []Toolset
	// Handoffs returns the agents that an option names, for the node to pass to Task.HandOff.
	Handoffs(option string) []Agent
	// ToolChoice is Template for an option that says which of those tools a model must call.
	ToolChoice(option string, tools []Toolset) Template
	// OfferedTools returns, for the node to call when it runs, all that the flow's nodes offer.
	OfferedTools() func() []Toolset
}

// A Field is a state field that a node's option names. The zero Field is none.
type Field struct {
	value.Field

	// Element is set for a list that accumulates, written under for_each. Each
	// item then gives one element, and Type is that of the element.
	Element bool
	// Keyed is set for a map, written under for_each with key. Each item then
	// gives one entry, and Type is that of the entry.
	Keyed bool
	// Partial is set for an object that merges. A write should hold only the
	// keys that were given, so none of Type's is required.
	Partial bool
}

// Write sends v to the field. It does nothing for the zero Field.
func (f Field) Write(task *engine.Task, v any) error {
	if f.Keyed {
		return task.WriteKeyed(f.Name, v)
	}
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

// onlyGiven removes from v the keys that were filled in when given was read as an
// object. In a field that merges, those would overwrite what the field holds.
func (f Field) onlyGiven(v, given any) any {
	entries, isObject := v.(map[string]any)
	if !f.Partial || !isObject {
		return v
	}
	keys := entriesOf(given)
	entries = maps.Clone(entries)
	maps.DeleteFunc(entries, func(key string, _ any) bool {
		_, isGiven := keys[key]
		return !isGiven
	})
	return entries
}

// entriesOf returns an object, which may be JSON text, or else nil.
func entriesOf(v any) map[string]any {
	if text, isText := v.(string); isText {
		v, _ = value.ParseJSON(text)
	}
	entries, _ := v.(map[string]any)
	return entries
}

// optional lets a field be null, and be so if it is absent. A provider's strict
// mode gives a model no other way to leave one out.
func optional(f value.Field) value.Field {
	f.Type.Nullable, f.Required, f.Default = true, false, nil
	return f
}

func withoutNullKeys(v any) map[string]any {
	entries := maps.Collect(maps.All(entriesOf(v)))
	maps.DeleteFunc(entries, func(_ string, entry any) bool { return entry == nil })
	return entries
}

// A Template is an option whose value is computed when the node runs.
type Template interface {
	// Eval returns a value of the option's type. An error names the place in the flow.
	Eval(env Env) (any, error)
}

// An Env supplies the names in an expression. A task is one.
type Env interface {
	Lookup(name string) any
	Now() time.Time
}

// Bind returns env with one more name.
func Bind(env Env, name string, v any) Env { return binding{env, name, v} }

type binding struct {
	Env
	name  string
	value any
}

func (b binding) Lookup(name string) any {
	if name == b.name {
		return b.value
	}
	return b.Env.Lookup(name)
}

// An evaluator keeps the first error of several templates, to be checked once.
type evaluator struct {
	env Env
	err error
}

// eval returns the zero T for an absent option.
func eval[T any](e *evaluator, template Template) T {
	var v any
	if template != nil && e.err == nil {
		v, e.err = template.Eval(e.env)
	}
	typed, _ := v.(T)
	return typed
}

// atTime is an Env in which now() is another time.
type atTime struct {
	Env
	now time.Time
}

func (e atTime) Now() time.Time { return e.now }
