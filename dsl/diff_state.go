package dsl

import (
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// A declaration is where a field, at any depth, was written.
type declaration syntax.Pair

func (d declaration) field(name string) declaration {
	fields := d.Value.Get("fields")
	if fields.Get(name) == nil { // a record's fields are not written out
		return d
	}
	return declaration{fields.Key(name), fields.Get(name)}
}

// at returns the place of an option, or else of the field.
func (d declaration) at(option string) diag.Pos {
	if key := d.Value.Key(option); key != nil {
		return key.Pos
	}
	return d.Key.Pos
}

func (c *compiler) declarationOf(field string) declaration {
	state := c.root.Get("state")
	return declaration{state.Key(field), state.Get(field)}
}

func (c *Change) compareState(old, next *compiler) {
	carried := map[string]bool{}
	var added []*engine.Field // and not said to be new
	for j := range next.graph.Fields {
		is := &next.graph.Fields[j]
		i, kept := old.fields[is.Name]
		for _, former := range is.Was {
			if !kept {
				i, kept = old.fields[former.Name]
			}
		}
		written := next.declarationOf(is.Name)
		switch {
		case kept:
			carried[old.graph.Fields[i].Name] = true
			c.compareKept(old, next, i, j)
		case is.Required:
			c.Findings.Errorf(written.at("required"), "field-required",
				"state.%s is new and required; no stored thread has it, so each is refused until it is given; give it a `default` instead", is.Name)
		}
		if !kept && (len(is.Was) > 0 || written.Value.Given("was") == nil) {
			added = append(added, is)
		}
	}
	for i := range old.graph.Fields {
		if was := &old.graph.Fields[i]; !carried[was.Name] {
			c.reportGone(was, old.outline.Fields[i].Pos, added, next)
		}
	}
}

// reportGone takes a field for renamed if another of its type is new, since threads would then go on with that one empty.
func (c *Change) reportGone(was *engine.Field, at diag.Pos, added []*engine.Field, next *compiler) {
	for _, f := range added {
		if slices.ContainsFunc(was.Was, func(former engine.Former) bool { return former.Name == f.Name }) {
			c.vanished = append(c.vanished, was)
			c.Findings.Errorf(next.declarationOf(f.Name).Key.Pos, "field-renamed",
				"this undoes the renaming of state.%s to state.%s, so threads that have run since would go on without that value; add `was: %[2]s`", f.Name, was.Name)
			return
		}
	}
	alike := slices.DeleteFunc(slices.Clone(added), func(f *engine.Field) bool { return f.Type.String() != was.Type.String() })
	if len(alike) == 0 {
		c.Findings.Warnf(at, "field-removed", "state.%s is gone; threads go on, and what they stored in it is hidden, not erased", was.Name)
		return
	}
	c.vanished = append(c.vanished, was)
	for _, f := range alike {
		c.Findings.Errorf(next.declarationOf(f.Name).Key.Pos, "field-renamed",
			"state.%s is gone, and state.%s, of the same type, is new, so threads would go on with it empty; if it was renamed, add `was: %[1]s`; if not, add `was: []`",
			was.Name, f.Name)
	}
}

// compareKept compares the i-th old field with the j-th new one, which takes its values.
func (c *Change) compareKept(old, next *compiler, i, j int) {
	was, is := &old.graph.Fields[i], &next.graph.Fields[j]
	before, after := old.declarationOf(was.Name), next.declarationOf(is.Name)
	if old.outline.Fields[i].Faulty || next.outline.Fields[j].Faulty {
		c.Findings.Warnf(after.Key.Pos, "not-compared", "the type of state.%s was not compared, since a library is missing; compare two whole checkouts", is.Name)
		return
	}
	for _, former := range was.Was {
		if former.Name != is.Name && !slices.ContainsFunc(is.Was, func(f engine.Former) bool { return f.Name == former.Name }) {
			c.Findings.Warnf(after.at("was"), "field-removed", "`was` no longer lists %s; a thread that has not run since it was renamed goes on without that value", former.Name)
		}
	}
	var retyped Change
	retyped.compareTypes("state."+is.Name, was.Type, is.Type, before, after)
	conversion := next.migrations[migration{is.Name, was.Name}]
	if was.Name == is.Name || conversion == nil {
		if conversion = nil; retyped.Findings.HasErrors() {
			conversion = next.migrations[migration{is.Name, is.Name}]
		}
	}
	if conversion != nil {
		typed := next.scratch()
		typed.compileMigration(conversion, was.Type, is)
		retyped.Findings = typed.List
	}
	c.Findings = append(c.Findings, retyped.Findings...)
	c.compareField(was, is, after)
}

func (c *Change) compareField(was, is *engine.Field, next declaration) {
	path := "state." + is.Name
	switch {
	case is.Required && is.PerRun && (!was.Required || !was.PerRun):
		c.Findings.Errorf(next.at("required"), "field-required", "%s must now be given at every run; a thread's next run is refused without it", path)
	case is.Required && !was.Required:
		c.Findings.Warnf(next.at("required"), "field-required", "%s is now required; stored threads have a value, but each new one must be given it", path)
	}
	if is.Public != "" && was.Public == "" {
		c.Findings.Warnf(next.at("public"), "field-public", "%s is now public, so end users can read what their threads have stored there, also in the history", path)
	}
	switch {
	case is.PerRun && !was.PerRun:
		c.Findings.Warnf(next.at("scope"), "field-shortened", "%s now has `scope: run`; a thread's next run starts without what it stored there", path)
	case is.KeepLast > 0 && (was.KeepLast == 0 || is.KeepLast < was.KeepLast):
		c.Findings.Warnf(next.at("keep_last"), "field-shortened", "%s now keeps its last %d elements; a thread's next step drops the older ones", path, is.KeepLast)
	}
}

// compareTypes reports each way in which a stored value of type was could fail
// to be read as type is. It mirrors value.Type.Coerce.
func (c *Change) compareTypes(path string, was, is value.Type, old, next declaration) {
	const refused = "a thread that holds %s there is refused, unless `migrate` converts it"
	if !convertible(was, is) {
		c.Findings.Errorf(next.at("type"), "field-retyped", "%s was %s and is now %s; "+refused, path, was, is, "such a value")
		return
	}
	if was.Kind != is.Kind || was.Date != is.Date {
		c.Findings.Warnf(next.at("type"), "field-widened", "%s was %s and is now %s; stored values still fit, but may not if you change it back", path, was, is)
	}
	if is.Kind == value.Any {
		return
	}
	if was.Nullable && !is.Nullable {
		c.Findings.Errorf(next.at("nullable"), "field-retyped", "%s is no longer nullable; "+refused, path, "null")
	}
	if lost := lostValues(was, is); lost != "" {
		c.Findings.Errorf(next.at("enum"), "enum-narrowed", "%s allows fewer values than it did; "+refused, path, lost)
	}
	wasElement, _ := was.Element()
	isElement, isList := is.Element()
	switch {
	case isList && (is.Kind == value.List || was.Kind != is.Kind):
		c.compareTypes(path+"[]", wasElement, isElement, old, next)
	case is.Kind == value.Map && was.Kind == value.Map:
		c.compareTypes(path+"[]", *was.Elem, *is.Elem, old, next)
	case is.Kind == value.Map:
		for _, f := range was.Fields {
			c.compareTypes(path+"."+f.Name, f.Type, *is.Elem, old, next)
		}
	case is.Kind == value.Object:
		c.compareObjects(path, was, is, old, next)
	}
}

// convertible looks at the outermost shapes only.
func convertible(was, is value.Type) bool {
	_, wasList := was.Element()
	return was.Kind == is.Kind && (was.Date || !is.Date) || is.Kind == value.Any || is.Kind == value.List && wasList ||
		was.Kind == value.Int && is.Kind == value.Number || was.Kind == value.Object && is.Kind == value.Map
}

// lostValues describes the values that the old type allowed and the new enum does not.
func lostValues(was, is value.Type) string {
	lost := slices.DeleteFunc(slices.Clone(was.Enum), func(v any) bool { _, err := is.Coerce(v); return err == nil })
	switch {
	case len(is.Enum) > 0 && len(was.Enum) == 0:
		return fmt.Sprintf("anything but %.80s", value.JSON(is.Enum))
	case len(lost) == 0:
		return ""
	case len(lost) == 1:
		return value.JSON(lost[0])
	default:
		return fmt.Sprintf("one of %.200s", value.JSON(lost))
	}
}

func (c *Change) compareObjects(path string, was, is value.Type, old, next declaration) {
	carried := map[string]bool{}
	for _, f := range was.Fields {
		i := slices.IndexFunc(is.Fields, func(kept value.Field) bool { return kept.Name == f.Name || slices.Contains(kept.Formerly, f.Name) })
		if i < 0 {
			c.Findings.Errorf(old.field(f.Name).Key.Pos, "field-removed",
				"%s.%s is gone; a stored object still has it, and its thread is refused; if it was renamed, add `was: %[2]s`; if not, drop it with `migrate`", path, f.Name)
			continue
		}
		kept := is.Fields[i]
		carried[kept.Name] = true
		c.compareTypes(path+"."+kept.Name, f.Type, kept.Type, old.field(f.Name), next.field(kept.Name))
	}
	for _, f := range is.Fields {
		if !carried[f.Name] && f.Required {
			c.Findings.Errorf(next.field(f.Name).at("required"), "field-required",
				"%s.%s is new and required; a stored object lacks it, and its thread is refused; give it a `default` instead", path, f.Name)
		}
	}
}
