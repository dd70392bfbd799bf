package nodes

import "github.com/graphrun/graphrun/engine/value"

var whereOption = Option{
	Name: "where", Kind: Setting, Type: value.MapOf(value.Type{}),
	Description: "From knowledge: only the passages whose `meta` has these values, or that lie in this `folder`. A list matches any of its elements.",
	NoEffect:    "from `memory`, which is divided by `namespace` and `kinds`",
}

type filterBuilder interface {
	// Filter is Template for a map that picks passages. It gives a Query's Where.
	Filter(option string) Template
}

// A filter is the option where.
type filter struct{ template Template }

func buildFilter(b Builder) filter { return filter{b.Filter("where")} }

func (f filter) eval(env Env) (map[string][]string, error) {
	e := evaluator{env: env}
	where := eval[map[string][]string](&e, f.template)
	return where, e.err
}

// whereValue returns a filter as the journal holds it.
func whereValue(where map[string][]string) map[string]any {
	entries := make(map[string]any, len(where))
	for key, values := range where {
		entries[key] = listOf(values)
	}
	return entries
}
