package nodes

import "github.com/graphrun/graphrun/engine/value"

var whereOption = Option{Name: "where", Kind: Setting, Type: value.MapOf(value.Type{}), Description: "From knowledge: only passages with this meta."}

// A filter is the option where.
type filter struct{}

func buildFilter(Builder) filter { return filter{} }

func (filter) eval(Env) (map[string][]string, error) { return nil, nil }

// whereValue returns a filter as the journal holds it.
func whereValue(where map[string][]string) map[string]any {
	entries := make(map[string]any, len(where))
	for key, values := range where {
		entries[key] = listOf(values)
	}
	return entries
}
