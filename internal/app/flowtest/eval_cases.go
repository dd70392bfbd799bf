package flowtest

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/csvfile"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// The limits on a file of cases, which is read whole.
const (
	maxCaseBytes = 64 << 20
	maxCases     = 100_000
)

const idColumn = "id"

// An evalCase is one row of the cases.
type evalCase struct {
	pos     diag.Pos
	cells   map[string]*syntax.Node // as written, by column
	values  map[string]any          // as expressions see them
	id      string
	content string // stands for what it sends
}

// A caseTable holds the cases while they are read.
type caseTable struct {
	columns []string
	rows    []*evalCase
	csv     *csvfile.Table // nil unless every cell is text
}

// caseTable reads the cases. A column whose heading means one of names gets that name. It returns nil after an error.
func (r *reader) caseTable(n *syntax.Node, names []string) *caseTable {
	t, errorsBefore := &caseTable{}, len(r.List)
	names = append(names, idColumn)
	switch {
	case n == nil || n.Kind == syntax.Invalid:
		return nil
	case n.Kind == syntax.String:
		r.index.Path(n, ".csv", ".tsv", ".jsonl", ".json", ".yaml", ".yml")
		r.caseFile(t, n, names)
	case r.is(n, syntax.List, "`cases`, unless it names a file,"):
		r.caseList(t, n.Items, names)
	}
	switch {
	case len(r.List) > errorsBefore:
	case len(t.rows) == 0:
		r.Errorf(n.Pos, "invalid-value", "there are no cases, so nothing would be evaluated")
	case len(t.rows) > maxCases:
		r.Errorf(n.Pos, "limit", "an evaluation may have %d cases", maxCases)
	default:
		return t
	}
	return nil
}

func (r *reader) caseFile(t *caseTable, n *syntax.Node, names []string) {
	path, extension := n.Pos.Resolve(n.Text), strings.ToLower(filepath.Ext(n.Text))
	if err := csvfile.RefuseWorkbook(path); err != nil {
		r.Errorf(n.Pos, "invalid-value", "%v", err)
		return
	}
	var text string
	data, err := textfile.ReadFS(r.fsys, path, maxCaseBytes)
	if err == nil {
		text, err = textfile.Decode(data)
	}
	start := strings.TrimSpace(text)
	switch bad, isEncoding := errors.AsType[*textfile.Error](err); {
	case isEncoding:
		r.Errorf(diag.Pos{File: path, Line: bad.Line, Column: bad.Column}, "encoding", "%s", bad.Msg)
	case err != nil:
		r.Errorf(n.Pos, "unknown-file", "%v", err)
	case extension == ".csv" || extension == ".tsv":
		r.caseCSV(t, path, text, names)
	case extension == ".yaml" || extension == ".yml" || strings.HasPrefix(start, "["):
		list, findings := syntax.Parse(path, []byte(text))
		if r.List = append(r.List, findings...); !findings.HasErrors() && r.is(list.Root, syntax.List, "the cases") {
			r.caseList(t, list.Root.Items, names)
		}
	case strings.HasPrefix(start, "{") || strings.Contains(extension, "json"):
		r.caseLines(t, path, text, names)
	default:
		r.caseCSV(t, path, text, names)
	}
}

func (r *reader) caseLines(t *caseTable, path, text string, names []string) {
	var items []*syntax.Node
	for line := range textfile.Lines(strings.NewReader(text), maxCaseBytes) {
		pos := diag.Pos{File: path, Line: line.Number}
		v, err := value.ParseJSON(line.Text)
		if err != nil {
			r.Errorf(pos, "invalid-value", `not valid JSON: %v; write one object on each line, such as {"text": "Hello"}`, err)
			return
		}
		if items = append(items, syntax.NodeOf(v, pos)); len(items) > maxCases {
			break
		}
	}
	r.caseList(t, items, names)
}

func (r *reader) caseList(t *caseTable, items []*syntax.Node, names []string) {
	const mostColumns = 1000 // each case gets them all
	columns := map[string]string{}
	for _, item := range items {
		if !r.is(item, syntax.Map, "a case") {
			return
		}
		c := &evalCase{pos: item.Pos, cells: map[string]*syntax.Node{}}
		for _, pair := range item.Pairs {
			name, known := columns[pair.Key.Text]
			if !known {
				name = columnName(pair.Key.Text, names)
				if columns[pair.Key.Text] = name; len(columns) > mostColumns {
					r.Errorf(pair.Key.Pos, "limit", "the cases may have %d different keys", mostColumns)
					return
				}
			}
			if c.cells[name] != nil {
				r.Errorf(pair.Key.Pos, "duplicate-key", "two keys of this case mean %q", name)
				return
			}
			if c.cells[name] = pair.Value; !known && !slices.Contains(t.columns, name) {
				t.columns = append(t.columns, name)
			}
		}
		t.rows = append(t.rows, c)
	}
}

func columnName(heading string, names []string) string {
	name, _ := csvfile.FindName(heading, names)
	return cmp.Or(name, strings.TrimSpace(heading))
}

func (r *reader) caseCSV(t *caseTable, path, text string, names []string) {
	table, err := csvfile.ReadTable(text, names)
	if err != nil {
		quote, _ := errors.AsType[csvfile.QuoteError](err)
		r.Errorf(diag.Pos{File: path, Line: quote.Line}, "invalid-value", "%v", err)
		return
	}
	t.csv = &table
	headings := lists.Map(table.Header.Cells, func(heading string) string { return columnName(heading, names) })
	for i, name := range headings {
		switch isRepeated := slices.Index(headings, name) < i; {
		case isRepeated && slices.Contains(names, name):
			r.Errorf(diag.Pos{File: path, Line: table.Header.Line}, "duplicate-key", "two columns are named %q", name)
		case !isRepeated && name != "":
			t.columns = append(t.columns, name)
		}
	}
	for _, row := range table.Rows[:min(len(table.Rows), maxCases+1)] {
		c := &evalCase{pos: diag.Pos{File: path, Line: row.Line}, cells: map[string]*syntax.Node{}}
		for i := range row.Cells {
			switch cell := row.Cell(i); {
			case cell == "":
			case i >= len(headings):
				r.Errorf(c.pos, "invalid-value", "cell %d, %.40q, is under no heading; name its column, or put a text that holds the separator in double quotes", i+1, cell)
				return
			default:
				c.cells[headings[i]] = syntax.NodeOf(cell, c.pos)
			}
		}
		t.rows = append(t.rows, c)
	}
}

// identify gives each case an id: its own, or else one from the columns that it
// sends. So a case stays the same one when its label is corrected or a column is added.
func (r *reader) identify(t *caseTable, sent []string) []*evalCase {
	if len(sent) == 0 {
		sent = t.columns
	}
	sent = slices.Sorted(slices.Values(sent))
	alike := map[string][]*evalCase{}
	for _, c := range t.rows {
		texts := lists.Map(sent, func(column string) string { return strings.TrimSpace(value.Text(c.values[column])) })
		sum := sha256.Sum256([]byte(value.JSON(texts)))
		c.content = fmt.Sprintf("%x", sum[:6])
		alike[c.content] = append(alike[c.content], c)
	}
	for _, cases := range alike {
		slices.SortStableFunc(cases, func(a, b *evalCase) int { return cmp.Compare(value.JSON(a.values), value.JSON(b.values)) })
		for i, c := range cases[1:] {
			c.content += fmt.Sprintf("-%d", i+2)
		}
	}
	lines := map[string]int{}
	for _, c := range t.rows {
		if c.id = c.content; !isBlank(c.cells[idColumn]) {
			c.id = cmp.Or(strings.TrimSpace(c.cells[idColumn].Text), value.JSON(c.cells[idColumn].Value()))
		}
		if line := lines[c.id]; line > 0 {
			r.Errorf(c.pos, "invalid-name", "the case on line %d has the id %.60q too", line, c.id)
			break
		}
		lines[c.id] = c.pos.Line
	}
	return t.rows
}

func isBlank(n *syntax.Node) bool {
	return n == nil || n.Kind == syntax.Null || n.Kind == syntax.String && strings.TrimSpace(n.Text) == ""
}
