package workspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

// A Heading is one entry of a file's outline.
type Heading struct {
	Kind         inspect.Kind
	Name, Detail string
	Pos, End     diag.Pos
	Children     []Heading
}

// Outline returns the sections of a flow, library, test or evaluation, each with its entries.
func (w *Workspace) Outline(path string) (headings []Heading) {
	if !discover.IsYAML(path) || w.unit(path).kind == discover.Other {
		return nil
	}
	file, _ := syntax.Parse(path, []byte(w.Text(path).readable().content))
	if file.Root == nil {
		return nil
	}
	for _, section := range file.Root.Pairs {
		h, kind := headingOf(inspect.Key, section), inspect.Key
		if i := slices.Index(inspect.Sections[:], h.Name); i >= 0 {
			kind = inspect.Kind(i) //nolint:gosec // an index of seven
		}
		for _, pair := range section.Value.Pairs {
			h.Children = append(h.Children, headingOf(kind, pair))
		}
		for _, item := range section.Value.Items {
			if name := titleOf(item); name != "" {
				h.Children = append(h.Children, Heading{Kind: inspect.Value, Name: name, Detail: textOf(item.Get("when")), Pos: item.Pos, End: item.End()})
			}
		}
		// What an alias or a merge brings in is written elsewhere.
		h.Children = slices.DeleteFunc(h.Children, func(child Heading) bool { return diag.Compare(child.Pos, h.Pos) < 0 })
		for _, child := range h.Children {
			h.End = slices.MaxFunc([]diag.Pos{h.End, child.End}, diag.Compare)
		}
		if len(h.Children) > 0 && !strings.HasPrefix(h.Name, "x-") {
			headings = append(headings, h)
		}
	}
	return headings
}

func headingOf(kind inspect.Kind, pair syntax.Pair) Heading {
	whole := &syntax.Node{Kind: syntax.Map, Pos: pair.Key.Pos, Pairs: []syntax.Pair{pair}}
	return Heading{
		Kind: kind, Name: cmp.Or(textOf(pair.Key), `""`), Detail: cmp.Or(textOf(pair.Value), textOf(pair.Value.Get("type"))),
		Pos: pair.Key.Pos, End: whole.End(),
	}
}

// titleOf names an edge, an intercept, a test or a turn.
func titleOf(item *syntax.Node) string {
	if item.Get("to") != nil {
		return strings.TrimSpace(textOf(item.Get("from")) + " → " + textOf(item.Get("to")))
	}
	return cmp.Or(textOf(item.Get("name")), textOf(item.Get("message")))
}

// textOf returns a scalar, or a list of them, on one line.
func textOf(n *syntax.Node) string {
	return strings.Join(lists.Map(n.OneOrMany(), func(item *syntax.Node) string { return phrase.OneLine(item.Text) }), ", ")
}
