package batch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/csvfile"
	"github.com/graphrun/graphrun/internal/text/spell"
)

func columnNames(graph *engine.Graph) []string {
	return append([]string{"thread", "user", "message"}, fieldNames(graph)...)
}

func fieldNames(graph *engine.Graph) []string {
	return lists.Map(graph.Fields, func(f engine.Field) string { return f.Name })
}

func readHeader(header csvfile.Row, graph *engine.Graph) ([]column, error) {
	names, columns := columnNames(graph), make([]column, len(header.Cells))
	var faults []string
	for i, heading := range header.Cells {
		name, known := csvfile.FindName(heading, names)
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
