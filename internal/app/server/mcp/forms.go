package mcp

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// multiSelect is the first version of the protocol whose forms can have a list of choices.
const multiSelect = "2025-11-25"

// A form is what a person fills in for one question.
type form struct {
	fields []value.Field
	read   func(content object) string // returns the answer, or nothing
}

// formOf returns nil for a question that takes files, which no form can hold.
func (c *call) formOf(q engine.Question) *form {
	if q.Tool != "" {
		return approvalForm(q)
	}
	field := answerField(c.flow.Graph, q.Node)
	t := field.Type
	switch {
	case t.HoldsFiles():
		return nil
	case t.Kind == value.Object && len(t.Fields) > 0 && !slices.ContainsFunc(t.Fields, func(f value.Field) bool { return !c.fitsForm(f.Type) }):
		return &form{t.Fields, func(content object) string { return value.JSON(content) }}
	case len(t.Enum) > 0:
		field.Type = value.Type{Kind: value.String, Enum: lists.Map(t.Enum, func(v any) any { return value.Text(v) })}
	case t.Kind == value.List && !c.fitsForm(t) && isScalar(*t.Elem):
		choices := strings.Join(lists.Map(t.Elem.Enum, value.Text), ", ")
		field.Type, field.Description = textType, strings.TrimSpace(field.Description+" ("+strings.TrimPrefix(choices+"; separated by commas)", "; "))
	case t.Kind == value.Any:
		field.Type = textType
	case !c.fitsForm(t):
		field.Type, field.Description = textType, strings.TrimSpace(field.Description+" (as JSON with the schema "+string(t.Schema())+")")
	}
	field.Name, field.Required = "answer", true
	return &form{[]value.Field{field}, func(content object) string { return value.Text(content["answer"]) }}
}

// approvalForm has a box to tick, since some clients accept an empty form without showing it.
func approvalForm(q engine.Question) *form {
	approve := value.Field{Name: "approve", Type: flagType, Required: true}
	if args := value.JSON(q.Args); q.Args != nil && !strings.Contains(q.Text, args) {
		approve.Description = "Run " + q.Tool + " with " + args
	}
	return &form{
		[]value.Field{approve, {Name: "reason", Type: textType, Description: "If you refuse: why, or what to do instead"}},
		func(content object) string {
			switch reason := strings.TrimSpace(value.Text(content["reason"])); {
			case content["approve"] == true:
				return "yes"
			case content["approve"] != false:
				return ""
			default:
				return strings.TrimSuffix("no: "+reason, ": ")
			}
		},
	}
}

func isScalar(t value.Type) bool {
	return t.Kind == value.String || t.Kind == value.Int || t.Kind == value.Number || t.Kind == value.Bool
}

// fitsForm reports whether the protocol has a form field of the type.
func (c *call) fitsForm(t value.Type) bool {
	if t.Kind == value.List {
		return t.Elem.Kind == value.String && len(t.Elem.Enum) > 0 && !t.Elem.Nullable && c.message.ProtocolVersion() >= multiSelect
	}
	return isScalar(t) && (t.Kind == value.String || len(t.Enum) == 0)
}

// schema leaves out what the protocol's subset of JSON Schema lacks: null, and additionalProperties.
func (f *form) schema() json.RawMessage {
	fields := lists.Map(f.fields, func(field value.Field) value.Field {
		field.Type.Nullable = false
		return field
	})
	var schema map[string]json.RawMessage                                                // which keeps the order of the properties
	_ = json.Unmarshal(value.Type{Kind: value.Object, Fields: fields}.Schema(), &schema) // it is an object
	delete(schema, "additionalProperties")
	return json.RawMessage(value.JSON(schema))
}

// answerField returns the field into which the node of a name such as parent/child asks.
// It is one of plain text if there is none, or if the name could mean several.
func answerField(graph *engine.Graph, node string) value.Field {
	found := answerFields(graph, node)
	if len(found) == 0 || found[0].Type.Kind == value.Messages || slices.ContainsFunc(found, func(f value.Field) bool { return !reflect.DeepEqual(f, found[0]) }) {
		return value.Field{Type: textType}
	}
	found[0].Type.Nullable = false
	return found[0]
}

func answerFields(graph *engine.Graph, path string) (found []value.Field) {
	name, child, nested := strings.Cut(path, "/")
	at := slices.IndexFunc(graph.Nodes, func(n engine.Node) bool { return n.Name == name })
	if at < 0 {
		return nil
	}
	if !nested {
		field, _ := graph.Field(graph.Nodes[at].AnswerField)
		if field.Name == "" {
			field.Type = textType
		}
		return []value.Field{field.Field}
	}
	for _, subflow := range graph.Nodes[at].Subflows {
		found = append(found, answerFields(subflow, child)...)
	}
	return found
}
