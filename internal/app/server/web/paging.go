package web

import (
	"maps"
	"slices"
	"strconv"
)

// A Page is the part of a list that a client wants.
type Page struct {
	Limit, Offset uint32
	keys          []string // of each element; none means all
}

// DefaultLimit is the size of a page, as in LangGraph.
const DefaultLimit = 10

// With adds the page's fields to a body's.
func (p *Page) With(others Fields) Fields {
	others["limit"], others["offset"], others["select"] = &p.Limit, &p.Offset, &p.keys
	return others
}

// QueryPage reads a page from the query, with a default limit.
func (r *Request) QueryPage(limit uint32) (Page, error) {
	p := Page{Limit: limit, keys: r.QueryWords("select")}
	for name, target := range map[string]*uint32{"limit": &p.Limit, "offset": &p.Offset} {
		if given := r.URL.Query().Get(name); given != "" {
			n, err := strconv.ParseUint(given, 10, 32)
			if err != nil {
				return p, Invalidf("%s: expected a whole number from 0 up, got %q", name, given)
			}
			*target = uint32(n)
		}
	}
	return p, nil
}

// End is how many elements the list needs to fill the page.
func (p Page) End() int { return int(p.Offset) + int(p.Limit) }

// Cut returns the page of a list.
func Cut[T any](list []T, p Page) []T {
	return OrEmpty(list[min(int(p.Offset), len(list)):min(p.End(), len(list))])
}

// Wants reports whether the client wants this key of each element.
func (p Page) Wants(key string) bool { return len(p.keys) == 0 || slices.Contains(p.keys, key) }

// Selected removes the keys that the client does not want.
func (p Page) Selected(list []map[string]any) []map[string]any {
	for _, element := range list {
		maps.DeleteFunc(element, func(key string, _ any) bool { return !p.Wants(key) })
	}
	return list
}
