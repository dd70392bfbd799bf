package server

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// A page is the part of a list that a client wants.
type page struct {
	limit, offset uint32
	keys          []string // of each element; none means all
}

const defaultLimit = 10

// with adds the page's fields to a body's.
func (p *page) with(others fields) fields {
	others["limit"], others["offset"], others["select"] = &p.limit, &p.offset, &p.keys
	return others
}

func queryPage(r *http.Request, limit uint32) (page, error) {
	p := page{limit: limit, keys: queryWords(r, "select")}
	for name, target := range map[string]*uint32{"limit": &p.limit, "offset": &p.offset} {
		if given := r.URL.Query().Get(name); given != "" {
			n, err := strconv.ParseUint(given, 10, 32)
			if err != nil {
				return p, invalidf("%s: expected a whole number from 0 up, got %q", name, given)
			}
			*target = uint32(n)
		}
	}
	return p, nil
}

// end is how many elements the list needs to fill the page.
func (p page) end() int { return int(p.offset) + int(p.limit) }

func cut[T any](list []T, p page) []T {
	return orEmpty(list[min(int(p.offset), len(list)):min(p.end(), len(list))])
}

func (p page) wants(key string) bool { return len(p.keys) == 0 || slices.Contains(p.keys, key) }

func (p page) selected(list []object) []object {
	for _, element := range list {
		maps.DeleteFunc(element, func(key string, _ any) bool { return !p.wants(key) })
	}
	return list
}
