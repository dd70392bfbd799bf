package document

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/engine/value"
)

const (
	// maxMeta bounds, in bytes, what a file adds to each of its chunks.
	maxMeta = 16 << 10
	// A value that is nested deeper counts as too large.
	maxMetaDepth = 20
)

// A metaReader converts the values of one header or record, and keeps those that fit.
type metaReader struct {
	values []metaValue
	size   int // of the value that is being read
}

type metaValue struct {
	key   string
	value any
	size  int
}

// add calls convert, which may stop early once the value is too large.
func (m *metaReader) add(key string, convert func() any) {
	m.size = len(key)
	v := convert()
	m.values = append(m.values, metaValue{validText(key), v, m.size})
}

// spend counts a part of a value, and reports whether to go on with it.
func (m *metaReader) spend(text string, depth int) bool {
	if m.size += len(text) + 1; depth > maxMetaDepth {
		m.size += maxMeta
	}
	return m.size <= maxMeta
}

// result leaves out the largest values until the rest fit.
func (m *metaReader) result() map[string]any {
	if len(m.values) == 0 {
		return nil
	}
	total := 0
	for _, v := range m.values {
		total += v.size
	}
	if total > maxMeta {
		slices.SortFunc(m.values, func(a, b metaValue) int { return cmp.Or(b.size-a.size, strings.Compare(a.key, b.key)) })
	}
	meta := map[string]any{}
	for _, v := range m.values {
		if total > maxMeta {
			total -= v.size
		} else {
			meta[v.key] = v.value
		}
	}
	return meta
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// metaNumber leaves as text what would read differently as a number, such as 1.10 or 007. 2.0 is a float.
func metaNumber(written string) any {
	if n, err := strconv.Atoi(written); err == nil && strconv.Itoa(n) == written {
		return n
	}
	f, err := strconv.ParseFloat(written, 64)
	if err == nil && strings.Contains(written, ".") && value.Text(f) == strings.TrimSuffix(written, ".0") {
		return f
	}
	return written
}

func (m *metaReader) fromYAML(n *yaml.Node, depth int) any {
	switch {
	case !m.spend(n.Value, depth):
		return nil
	case n.Kind == yaml.AliasNode:
		return m.fromYAML(n.Alias, depth+1)
	case n.Kind == yaml.SequenceNode:
		list := []any{}
		for i := 0; i < len(n.Content) && m.size <= maxMeta; i++ {
			list = append(list, m.fromYAML(n.Content[i], depth+1))
		}
		return list
	case n.Kind == yaml.MappingNode:
		entries := map[string]any{}
		for i := 0; i+1 < len(n.Content) && m.spend(n.Content[i].Value, depth); i += 2 {
			entries[validText(n.Content[i].Value)] = m.fromYAML(n.Content[i+1], depth+1)
		}
		return entries
	}
	switch n.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(n.Value, "true")
	case "!!int", "!!float":
		return metaNumber(n.Value)
	}
	return validText(n.Value)
}

func (m *metaReader) fromTOML(n *unstable.Node, depth int) any {
	if !m.spend(string(n.Data), depth) {
		return nil
	}
	switch n.Kind {
	case unstable.Array:
		list := []any{}
		for parts := n.Children(); parts.Next() && m.size <= maxMeta; {
			list = append(list, m.fromTOML(parts.Node(), depth+1))
		}
		return list
	case unstable.InlineTable:
		entries := map[string]any{}
		for parts := n.Children(); parts.Next(); {
			if key := parts.Node().Key(); key.Next() && key.IsLast() && m.spend(string(key.Node().Data), depth) {
				entries[validText(string(key.Node().Data))] = m.fromTOML(parts.Node().Value(), depth+1)
			}
		}
		return entries
	case unstable.Bool:
		return string(n.Data) == "true"
	case unstable.Integer, unstable.Float:
		return metaNumber(string(n.Data))
	default:
		return validText(string(n.Data))
	}
}

func (m *metaReader) fromJSON(v gjson.Result, depth int) any {
	switch {
	case len(v.Raw) > 8*maxMeta: // more than escapes and spaces can explain, so it is not worth parsing
		m.size += len(v.Raw)
		return nil
	case v.Type == gjson.Number:
		m.spend(v.Raw, depth)
		return metaNumber(v.Raw)
	case !m.spend(v.Str, depth):
		return nil
	case v.IsArray():
		list := []any{}
		for _, element := range v.ForEach {
			list = append(list, m.fromJSON(element, depth+1))
		}
		return list
	case v.IsObject():
		entries := map[string]any{}
		for key, entry := range v.ForEach {
			m.spend(key.Str, depth)
			entries[validText(key.Str)] = m.fromJSON(entry, depth+1)
		}
		return entries
	case v.Type == gjson.String:
		return validText(v.Str)
	}
	return v.Value()
}

// overlaid returns the meta under with that of over, which wins. It changes neither.
func overlaid(under, over map[string]any) map[string]any {
	switch {
	case len(under) == 0:
		return over
	case len(over) == 0:
		return under
	}
	both := maps.Clone(under)
	maps.Copy(both, over)
	return both
}
