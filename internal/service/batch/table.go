package batch

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// fixedHeadings begin every table.
var fixedHeadings = []string{"source", "thread", "status", "error"}

// A Table turns results into the rows of a spreadsheet.
type Table struct {
	paths [][]string // into the state; nil stands for the reply
}

// NewTable checks fields, which are paths such as a.b, against the state. With none, it takes every field that
// holds no files, messages, documents or memories, with a column for each part of an object, and then the reply.
func NewTable(graph *engine.Graph, fields []string) (*Table, error) {
	t, state := &Table{}, value.Type{Kind: value.Object, Fields: lists.Map(graph.Fields, func(f engine.Field) value.Field { return f.Field })}
	if len(fields) == 0 {
		t.addParts(nil, state)
		fields = []string{"reply"}
		if _, isField := state.Field("reply"); isField {
			return t, nil
		}
	}
	for _, field := range fields {
		field = strings.TrimSpace(field)
		_, isField := state.Field(field)
		switch path := strings.Split(strings.TrimPrefix(field, "state."), "."); {
		case field == "":
			return nil, errors.New("--fields has an empty name")
		case field == "reply" && !isField:
			t.paths = append(t.paths, nil)
		case slices.Contains(fixedHeadings, field) && !isField:
		default:
			if err := checkPath(state, path); err != nil {
				return nil, fmt.Errorf("--fields %s: %w", field, err)
			}
			t.paths = append(t.paths, path)
		}
	}
	return t, nil
}

func (t *Table) addParts(path []string, of value.Type) {
	switch {
	case of.Kind == value.Messages, of.Kind == value.Documents, of.Kind == value.Memories, of.IsFiles():
	case of.Kind == value.Object:
		for _, f := range of.Fields {
			t.addParts(append(slices.Clip(path), f.Name), f.Type)
		}
	default:
		t.paths = append(t.paths, path)
	}
}

func checkPath(t value.Type, path []string) error {
	for i, name := range path {
		for element, isList := t.Element(); isList; element, isList = t.Element() {
			t = element
		}
		holder := strings.Join(append([]string{"state"}, path[:i]...), ".")
		switch field, ok := t.Field(name); {
		case ok:
			t = field.Type
		case t.Kind == value.Any:
		case t.Kind == value.Map:
			t = *t.Elem
		case t.Kind == value.Object:
			names := lists.Map(t.Fields, func(f value.Field) string { return f.Name })
			if i == 0 && !slices.Contains(names, "reply") {
				names = append(names, "reply")
			}
			return fmt.Errorf("%s has no field %q%s", holder, name, spell.HintOrList(name, names, "there are"))
		default:
			return fmt.Errorf("%s holds the type %s, which has no fields", holder, t)
		}
	}
	return nil
}

// Header returns the first row.
func (t *Table) Header() []string {
	return slices.Concat(fixedHeadings, lists.Map(t.paths, func(path []string) string {
		switch heading := strings.Join(path, "."); {
		case path == nil:
			return "reply"
		case slices.Contains(fixedHeadings, heading):
			return "state." + heading
		default:
			return heading
		}
	}))
}

// Row returns the row of a line. One that failed or was cancelled has no values,
// since the defaults in its state would pass for results.
func (t *Table) Row(source string, r *engine.Result) []string {
	hasValues, problem := r.Status == engine.Done || isWaiting(r.Status), ""
	if r.Failure != nil {
		problem = r.Failure.Error()
	}
	values := lists.Map(t.paths, func(path []string) string {
		switch {
		case !hasValues:
			return ""
		case path == nil:
			return r.Reply
		case r.State == nil:
			problem = "its values are gone, as its thread was deleted or pruned; --restart runs every line again"
			return ""
		default:
			return cellText(lookUp(r.State, path))
		}
	})
	return lists.Map(append([]string{source, r.Thread, string(r.Status), problem}, values...), keepAsText)
}

// lookUp follows a path, and in a list follows it in each element.
func lookUp(v any, path []string) any {
	if len(path) == 0 {
		return v
	}
	switch v := v.(type) {
	case map[string]any:
		return lookUp(v[path[0]], path[1:])
	case []any:
		return lists.Map(v, func(element any) any { return lookUp(element, path) })
	case []value.Message, []value.Document, []value.Memory:
		plain, _ := value.ParseJSON(value.JSON(v))
		return lookUp(plain, path)
	default:
		return nil
	}
}

// cellText writes a list as "a; b" where that is unambiguous, and other lists and objects as JSON.
func cellText(v any) string {
	switch v := v.(type) {
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case map[string]any:
		return value.JSON(v)
	case []any:
		texts := lists.Map(v, cellText)
		if slices.ContainsFunc(texts, func(text string) bool { return strings.ContainsAny(text, ";；\n{[") }) {
			return value.JSON(v)
		}
		return strings.Join(texts, "; ")
	default:
		return value.Text(v)
	}
}

var signedNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$`)
})

// keepAsText puts an apostrophe before what a spreadsheet would take for a formula.
func keepAsText(cell string) string {
	cell = strings.ToValidUTF8(cell, "\uFFFD")
	startsWithAny := func(text, starts string) bool { return strings.IndexAny(text, starts) == 0 }
	if startsWithAny(cell, "\t\r") || startsWithAny(strings.TrimLeftFunc(cell, unicode.IsSpace), "=+-@＝＋－＠") && !signedNumber().MatchString(cell) {
		return "'" + cell
	}
	return cell
}
