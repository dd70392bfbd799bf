package nodes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

func callSpec() Spec {
	return Spec{
		Type:    "call",
		Summary: "Calls one tool, with no model.",
		Description: "The result is read as the type of `into`: a `string` takes it as it is, and any other type reads it as JSON, " +
			"dropping the keys that it does not declare. A list of fields takes each from the key of its name. " +
			"A `file` or `list<file>` takes the files that the tool gave. Under `for_each`, a result that is a list adds all its elements to a list that appends. " +
			"A refused approval is an error of kind `denied`.",
		Options: []Option{
			{Name: "tool", Kind: ToolName, Required: true, Description: "An entry of `tools`, or `ENTRY/NAME` for a tool of an MCP server."},
			{Name: "args", Kind: Arguments, Description: "The arguments, as `parameter: value`."},
			{Name: "into", Kind: WriteField, Many: true, Description: "Where the result goes."},
		},
		Cacheable:  true,
		Salvage:    true,
		Category:   engine.CategoryTool,
		InRequests: []string{"tool", "args"},
		Example: `version: 1
tools:
  stock:
    parameters:
      sku: string
    http:
      url: https://shop.example.com/stock/${args.sku}
state:
  item:
    type: object
    fields:
      left: int
nodes:
  look_up:
    type: call
    tool: stock
    args:
      sku: ${input}
    into: item
  tell:
    type: reply
    text: We have ${state.item.left} left.
edges:
  - from: START
    to: look_up
  - from: look_up
    to: tell
`,
		Build: buildCall,
	}
}

type callNode struct {
	tool   ToolChoice
	args   Template
	into   []Field
	spread bool
}

func buildCall(b Builder) engine.Action {
	n := &callNode{tool: b.Tool("tool")}
	n.args = b.Arguments("args", n.tool.Parameters)
	n.into, n.spread = b.Fields("into")
	return n.run
}

func (n *callNode) run(ctx context.Context, task *engine.Task) error {
	e := evaluator{env: task}
	args := eval[map[string]any](&e, n.args)
	if e.err != nil {
		return e.err
	}
	tool, err := findTool(ctx, task, []Toolset{n.tool.From}, n.tool.Name)
	if err != nil {
		return err
	}
	outcome, err := tool.call(ctx, task, args, engine.Request{})
	if errors.Is(err, engine.ErrWaiting) {
		return err
	}
	if err != nil {
		return fmt.Errorf("tool %s: %w", tool.Name, err)
	}
	if err := n.store(task, outcome); err != nil {
		return fmt.Errorf("tool %s: %w; the result is saved, and only a new run calls the tool again", tool.Name, err)
	}
	return nil
}

func (n *callNode) store(task *engine.Task, outcome toolOutcome) error {
	result := outcome.result
	if n.spread {
		return n.storeEach(task, result)
	}
	for _, f := range n.into {
		if _, isText := result.(string); isText && outcome.files == nil && f.Type.IsFiles() {
			return toolFailure("type", "the result is text, and state.%s takes a file; use a string field", f.Name)
		}
		if outcome.files != nil && f.Type.IsFiles() {
			if result = value.FileList(outcome.files); f.Type.File && len(outcome.files) == 1 {
				result = outcome.files[0]
			}
		}
		if elements, isList := f.elementsIn(result); isList {
			return task.Write(f.Name, elements)
		}
		v, err := ReadResult(result, f.Type)
		if element, isList := f.Type.Element(); err != nil && isList {
			// A list that accumulates also takes one element. Any other list refuses this write.
			if one, mismatch := ReadResult(result, element); mismatch == nil && f.Write(task, one) == nil {
				return nil
			}
		}
		if err != nil {
			return toolFailure("type", "the result does not fit state.%s: %v", f.Name, err)
		}
		if err := f.Write(task, f.onlyGiven(v, result)); err != nil {
			return err
		}
	}
	return nil
}

func (n *callNode) storeEach(task *engine.Task, result any) error {
	shape, into := value.Type{Kind: value.Object}, slices.Clone(n.into)
	for i := range into {
		f := &into[i]
		if f.Element {
			if _, isList := f.elementsIn(entriesOf(result)[f.Name]); isList {
				f.Type, f.Element = value.ListOf(f.Type), false
			}
		}
		shape.Fields = append(shape.Fields, value.Field{Name: f.Name, Type: f.Type, Required: !f.Type.Nullable})
	}
	object, err := ReadResult(result, shape)
	if err != nil {
		return toolFailure("type", "the result does not fit the fields of `into`: %v", err)
	}
	entries, _ := object.(map[string]any)
	for _, f := range into {
		v := entries[f.Name]
		if f.Partial {
			v = f.onlyGiven(v, entriesOf(result)[f.Name])
		}
		if err := f.Write(task, v); err != nil {
			return err
		}
	}
	return nil
}

// elementsIn reads a result as several elements of a list that gathers under
// for_each, unless one element can itself be a list.
func (f Field) elementsIn(result any) (elements any, isList bool) {
	if _, nests := f.Type.Element(); !f.Element || nests || f.Type.Kind == value.Any {
		return nil, false
	}
	elements, err := ReadResult(result, value.ListOf(f.Type))
	return elements, err == nil
}

// ReadResult reads a tool's result as a t: text as JSON, unless text is what t wants.
func ReadResult(result any, t value.Type) (any, error) {
	if t.Kind == value.String && result != nil {
		return t.Coerce(value.Text(result))
	}
	if text, isText := result.(string); isText {
		var err error
		if result, err = value.ParseJSON(text); err != nil {
			return t.Parse(text)
		}
	}
	return t.Coerce(withoutUndeclared(result, t))
}

// withoutUndeclared drops the keys that t has no field for, at any depth.
func withoutUndeclared(v any, t value.Type) any {
	switch v := v.(type) {
	case []any:
		if element, ok := t.Element(); ok {
			return lists.Map(v, func(item any) any { return withoutUndeclared(item, element) })
		}
	case map[string]any:
		entries := maps.Clone(v)
		for key, entry := range v {
			switch f, declared := t.Field(key); {
			case declared:
				entries[key] = withoutUndeclared(entry, f.Type)
			case t.Kind == value.Map:
				entries[key] = withoutUndeclared(entry, *t.Elem)
			case t.Kind == value.Object:
				delete(entries, key)
			}
		}
		if len(entries) > 0 { // if no key is declared, keep them all, so that the wrong object is an error
			return entries
		}
	}
	return v
}
