// Package manual describes node types from their specs: for a terminal, as
// Markdown, and as JSON.
package manual

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/nodes"
)

// A Page describes one node type.
type Page struct {
	Type        string   `json:"type"`
	Summary     string   `json:"summary"`
	Description string   `json:"description"` // Markdown
	Options     []Option `json:"options"`
	Common      []Option `json:"common_options"` // those of the language that it takes
	Example     string   `json:"example"`
}

// An Option is one key. Those of a group follow it, as GROUP.NAME.
type Option struct {
	Name        string `json:"name"`
	Takes       string `json:"takes"`
	Required    bool   `json:"required"`
	Default     any    `json:"default"`
	Description string `json:"description"`
}

// Pages returns a page for each spec.
func Pages(specs []nodes.Spec) []Page {
	pages := make([]Page, len(specs))
	for i, spec := range specs {
		pages[i] = Page{
			Type: spec.Type, Summary: spec.Summary, Description: spec.Description, Example: spec.Example,
			Options: flatten("", spec.Options), Common: flatten("", grammar.Node(&spec)[len(spec.Options):]),
		}
	}
	return pages
}

// commonOptions returns the options that the language adds, each saying which
// node types take it unless all do.
func commonOptions(pages []Page) []Option {
	options := flatten("", grammar.Node(&nodes.Spec{Cacheable: true}))
	for i := range options {
		var with, without []string
		for _, page := range pages {
			if slices.ContainsFunc(page.Common, func(o Option) bool { return o.Name == options[i].Name }) {
				with = append(with, "`"+page.Type+"`")
			} else {
				without = append(without, "`"+page.Type+"`")
			}
		}
		if len(without) > len(with) {
			options[i].Description += " Only on " + series(with, "and") + "."
		} else if len(without) > 0 {
			options[i].Description += " Not on " + series(without, "or") + "."
		}
	}
	return options
}

func flatten(prefix string, options []nodes.Option) []Option {
	list := []Option{}
	for _, o := range options {
		list = append(list, Option{prefix + o.Name, Takes(o), o.Required, o.Default, o.Description})
		list = append(list, flatten(prefix+o.Name+".", o.Options)...)
	}
	return list
}

// Takes says how an option is written.
func Takes(o nodes.Option) string {
	switch o.Kind {
	case nodes.Text:
		return "text"
	case nodes.Setting, nodes.Constant:
		return typeName(o.Type) + bounds(o)
	case nodes.Condition:
		return "expression"
	case nodes.Duration:
		return "duration"
	case nodes.ReadField, nodes.WriteField, nodes.EditField, nodes.ResetField:
		return fieldKinds(o) + orList(o, "field")
	case nodes.Declarations:
		return "typed fields"
	case nodes.Updates, nodes.Overwrites, nodes.Arguments, nodes.Copies:
		return "mapping"
	case nodes.Group:
		if o.Many {
			return "list of mappings"
		}
		if len(o.Type.Enum) > 0 {
			return series(append(enumNames(o.Type), "a mapping"), "or")
		}
		return "mapping"
	case nodes.Examples:
		return "mapping, or path"
	case nodes.FlowFile:
		return "path"
	default:
		return orList(o, "name")
	}
}

func orList(o nodes.Option, one string) string {
	if o.Many {
		return one + ", or a list"
	}
	return one
}

func typeName(t value.Type) string {
	switch {
	case len(t.Enum) > 0:
		return series(enumNames(t), "or")
	case t.Kind == value.List && len(t.Elem.Enum) > 0:
		return "some of " + strings.Join(enumNames(*t.Elem), ", ")
	default:
		return "`" + t.String() + "`"
	}
}

func enumNames(t value.Type) (names []string) {
	for _, v := range t.Enum {
		names = append(names, "`"+value.Text(v)+"`")
	}
	return names
}

func bounds(o nodes.Option) string {
	switch {
	case o.Min != nil && o.Max != nil:
		return fmt.Sprintf(", %v to %v", *o.Min, *o.Max)
	case o.Min != nil:
		return fmt.Sprintf(", from %v", *o.Min)
	case o.Max != nil:
		return fmt.Sprintf(", up to %v", *o.Max)
	default:
		return ""
	}
}

func fieldKinds(o nodes.Option) string {
	var names []string
	for _, kind := range o.Accepts {
		names = append(names, "`"+kind.String()+"`")
	}
	if names == nil {
		return ""
	}
	return series(names, "or") + " "
}

// series returns "a, b or c".
func series(words []string, conjunction string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// need returns "required", the default in code quotes, or "".
func (o Option) need() string {
	switch {
	case o.Required:
		return "required"
	case o.Default != nil:
		return "`" + value.Text(o.Default) + "`"
	default:
		return ""
	}
}

// Explain returns an option's manual, as Markdown.
func Explain(o nodes.Option) string {
	text := fmt.Sprintf("`%s`: %s\n\n%s", o.Name, Takes(o), o.Description)
	if o.Required {
		text += "\n\nRequired."
	} else if o.Default != nil {
		text += "\n\nBy default `" + value.Text(o.Default) + "`."
	}
	return text
}
