package dsl

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/nodes"
)

// A filter may be all that keeps one customer from another's documents. So a
// value that is missing is always an error, and never means "any".

const whereExample = "; write a key and a value, as in {product: classic}, or leave it out"

// Filter compiles `where` into a template of a nodes.Query's Where.
func (s *section) Filter(option string) nodes.Template {
	n, v := s.value(option), s.values(option)
	switch {
	case s.node.Key(option) == nil:
		return nil
	case n == nil || n.Kind == syntax.Map && len(n.Pairs) == 0:
		s.c.Errorf(s.node.Key(option).Pos, "invalid-value", "%s is empty%s", v.what, whereExample)
		return nil
	case n.Kind != syntax.Map:
		return v.checked(v.compile(n, s.option(option).Type), n.Pos, computedFilter)
	}
	filter := filterTemplate{}
	for _, pair := range n.Pairs {
		key, items := pair.Key.Text, []*syntax.Node{pair.Value}
		v.what = fmt.Sprintf("`%s.%s`", option, key)
		if pair.Value.Kind == syntax.List {
			items = pair.Value.Items
		}
		switch {
		case key == "" || strings.Contains(key, "${"):
			s.c.Errorf(pair.Key.Pos, "invalid-value", "a key of `%s` must be a name, written out", option)
		case len(items) == 0:
			s.c.Errorf(pair.Value.Pos, "invalid-value", "%s: %v", v.what, errEmptyFilter)
		}
		filter = append(filter, filterEntry{key, lists.Map(items, func(item *syntax.Node) nodes.Template { return v.filterValue(key, item) })})
	}
	return filter
}

// filterValue compiles one value of a key into a template of a []string.
func (v valueCompiler) filterValue(key string, n *syntax.Node) nodes.Template {
	t := v.compile(asWritten(n), anyType)
	if _, computed := t.(expression); !computed {
		return v.checked(t, n.Pos, func(written any) (any, error) { return filterTexts(written, false) })
	}
	parts := lists.Map(segmentsOf(t), func(part segment) nodes.Template {
		if _, written := part.Template.(constant); written {
			return part.Template
		}
		return v.checked(part.Template, n.Pos, func(result any) (any, error) { return filterTexts(result, key == searchapi.FolderKey) })
	})
	if len(parts) == 1 {
		return parts[0]
	}
	return v.checked(listTemplate(parts), n.Pos, func(results any) (any, error) {
		var whole strings.Builder
		for _, result := range results.([]any) {
			if texts, computed := result.([]string); computed && len(texts) > 1 {
				return nil, errors.New("a list cannot be part of a text")
			} else if computed {
				result = texts[0]
			}
			whole.WriteString(result.(string))
		}
		return []string{whole.String()}, nil
	})
}

var errEmptyFilter = errors.New("the value is null or empty; a filter needs one, and never falls back to all passages")

// filterTexts returns the texts that a scalar or a list matches.
func filterTexts(v any, isSegment bool) ([]string, error) {
	list, isList := value.Elements(v)
	if !isList {
		list = []any{v}
	}
	if len(list) == 0 {
		return nil, errEmptyFilter
	}
	texts := lists.Map(list, value.Text)
	for i, text := range texts {
		switch _, nested := value.Elements(list[i]); {
		case strings.TrimSpace(text) == "":
			return nil, errEmptyFilter
		case nested || searchapi.MetaTexts(list[i]) == nil:
			return nil, errors.New("expected a text, a number, a bool or a list of those")
		case isSegment && (text == "." || text == ".." || strings.ContainsAny(text, `/\`)):
			return nil, fmt.Errorf("each ${…} must give the name of one folder, and not %.60q", text)
		}
	}
	return texts, nil
}

// computedFilter reads a filter that one expression gave whole.
func computedFilter(result any) (_ any, err error) {
	entries, _ := result.(map[string]any)
	if len(entries) == 0 {
		return nil, errEmptyFilter
	}
	where := make(map[string][]string, len(entries))
	for _, key := range sortedKeys(entries) {
		if where[key], err = filterTexts(entries[key], key == searchapi.FolderKey); err != nil {
			return nil, fmt.Errorf("%.60q: %w", key, err)
		}
	}
	return where, nil
}

type (
	filterTemplate []filterEntry
	filterEntry    struct {
		key    string
		values []nodes.Template
	}
)

func (f filterTemplate) Eval(env nodes.Env) (any, error) {
	where := make(map[string][]string, len(f))
	for _, entry := range f {
		for _, t := range entry.values {
			texts, err := t.Eval(env)
			if err != nil {
				return nil, err
			}
			where[entry.key] = append(where[entry.key], texts.([]string)...)
		}
		if entry.key == searchapi.FolderKey {
			where[entry.key] = lists.Map(where[entry.key], path.Clean)
		}
	}
	return where, nil
}

// asWritten turns into text each number that would print differently, such as
// 1.10 or 007. Documents' meta is read in the same way.
func asWritten(n *syntax.Node) *syntax.Node {
	written := *n
	if (n.Kind == syntax.Int || n.Kind == syntax.Float) && value.Text(n.Value()) != n.Text {
		written.Kind = syntax.String
	}
	written.Items = lists.Map(n.Items, asWritten)
	written.Pairs = lists.Map(n.Pairs, func(pair syntax.Pair) syntax.Pair {
		pair.Value = asWritten(pair.Value)
		return pair
	})
	return &written
}
