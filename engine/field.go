package engine

import (
	"fmt"
	"maps"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// A Reducer says how a write changes a field.
type Reducer string

// The reducers of the flow language. The zero Reducer is Replace.
const (
	Replace     Reducer = "replace"
	AddMessages Reducer = "add_messages"
	Append      Reducer = "append"
	Union       Reducer = "union"
	Add         Reducer = "add"
	Merge       Reducer = "merge"
	Custom      Reducer = "expr"
)

// A Field is one part of the state.
type Field struct {
	value.Field
	Reducer  Reducer
	Combine  func(old, written any, now time.Time) (any, error) // for Custom
	KeepLast int                                                // 0 keeps all elements
	PerRun   bool                                               // returns to its default at each new run
	Public   Access                                             // for end users

	Was     []Former   // the first that a thread has stored gives the field its value, unless it has one
	Migrate Conversion // for a stored value that no longer fits; may be nil
}

// Access is what end users may do with a field. The zero Access is nothing.
type Access string

// The kinds of access. Whoever may write a field may read it too.
const (
	PublicRead  Access = "read"
	PublicWrite Access = "write"
)

// A Former is a name that a field had in an earlier version of its flow.
type Former struct {
	Name    string
	Convert Conversion // nil keeps the value
}

// A Conversion makes a field's value from one that an earlier version of the flow stored.
type Conversion func(old any, now time.Time) (any, error)

// CheckWrite reports whether v may be written to f through its reducer.
func (f *Field) CheckWrite(v any) error {
	_, err := f.accept(v)
	return err
}

// link checks that the reducer suits the type, and makes the default canonical.
func (f *Field) link() (err error) {
	kind, suits := f.Type.Kind, f.replaces()
	switch f.Reducer {
	case AddMessages:
		suits = kind == value.Messages
	case Append, Union:
		_, suits = f.Type.Element()
	case Add:
		suits = kind == value.Int || kind == value.Number || kind == value.String
	case Merge:
		suits = kind == value.Map || kind == value.Object
	case Custom:
		suits = f.Combine != nil
	}
	if !suits {
		return fmt.Errorf("the reducer %s does not suit the type %s", f.Reducer, f.Type)
	}
	if f.Default != nil {
		f.Default, err = f.Type.Coerce(f.Default)
	}
	return err
}

func (f *Field) replaces() bool { return f.Reducer == Replace || f.Reducer == "" }

// accept checks a write, and returns it in the form that f's reducer takes.
func (f *Field) accept(v any) (any, error) {
	t := f.Type
	if f.Reducer != Custom && !f.replaces() {
		t.Nullable = false
	}
	switch f.Reducer {
	case AddMessages:
		return parseEdits(v)
	case Append, Union:
		return acceptElements(t, v)
	case Merge:
		return acceptEntries(t, v)
	default:
		return t.Coerce(v)
	}
}

// acceptElements takes a list of elements, or else one element.
func acceptElements(list value.Type, v any) (any, error) {
	if _, isList := value.Elements(v); !isList {
		return list.Coerce([]any{v})
	}
	elements, err := list.Coerce(v)
	if err != nil {
		if nested, nestedErr := list.Coerce([]any{v}); nestedErr == nil {
			return nested, nil
		}
	}
	return elements, err
}

// acceptEntries takes some of an object's fields, without filling in the rest.
func acceptEntries(t value.Type, v any) (any, error) {
	if t.Kind != value.Object {
		return t.Coerce(v)
	}
	untyped, err := value.MapOf(value.Type{}).Coerce(v)
	if err != nil {
		return t.Coerce(v)
	}
	given := untyped.(map[string]any)
	optional := value.Type{Kind: value.Object}
	for _, f := range t.Fields {
		f.Required = false
		optional.Fields = append(optional.Fields, f)
	}
	whole, err := optional.Coerce(given)
	if err != nil {
		return nil, err
	}
	entries := whole.(map[string]any)
	maps.DeleteFunc(entries, func(key string, _ any) bool {
		_, written := given[key]
		return !written
	})
	return entries, nil
}
