package flowtest

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// The YAML library escapes every emoji, and cannot keep short things on one line, so tests are written here.

// pairs are a mapping in a fixed order.
type pairs []pair

type pair struct {
	key   string
	value any
}

// add leaves out a value that is empty.
func (p *pairs) add(key string, v any) {
	if !slices.Contains([]string{`""`, "null", "[]", "{}"}, value.JSON(v)) {
		*p = append(*p, pair{key, v})
	}
}

func (p pairs) MarshalJSON() ([]byte, error) {
	members := lists.Map(p, func(e pair) string { return value.JSON(e.key) + ":" + value.JSON(e.value) })
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// sharedWith returns the entries, at any depth, that other has too.
func (p pairs) sharedWith(other pairs) (shared pairs) {
	for _, e := range p {
		i := slices.IndexFunc(other, func(o pair) bool { return o.key == e.key })
		if i < 0 {
			continue
		}
		if inner, nests := e.value.(pairs); nests {
			others, _ := other[i].value.(pairs)
			shared.add(e.key, inner.sharedWith(others))
		} else if value.JSON(e.value) == value.JSON(other[i].value) {
			shared = append(shared, e)
		}
	}
	return shared
}

// partsOf returns a mapping's entries, or a list's items with no keys. It returns neither for a scalar.
func partsOf(v any) (parts pairs, isMap, isList bool) {
	switch v := v.(type) {
	case pairs:
		return v, true, false
	case map[string]any:
		return lists.Map(sortedKeys(v), func(key string) pair { return pair{key, v[key]} }), true, false
	case []string:
		return lists.Map(v, func(item string) pair { return pair{value: item} }), false, true
	case []any:
		return lists.Map(v, func(item any) pair { return pair{value: item} }), false, true
	}
	return nil, false, false
}

// blockYAML writes a mapping or a list with a line for each part.
func blockYAML(v any, indent string) string {
	const longestLine = 100
	var out strings.Builder
	parts, isMap, _ := partsOf(v)
	for _, part := range parts {
		head := indent + "-"
		if isMap {
			head = indent + scalarYAML(part.key, false) + ":"
		}
		text, isText := part.value.(string)
		inner, innerIsMap, _ := partsOf(part.value)
		line := head + " " + flowYAML(part.value, false)
		isShort := utf8.RuneCountInString(line) <= longestLine && !strings.Contains(line, `\n`) &&
			!slices.Contains([]string{"turns", "mock", "expect"}, part.key) && (isMap || !innerIsMap || inner == nil || inner[len(inner)-1].key != "expect" && inner[len(inner)-1].key != "turns")
		switch {
		case isText && styleOf(text) == yaml.LiteralStyle:
			body, endsLine := strings.CutSuffix(text, "\n")
			out.WriteString(head + map[bool]string{true: " |\n", false: " |-\n"}[endsLine])
			for line := range strings.SplitSeq(body, "\n") {
				if line != "" {
					line = indent + "  " + line
				}
				out.WriteString(line + "\n")
			}
		case len(inner) == 0 || isShort:
			out.WriteString(line + "\n")
		case isMap:
			out.WriteString(head + "\n" + blockYAML(part.value, indent+"  "))
		default:
			out.WriteString(head + blockYAML(part.value, indent+"  ")[len(head):])
		}
	}
	return out.String()
}

// flowYAML writes a value on one line.
func flowYAML(v any, nested bool) string {
	parts, isMap, isList := partsOf(v)
	switch text, isText := v.(string); {
	case isMap:
		return "{" + strings.Join(lists.Map(parts, func(e pair) string { return scalarYAML(e.key, true) + ": " + flowYAML(e.value, true) }), ", ") + "}"
	case isList:
		return "[" + strings.Join(lists.Map(parts, func(e pair) string { return flowYAML(e.value, true) }), ", ") + "]"
	case isText:
		return scalarYAML(text, nested)
	default:
		return value.JSON(v)
	}
}

// scalarYAML quotes a text unless every reader of YAML takes it for that text.
func scalarYAML(text string, nested bool) string {
	first, _ := utf8.DecodeRuneInString(text)
	isPlain := unicode.IsLetter(first) && strconv.Quote(text) == `"`+text+`"` && !strings.ContainsAny(text, "${}") &&
		!strings.Contains(text+" ", ": ") && !strings.Contains(text, " #") && !strings.HasSuffix(text, " ") &&
		(!nested || !strings.ContainsAny(text, ",[]?:")) &&
		!slices.Contains([]string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}, strings.ToLower(text))
	switch {
	case isPlain:
		return text
	case strings.Contains(text, `"`) && !strings.ContainsFunc(text, func(r rune) bool { return r == '\'' || !strconv.IsPrint(r) }):
		return "'" + text + "'"
	default:
		return strconv.Quote(text)
	}
}

// comments writes each note as a comment, whatever line breaks it holds.
func comments(notes []string, indent string) (text string) {
	for _, note := range notes {
		text += indent + "# " + strings.Join(strings.FieldsFunc(note, func(r rune) bool { return !strconv.IsPrint(r) }), " ") + "\n"
	}
	return text
}
