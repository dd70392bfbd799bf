package grammar

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// FlowSchema returns the JSON Schema of a flow whose nodes are of the given types.
// It covers keys and shapes. Only the compiler checks names and expressions.
func FlowSchema(specs []nodes.Spec) []byte {
	definitions := map[string]schema{
		"type":                 typeSchema(),
		declarationsDefinition: declarationsSchema(Member),
	}
	var typeNames, cases []schema
	for i, spec := range specs {
		name := "node." + spec.Type
		definitions[name] = flowDialect.object(Node(&specs[i]), nil).with(schema{"description": spec.Summary})
		typeNames = append(typeNames, schema{"const": spec.Type, "description": spec.Summary})
		cases = append(cases, schema{"if": nodeOfType(schema{"const": spec.Type}), "then": ref(name)})
	}
	node := nodeOfType(schema{"description": "The node type.", "anyOf": typeNames}).with(schema{"allOf": cases})
	file := flowDialect.object(Flow, map[string]schema{
		"vars":      types("object"),
		"types":     declarationsSchema(Type),
		"models":    namedMap(flowDialect.object(Model, nil).or(types("string"))),
		"knowledge": namedMap(flowDialect.object(Knowledge, nil)),
		"tools":     namedMap(flowDialect.object(Tool, nil)),
		"state":     declarationsSchema(Field),
		"nodes":     namedMap(node),
	})
	// A file with none of a flow's own keys is a library.
	needed := schema{}
	for _, option := range Flow {
		if !slices.ContainsFunc(Library, func(o nodes.Option) bool { return o.Name == option.Name }) {
			needed[option.Name] = []string{"nodes", "edges"}
		}
	}
	return document("graphrun flow", file.with(schema{"required": []string{"version"}, "dependencies": needed}), definitions)
}

func nodeOfType(t schema) schema {
	return types("object").with(schema{"required": []string{"type"}, "properties": schema{"type": t}})
}

func declarationsSchema(options []nodes.Option) schema {
	t := ref("type")
	return namedMap(t.or(flowDialect.object(options, map[string]schema{"type": t})))
}

// typeSchema lists the usual types for completion. A pattern cannot count brackets
// or know the entries of types, so it lets through some that are wrong.
func typeSchema() schema {
	usual := schema{"enum": append(lists.Map(SimpleTypes, value.Type.String), UsualCollections...)}
	holding := func(name string) string { return `^\s*((list|map)<\s*)*(` + name + `)(\s*>)*\s*$` }
	foreign := schema{"pattern": holding(strings.Join(slices.Sorted(maps.Keys(ForeignTypes)), "|"))}
	return usual.or(types("string").with(schema{"pattern": holding(`[^<>\[\]\s]+`), "not": foreign}))
}

// OptionsSchema returns the JSON Schema of a file whose top level has these options.
func OptionsSchema(title string, options []nodes.Option) []byte {
	return document(title, dialect{}.object(options, nil), nil)
}

// EvalSchema is OptionsSchema for an evaluation, where a template may stand for any part of a turn.
func EvalSchema(options, judge []nodes.Option) []byte {
	d := dialect{templates: true}
	turns := options[slices.IndexFunc(options, func(o nodes.Option) bool { return o.Name == "turns" })]
	return document("graphrun evaluation", d.object(options, map[string]schema{
		"cases":  types("string").or(listOf(types("object"))),
		"scores": namedMap(scalar().or(dialect{}.object(judge, nil))),
		"min":    namedMap(types("number").with(schema{"minimum": 0, "maximum": 1})),
		"turns":  listOf(d.object(turns.Options, nil).or(scalar())).or(template()),
	}), nil)
}

// A schema holds the keywords of a JSON Schema. It is of draft 7, which editors
// support best, and must accept everything that the compiler accepts.
type schema map[string]any

// declarationsDefinition names the definition that options of kind Declarations refer
// to.
const declarationsDefinition = "declarations"

// document returns root, with the definitions that it refers to, as indented JSON.
func document(title string, root schema, definitions map[string]schema) []byte {
	root = root.with(schema{"$schema": "http://json-schema.org/draft-07/schema#", "title": title})
	if len(definitions) > 0 {
		root["definitions"] = definitions
	}
	var text bytes.Buffer
	_ = json.Indent(&text, []byte(value.JSON(root)), "", "  ") // value.JSON writes only valid JSON
	return append(text.Bytes(), '\n')
}

// ref refers to a definition. Draft 7 ignores what stands beside a bare $ref.
func ref(name string) schema {
	return schema{"allOf": []schema{{"$ref": "#/definitions/" + name}}}
}

// with returns s with more keywords.
func (s schema) with(more schema) schema {
	merged := schema{}
	maps.Copy(merged, s)
	maps.Copy(merged, more)
	return merged
}

// or also allows what other allows. Most keywords apply to one JSON type only, so two
// schemas of different types are merged: editors report mistakes in one schema more
// clearly than in an anyOf.
func (s schema) or(other schema) schema {
	ours, _ := s["type"].([]string)
	theirs, _ := other["type"].([]string)
	switch {
	case len(s) == 0:
		return s
	case ours == nil || theirs == nil:
		return schema{"anyOf": []schema{s, other}}
	default:
		return s.with(other).with(types(slices.Concat(ours, theirs)...))
	}
}

// types allows values of the named JSON types.
func types(names ...string) schema { return schema{"type": names} }

// scalar allows any scalar, since the compiler takes its text as written.
func scalar() schema { return types("string", "number", "boolean") }

// namedMap is a mapping whose keys are names that the user chooses.
func namedMap(each schema) schema {
	return types("object").with(schema{"additionalProperties": each, "patternProperties": schema{"^x-": schema{}}})
}

// A dialect says what a kind of file allows besides its options' own forms.
type dialect struct {
	files     bool // {file: PATH} for text
	templates bool // a template for any value
}

var flowDialect = dialect{files: true}

// object is a mapping of options. special replaces the forms of some, by name.
func (d dialect) object(options []nodes.Option, special map[string]schema) schema {
	properties, required := schema{}, []string{}
	for _, option := range options {
		form, isSpecial := special[option.Name]
		if !isSpecial {
			if form = d.formOf(option); d.files && TakesText(&option) {
				form = form.or(fileSchema())
			} else if d.templates {
				form = schema{"anyOf": []schema{form, template()}}
			}
		}
		if option.Required {
			required = append(required, option.Name)
		} else {
			form = form.or(types("null")) // a key with no value is absent
		}
		form = form.with(schema{"description": option.Description})
		if option.Default != nil {
			form["default"] = option.Default
		}
		properties[option.Name] = form
	}
	mapping := namedMap(nil).with(schema{"properties": properties, "additionalProperties": false})
	if len(required) > 0 {
		mapping["required"] = required
	}
	return mapping
}

func fileSchema() schema {
	path := scalar().with(schema{"description": "The file that holds the text, relative to this one."})
	return types("object").with(schema{"properties": schema{"file": path}, "required": []string{"file"}, "additionalProperties": false})
}

func listOf(item schema) schema { return types("array").with(schema{"items": item}) }

func (d dialect) formOf(option nodes.Option) schema {
	switch option.Kind {
	case nodes.Setting, nodes.Constant:
		return d.valueOf(option)
	case nodes.Duration:
		return scalar().with(schema{"pattern": `^[0-9.+][0-9.a-zµμ]*$|\$\{`})
	case nodes.Updates, nodes.Overwrites:
		return types("object")
	case nodes.Arguments:
		return types("object").or(template())
	case nodes.Copies:
		return namedMap(scalar())
	case nodes.Examples:
		return scalar().or(types("object").with(schema{"additionalProperties": scalar().or(listOf(scalar()))}))
	case nodes.Declarations:
		return ref(declarationsDefinition)
	case nodes.Group:
		return d.groupOf(option)
	}
	if option.Many {
		return scalar().or(listOf(scalar()))
	}
	return scalar()
}

func (d dialect) groupOf(option nodes.Option) schema {
	group := d.object(option.Options, nil)
	if option.Type.Kind != value.Any {
		group = group.or(ofType(option.Type, false))
	}
	if option.Many {
		return listOf(group)
	}
	return group
}

func (d dialect) valueOf(option nodes.Option) schema {
	templated := option.Kind == nodes.Setting
	form := ofType(option.Type, templated)
	if option.Type.Kind == value.List {
		element := ofType(*option.Type.Elem, templated)
		if option.Options != nil {
			element = element.or(d.object(option.Options, nil))
			form["items"] = element
		}
		form = schema{"anyOf": []schema{element, form}}
	} else if option.Options != nil {
		form = form.or(d.object(option.Options, nil))
	}
	if option.Min != nil {
		form["minimum"] = *option.Min
	}
	if option.Max != nil {
		form["maximum"] = *option.Max
	}
	return form
}

func template() schema { return types("string").with(schema{"pattern": `\$\{`}) }

// ofType returns the schema of a value of type t. If templated, a template may stand
// at any level. If not, any scalar may stand for text.
func ofType(t value.Type, templated bool) (form schema) {
	switch {
	case len(t.Enum) > 0:
		form = schema{"enum": t.Enum}
	case t.Kind == value.String && templated:
		return types("string")
	case t.Kind == value.String:
		return scalar()
	case t.Kind == value.Int:
		form = types("integer")
	case t.Kind == value.Number:
		form = types("number")
	case t.Kind == value.Bool:
		form = types("boolean")
	case t.Kind == value.List:
		form = listOf(ofType(*t.Elem, templated))
	case t.Kind == value.Map:
		form = types("object").with(schema{"additionalProperties": ofType(*t.Elem, templated)})
	default:
		return schema{}
	}
	if templated {
		return form.or(template())
	}
	return form
}
