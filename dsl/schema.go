package dsl

import (
	"strings"

	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/schema"
	"github.com/graphrun/graphrun/nodes"
)

// Schema returns the JSON Schema of a flow whose nodes are of the given types.
// It knows keys and shapes; names and expressions are for Check to judge.
func Schema(specs []nodes.Spec) []byte {
	definitions := map[string]schema.Schema{
		"type":              typeSchema(),
		schema.Declarations: declarationsSchema(grammar.Member),
	}
	var types, cases []schema.Schema
	for i, spec := range specs {
		name := "node." + spec.Type
		definitions[name] = schema.Object(grammar.Node(&specs[i]), nil).With(schema.Schema{"description": spec.Summary})
		types = append(types, schema.Schema{"const": spec.Type, "description": spec.Summary})
		cases = append(cases, schema.Schema{"if": nodeOfType(schema.Schema{"const": spec.Type}), "then": schema.Ref(name)})
	}
	node := nodeOfType(schema.Schema{"description": "The node type.", "anyOf": types}).With(schema.Schema{"allOf": cases})
	return schema.Document("graphrun flow", schema.Object(grammar.Flow, map[string]schema.Schema{
		"vars":      schema.Types("object"),
		"models":    schema.Named(schema.Object(grammar.Model, nil).Or(schema.Types("string"))),
		"knowledge": schema.Named(schema.Object(grammar.Knowledge, nil)),
		"tools":     schema.Named(schema.Object(grammar.Tool, nil)),
		"state":     declarationsSchema(grammar.Field),
		"nodes":     schema.Named(node),
	}), definitions)
}

func nodeOfType(t schema.Schema) schema.Schema {
	return schema.Types("object").With(schema.Schema{"required": []string{"type"}, "properties": schema.Schema{"type": t}})
}

func declarationsSchema(options []nodes.Option) schema.Schema {
	t := schema.Ref("type")
	return schema.Named(t.Or(schema.Object(options, map[string]schema.Schema{"type": t})))
}

// typeSchema lists the usual types for completion. A pattern cannot count
// brackets, so it lets through some that do not pair up.
func typeSchema() schema.Schema {
	var names []string
	for _, kind := range plainKinds {
		names = append(names, kind.String())
	}
	pattern := `^\s*((list|map)<\s*)+(` + strings.Join(names, "|") + `)(\s*>)+\s*$`
	usual := schema.Schema{"enum": append(names, "list<string>", "list<object>", "map<string>", "map<any>")}
	return usual.Or(schema.Types("string").With(schema.Schema{"pattern": pattern}))
}
