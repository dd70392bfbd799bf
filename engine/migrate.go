package engine

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// An adjustment fits a stored state to the graph's fields.
type adjustment struct {
	renames []Change
	writes  []write // after the renames
}

// adjust carries values over to the fields' present names and types, gives new
// fields their defaults, and resets those of scope run. It changes nothing itself,
// so a migration that fails leaves the thread as it was.
func (p *program) adjust(f *threadState, given []write, newRun bool, now time.Time) (a adjustment, _ error) {
	for i := range p.Fields {
		field := &p.Fields[i]
		from, stored, isStored := field.storedIn(f)
		holds := isStored // the field will hold the stored value unless it is written
		if from.Name != field.Name {
			if holds = !slices.ContainsFunc(a.renames, func(c Change) bool { return c.Value == from.Name }); holds {
				a.renames = append(a.renames, Change{Field: field.Name, Op: OpRename, Value: from.Name})
			}
		}
		givenAt := slices.IndexFunc(given, func(w write) bool { return w.field == field })
		wanted := write{field: field, overwrite: true, index: NoIndex}
		switch {
		case givenAt >= 0 && (given[givenAt].overwrite || field.replaces()):
			continue
		case !isStored || (newRun && field.PerRun):
			if field.Required && givenAt < 0 {
				return a, RequiredError{field.Name}
			}
			wanted.value = field.Start()
			wanted.setAuthors(Start, wanted.value, nil, nil) // a default is the flow's own text
		case f.layout.hash != p.layout.hash:
			var err error
			if wanted.value, err = field.migrate(from, stored, now); err != nil {
				return a, err
			}
		default:
			continue
		}
		if !holds || !reflect.DeepEqual(stored, wanted.value) {
			a.writes = append(a.writes, wanted)
		}
	}
	return a, nil
}

// storedIn returns the field's stored value, and the name under which it was found.
func (f *Field) storedIn(state *threadState) (from Former, stored any, found bool) {
	if stored, found = state.values[f.Name]; !found {
		for _, former := range f.Was {
			if stored, found = state.values[former.Name]; found {
				return former, stored, true
			}
		}
	}
	return Former{Name: f.Name}, stored, found
}

func (f *Field) migrate(from Former, stored any, now time.Time) (_ any, err error) {
	defer recoverAsFailure(&err)
	convert := from.Convert
	if convert == nil {
		fitted, misfit := refit(f.Type, withPresentKeys(f.Type, stored))
		switch {
		case misfit == nil:
			return fitted, nil
		case f.Migrate == nil:
			return nil, fmt.Errorf("the stored state.%s no longer fits the flow: %w", from.Name, misfit)
		}
		convert = f.Migrate
	}
	converted, err := convert(stored, now)
	if err == nil {
		converted, err = refit(f.Type, converted)
	}
	if err != nil {
		return nil, fmt.Errorf("the stored state.%s cannot be migrated: %w", from.Name, err)
	}
	return converted, nil
}

func refit(t value.Type, stored any) (any, error) {
	if _, isMessages := stored.([]value.Message); isMessages && t.Kind == value.Messages {
		return stored, nil
	}
	return t.Coerce(stored)
}

// withPresentKeys renames the fields of the objects in a stored value, at any depth.
func withPresentKeys(t value.Type, stored any) any {
	switch v := stored.(type) {
	case []any:
		if t.Kind == value.List {
			return lists.Map(v, func(element any) any { return withPresentKeys(*t.Elem, element) })
		}
	case map[string]any:
		entries := maps.Clone(v)
		for _, f := range t.Fields {
			for _, former := range f.Formerly {
				if _, has := entries[f.Name]; !has {
					moveKey(entries, former, f.Name)
				}
				delete(entries, former)
			}
		}
		for key, entry := range entries {
			if f, isField := t.Field(key); isField {
				entries[key] = withPresentKeys(f.Type, entry)
			} else if t.Kind == value.Map {
				entries[key] = withPresentKeys(*t.Elem, entry)
			}
		}
		return entries
	}
	return stored
}

// migratedValues returns the values as the graph would see them. One that cannot be
// migrated stays as it is; whatever starts the run reports it.
func (p *program) migratedValues(f *threadState, now time.Time) map[string]any {
	values := maps.Clone(f.values)
	if f.layout.hash == p.layout.hash {
		return values
	}
	for i := range p.Fields {
		field := &p.Fields[i]
		from, v, isStored := field.storedIn(f)
		if !isStored {
			v = field.Start()
		} else if migrated, err := field.migrate(from, v, now); err == nil {
			v = migrated
		}
		values[field.Name] = v
	}
	return values
}

// maxFormer bounds the combinations of former names that are looked for in a journal.
const maxFormer = 64

// FormerNames returns the other names that a list of fields may have had when the step began.
func (s *Scope) FormerNames(fields []string) [][]string {
	namings := [][]string{fields}
	for i, name := range fields {
		f := cmp.Or(s.graph.fields[name], &Field{})
		for _, naming := range namings {
			for _, former := range f.Was[:min(len(f.Was), max(maxFormer-len(namings), 0))] {
				namings = append(namings, slices.Concat(naming[:i], []string{former.Name}, naming[i+1:]))
			}
		}
	}
	return namings[1:]
}

// presentField returns the name that a field has now.
func (p *program) presentField(name string) string {
	for i := range p.Fields {
		if slices.ContainsFunc(p.Fields[i].Was, func(former Former) bool { return former.Name == name }) {
			return p.Fields[i].Name
		}
	}
	return name
}

func moveKey[V any](m map[string]V, from, to string) {
	if v, has := m[from]; has {
		m[to] = v
		delete(m, from)
	}
}
