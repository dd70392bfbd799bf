package batch

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/csvfile"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// maxTitleRows is how far down a header is looked for.
const maxTitleRows = 50

// findHeader returns the first row that names the most columns. If none names any, it returns the first of the fullest.
func findHeader(rows []csvfile.Row, graph *engine.Graph) int {
	rows = rows[:min(len(rows), maxTitleRows)]
	scores := lists.Map(rows, func(row csvfile.Row) int { return countColumns(row, graph) })
	for i, row := range rows {
		// Below the first row, a lone "user" is more likely a value than a header.
		if _, isValue := findName(strings.Join(row.Cells, ""), []string{"user", "thread"}); isValue && i > 0 {
			scores[i] = 0
		}
	}
	if len(rows) == 0 {
		return 0
	} else if slices.Max(scores) == 0 {
		scores = lists.Map(rows, countFilled)
	}
	return slices.Index(scores, slices.Max(scores))
}

func countColumns(row csvfile.Row, graph *engine.Graph) int {
	names, found := columnNames(graph), map[string]bool{}
	for _, cell := range row.Cells {
		if name, ok := findName(cell, names); ok {
			found[name] = true
		}
	}
	return len(found)
}

func columnNames(graph *engine.Graph) []string {
	return append([]string{"thread", "user", "message"}, fieldNames(graph)...)
}

func fieldNames(graph *engine.Graph) []string {
	return lists.Map(graph.Fields, func(f engine.Field) string { return f.Name })
}

// findName prefers the exact spelling, since two fields may differ only in case.
func findName(heading string, names []string) (string, bool) {
	if exact := strings.TrimSpace(heading); slices.Contains(names, exact) {
		return exact, true
	}
	if at := slices.IndexFunc(names, func(name string) bool { return sameName(heading, name) }); at >= 0 {
		return names[at], true
	}
	return "", false
}

// sameName takes "Due date" for due_date.
func sameName(a, b string) bool {
	bare := func(s string) string {
		return strings.Join(strings.FieldsFunc(width.Fold.String(s), func(r rune) bool { return strings.ContainsRune("_- \t\n\u00A0\uFEFF", r) }), "")
	}
	return strings.EqualFold(bare(a), bare(b))
}

func readHeader(header csvfile.Row, graph *engine.Graph) ([]column, error) {
	names, columns := columnNames(graph), make([]column, len(header.Cells))
	var faults []string
	for i, heading := range header.Cells {
		name, known := findName(heading, names)
		heading = strings.TrimSpace(heading)
		switch {
		case heading == "":
		case !known:
			faults = append(faults, fmt.Sprintf("unknown column %.60q%s", heading, spell.Hint(heading, names)))
		case slices.ContainsFunc(columns, func(c column) bool { return c.name == name }):
			return nil, fmt.Errorf("two columns are named %q", name)
		}
		columns[i].name = name
		if field, ok := graph.Field(name); ok {
			columns[i].field = &field.Field
		}
	}
	if faults != nil {
		const mostShown = 10
		return nil, fmt.Errorf("%s\nthe header may name %s; rename or remove the other columns",
			strings.Join(faults[:min(len(faults), mostShown)], "\n  "), strings.Join(names, ", "))
	}
	return columns, nil
}
