package inspect

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// A Choice is something that may be written at the cursor.
type Choice struct {
	Kind        Kind
	Label       string
	Detail, Doc string
	Option      *nodes.Option // of a key

	Typed string // the text before the cursor that it replaces
	Text  string // what it puts there, if that is not Label
	IsKey bool
}

// Choices returns what may be written at syntax.Cursor, each label once.
func (x *Index) Choices() (all []Choice) {
	seen := map[string]bool{}
	for _, offer := range x.offers {
		for _, c := range offer() {
			// A declaration may be offered while it holds the cursor itself.
			c.Detail, c.Doc = strings.ReplaceAll(c.Detail, syntax.Cursor, ""), strings.ReplaceAll(c.Doc, syntax.Cursor, "")
			if !seen[c.Label] && c.Label != "" && !strings.Contains(c.Label, syntax.Cursor) {
				all, seen[c.Label] = append(all, c), true
			}
		}
	}
	return all
}

// Offer records what may be written in the scalar n, if that holds the cursor. typed is its text so far.
func (x *Index) Offer(n *syntax.Node, choices func(typed string) []Choice) {
	if x == nil || x.Completing == "" || !n.IsScalar() {
		return
	}
	if typed, _, found := strings.Cut(n.Text, syntax.Cursor); found {
		x.offers = append(x.offers, func() []Choice { return choices(typed) })
	}
}

// OfferWhole is Offer for choices that are the whole of n, or of an item if n is a list.
func (x *Index) OfferWhole(n *syntax.Node, choices func() []Choice) {
	if x == nil || x.Completing == "" {
		return
	}
	for _, item := range n.OneOrMany() {
		x.Offer(item, func(typed string) []Choice {
			return replacing(typed, slices.DeleteFunc(choices(), func(c Choice) bool {
				return slices.ContainsFunc(n.Items, func(other *syntax.Node) bool { return other.Text == c.Label })
			}))
		})
	}
}

// OfferKeys records the keys that the mapping n may have.
func (x *Index) OfferKeys(n *syntax.Node, choices func() []Choice) {
	if x == nil || x.Completing == "" || n == nil {
		return
	}
	for _, pair := range n.Pairs {
		x.OfferWhole(pair.Key, func() []Choice {
			isPast := strings.Contains(pair.Key.Text, ":") // its key, and the space is still missing; but tool:NAME is one
			absent := slices.DeleteFunc(choices(), func(c Choice) bool { return n.Key(c.Label) != nil || isPast && !strings.Contains(c.Label, ":") })
			return lists.Map(absent, func(c Choice) Choice { c.IsKey = true; return c })
		})
	}
}

func replacing(typed string, choices []Choice) []Choice {
	return lists.Map(choices, func(c Choice) Choice { c.Typed = typed; return c })
}

// Named returns names of a flow as choices.
func Named(of Names, kind Kind, names []string) []Choice {
	return lists.Map(names, func(name string) Choice {
		if of.Entry(kind, name).Key == nil {
			return Choice{Kind: kind, Label: name}
		}
		d := of.Describe(kind, name)
		return Choice{Kind: kind, Label: name, Detail: d.Detail, Doc: d.Text}
	})
}

// All returns a flow's names of a kind as choices.
func All(of Names, kind Kind) []Choice { return Named(of, kind, of.Declared(kind)) }

// Words returns choices that need no explanation.
func Words(kind Kind, words ...string) []Choice {
	return lists.Map(words, func(word string) Choice { return Choice{Kind: kind, Label: word} })
}

// Members returns the fields of an object as choices.
func Members(fields []value.Field) []Choice {
	return lists.Map(fields, func(f value.Field) Choice {
		return Choice{Kind: Field, Label: f.Name, Detail: exprs.TypeName(f.Type), Doc: f.Description}
	})
}

// Values returns all the values of a type, or of its elements, if they can be listed.
func Values(t value.Type) []Choice {
	switch t.Kind {
	case value.List:
		return Values(*t.Elem)
	case value.Bool:
		return Words(Value, "true", "false")
	}
	return lists.Map(t.Enum, func(v any) Choice {
		c := Choice{Kind: Value, Label: value.Text(v)}
		if text, isText := v.(string); isText && !syntax.IsPlainText(text) {
			c.Text = value.JSON(text)
		}
		return c
	})
}

// Options returns options as choices of keys.
func Options(options []nodes.Option) []Choice {
	return lists.Map(options, func(o nodes.Option) Choice {
		return Choice{Kind: Key, Label: o.Name, Doc: o.Description, Option: &o}
	})
}

// offerOptions offers the keys of a mapping, and the values that follow from an option alone.
func (x *Index) offerOptions(n *syntax.Node, options []nodes.Option, of Names) {
	if x.Completing == "" {
		return
	}
	x.OfferKeys(n, func() []Choice { return Options(options) })
	for _, pair := range n.Pairs {
		o := optionOf(pair, options)
		if o == nil {
			continue
		}
		x.OfferWhole(pair.Value, func() []Choice {
			switch o.Kind {
			case nodes.ModelName:
				return All(of, Model)
			case nodes.KnowledgeName:
				return All(of, Knowledge)
			case nodes.ToolName:
				return All(of, Tool)
			default:
				return Values(o.Type)
			}
		})
		switch {
		case o.Many && o.Kind == nodes.Group && len(pair.Value.Pairs) == 1: // the first item still lacks its dash
			x.OfferKeys(pair.Value, func() []Choice {
				return lists.Map(Options(o.Options), func(c Choice) Choice { c.Text = "- " + c.Label; return c })
			})
		case o.Options != nil:
			for _, item := range pair.Value.OneOrMany() {
				x.OfferKeys(item, func() []Choice { return Options(o.Options) })
			}
		case o.Kind == nodes.Text:
			x.OfferKeys(pair.Value, func() []Choice {
				return []Choice{{Kind: Key, Label: "file", Detail: "path", Doc: "The file that holds the text, relative to this one."}}
			})
		}
	}
}

func filesAt(at diag.Pos, typed string, extensions []string) (choices []Choice) {
	cut := strings.LastIndex(typed, "/") + 1
	folder := at.Resolve(typed[:cut])
	entries, _ := os.ReadDir(folder) // half a path may lead nowhere
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(folder, entry.Name())
		switch info, err := os.Stat(path); {
		case err != nil || strings.HasPrefix(name, ".") || path == at.File:
		case info.IsDir():
			choices = append(choices, Choice{Kind: Folder, Label: name + "/"})
		case slices.Contains([]string{".test", ".eval", ".recording"}, filepath.Ext(strings.TrimSuffix(name, filepath.Ext(name)))):
		case extensions == nil || slices.Contains(extensions, strings.ToLower(filepath.Ext(name))):
			choices = append(choices, Choice{Kind: File, Label: name})
		}
	}
	return replacing(typed[cut:], choices)
}

func (e Expression) choices(typed string) (choices []Choice) {
	c := exprs.Text{Scope: e.Scope, Text: typed, IsTemplate: e.IsTemplate}.Complete(e.Text[len(typed)+len(syntax.Cursor):], e.Wanted)
	quoted := func(text string) string {
		if c.Quoted {
			return text
		}
		return e.InnerQuote() + text + e.InnerQuote()
	}
	if kind, isName := origins[strings.TrimPrefix(c.Origin, "turns.")]; isName && c.Values == nil {
		names := e.Of.Declared(kind)
		if kind == Tool {
			names = slices.Sorted(maps.Keys(e.Of.Callees()))
		}
		c.Values = lists.Map(names, func(name string) any { return name })
	}
	for _, v := range c.Values {
		choice := Choice{Kind: Value, Label: value.Text(v)}
		if _, isText := v.(string); isText {
			choice.Text = quoted(choice.Label)
		}
		choices = append(choices, choice)
	}
	for _, word := range c.Names {
		choices = append(choices, Choice{Kind: Field, Label: word.Name, Detail: word.Detail, Doc: word.Doc})
	}
	for _, word := range c.Calls {
		choices = append(choices, Choice{Kind: Function, Label: word.Name, Detail: word.Detail})
	}
	choices = replacing(c.Typed, append(choices, Words(Keyword, c.Symbols...)...))
	for i := range choices {
		if choice := &choices[i]; choice.Kind == Field && !c.Quoted && !exprs.IsName(choice.Label) {
			// It takes the place of the dot too, unless that is part of ?.
			if choice.Text = "[" + quoted(choice.Label) + "]"; !strings.HasSuffix(typed, "?."+c.Typed) {
				choice.Typed = "." + c.Typed
			}
		}
	}
	return choices
}
