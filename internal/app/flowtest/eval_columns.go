package flowtest

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/batch"
	"github.com/graphrun/graphrun/internal/text/csvfile"
)

// A file has no declared types, and in CSV all is text. So each column takes the type that its uses need.

// typeColumns gives the cases their values, and returns the type of `case`.
func (r *reader) typeColumns(t *caseTable, uses []use) value.Type {
	shape := object(lists.Map(t.columns, func(name string) value.Field { return value.Field{Name: name} })...)
	for i := range shape.Fields {
		f := &shape.Fields[i]
		written := typeOfCells(lists.Map(t.rows, func(c *evalCase) *syntax.Node { return c.cells[f.Name] }))
		own := slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return !slices.Contains(u.columns(), f.Name) })
		if f.Type = written; len(own) > 0 {
			f.Type = r.neededType(t, shape, f, own)
		}
	}
	read := t.cellReaders(shape)
	for _, c := range t.rows {
		c.values = make(map[string]any, len(shape.Fields))
	}
	for i := range shape.Fields {
		r.readColumn(t, &shape.Fields[i], read[i])
	}
	return shape
}

// neededType returns the type of what the column is compared with or written to. Failing
// that, it is the first under which the uses are sound. f is the column's field of shape.
func (r *reader) neededType(t *caseTable, shape value.Type, f *value.Field, uses []use) value.Type {
	var untyped *syntax.Node
	for _, u := range uses {
		for _, p := range u.partners() {
			switch {
			case p.column != f.Name:
			case p.Kind == value.Any:
				untyped = u.word
			case u.target == &stringType && len(uses) > 1: // the message takes any type, so the other uses decide
			case p.IsFiles():
				return pathsFor(p.Type)
			case p.Kind < value.Messages:
				return p.Type
			}
		}
	}
	best, fewest := f.Type, -1
	for _, candidate := range []value.Type{f.Type, stringType, {Kind: value.Number}, {Kind: value.Int}, {Kind: value.Bool}, textsType} {
		f.Type = candidate
		mistakes := 0
		for _, u := range uses {
			mistakes += u.mistakes(object(slices.Clone(shape.Fields)...))
		}
		if fewest < 0 || mistakes < fewest {
			best, fewest = candidate, mistakes
		}
	}
	if untyped != nil && t.csv != nil && best.Kind == value.String && !slices.ContainsFunc(t.rows, func(c *evalCase) bool { return isPlainText(c.cells[f.Name]) }) {
		r.Errorf(untyped.Pos, "type-mismatch", "case.%[1]s could be text, or numbers or truth values, and what it is compared with has no type; "+
			"write string(case.%[1]s) or fromJSON(case.%[1]s)", f.Name)
	}
	return best
}

func pathsFor(files value.Type) value.Type {
	if files.File {
		return stringType
	}
	return textsType
}

func isPlainText(cell *syntax.Node) bool {
	if cell == nil {
		return false
	}
	_, err := value.ParseJSON(cell.Text)
	return err != nil
}

// typeOfCells returns the type that values have as they are written, or any if they are of several.
func typeOfCells(cells []*syntax.Node) value.Type {
	kinds := map[syntax.Kind]bool{}
	var items []*syntax.Node
	for _, cell := range cells {
		if cell != nil && cell.Kind != syntax.Null {
			kinds[cell.Kind], items = true, append(items, cell.Items...)
		}
	}
	switch only := func(kind syntax.Kind) bool { return len(kinds) == 1 && kinds[kind] }; {
	case only(syntax.String):
		return stringType
	case only(syntax.Bool):
		return value.Type{Kind: value.Bool}
	case only(syntax.Int):
		return value.Type{Kind: value.Int}
	case only(syntax.Float), len(kinds) == 2 && kinds[syntax.Int] && kinds[syntax.Float]:
		return value.Type{Kind: value.Number}
	case only(syntax.List):
		element := typeOfCells(items)
		element.Nullable = slices.ContainsFunc(items, func(n *syntax.Node) bool { return n.Kind == syntax.Null })
		return value.ListOf(element)
	case only(syntax.Map):
		return value.MapOf(anyType)
	default:
		return anyType
	}
}

// cellReaders reads text as a batch does, which learns from each column how it writes numbers and dates.
func (t *caseTable) cellReaders(shape value.Type) []func(string) (any, error) {
	texts := csvfile.Table{OnlyCommas: t.csv == nil || t.csv.OnlyCommas}
	for _, c := range t.rows {
		texts.Rows = append(texts.Rows, csvfile.Row{Cells: lists.Map(t.columns, func(name string) string {
			if cell := c.cells[name]; cell != nil && cell.Kind == syntax.String {
				return cell.Text
			}
			return ""
		})})
	}
	return batch.CellReaders(texts, lists.Map(shape.Fields, func(f value.Field) value.Type { return f.Type }))
}

func (r *reader) readColumn(t *caseTable, f *value.Field, readText func(string) (any, error)) {
	const mostErrors = 5
	// A blank cell of CSV is an empty text, unless the column is compared with something that can be null.
	keepsBlank := f.Type.Kind == value.String && f.Type.Enum == nil && !f.Type.Nullable
	wrong, hasNull := 0, false
	for _, c := range t.rows {
		v, err := cellValue(c.cells[f.Name], f.Type, readText)
		if cell := c.cells[f.Name]; v == nil && keepsBlank && (t.csv != nil || cell != nil && cell.Kind == syntax.String) {
			v = ""
		}
		if c.values[f.Name], hasNull = v, hasNull || v == nil; err != nil {
			r.Errorf(c.cells[f.Name].Pos, errorCode(f.Type), "the column %s has %.60s: %v", f.Name, value.JSON(c.cells[f.Name].Value()), err)
			if wrong++; wrong == mostErrors {
				return
			}
		}
	}
	f.Type.Nullable = f.Type.Nullable || hasNull
}

func errorCode(t value.Type) string {
	if t.Enum != nil {
		return "enum-value"
	}
	return "type-mismatch"
}

func cellValue(cell *syntax.Node, t value.Type, readText func(string) (any, error)) (any, error) {
	switch {
	case isBlank(cell):
		return nil, nil
	case t.Kind == value.Any:
		return cell.Value(), nil
	case t.Kind == value.String && t.Enum == nil && !t.Date && cell.IsScalar():
		return cell.Text, nil
	case cell.Kind == syntax.String, t.Kind == value.String && cell.IsScalar():
		v, err := readText(strings.TrimSpace(cell.Text))
		if err != nil {
			return nil, err
		}
		return t.Coerce(v)
	}
	return t.Coerce(cell.Value())
}
