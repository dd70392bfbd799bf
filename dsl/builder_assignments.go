package dsl

import (
	"cmp"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// writableTypes returns what may be written through a field's reducer.
func writableTypes(f *engine.Field) []value.Type {
	t := f.Type
	if f.Reducer == engine.Replace || f.Reducer == engine.Custom {
		return []value.Type{t}
	}
	t.Nullable = false
	if f.Reducer == engine.Merge {
		t.Fields = noneRequired(t.Fields)
	}
	return append([]value.Type{t}, writableElements(t)...)
}

// byField returns the entries of an option whose keys name fields.
func (b nodeBuilder) byField(option string) []syntax.Pair {
	pairs := b.c.entries(b.value(option), "`"+option+"`")
	b.c.index.OfferKeys(b.value(option), func() []inspect.Choice { return inspect.All(b.c, inspect.Field) })
	for _, pair := range pairs {
		b.c.index.Refer(b.c, inspect.Field, pair.Key)
	}
	return pairs
}

func (b nodeBuilder) Assignments(option string) []nodes.Assignment {
	var assignments []nodes.Assignment
	for _, pair := range b.byField(option) {
		values := valueCompiler{section: b.section, what: "state." + pair.Key.Text}
		f := b.findField(pair.Key)
		if f == nil {
			values.compile(pair.Value, anyType)
			continue
		}
		access, types, checkWrite := check.Write, writableTypes(f), f.CheckWrite
		if b.option(option).Kind == nodes.Overwrites {
			access, types = check.Overwrite, []value.Type{f.Type}
			checkWrite = func(v any) error { _, err := f.Type.Coerce(v); return err }
		}
		template := values.compile(pair.Value, types...)
		if _, isConstant := template.(constant); isConstant {
			template = values.checked(template, pair.Value.Pos, func(v any) (any, error) { return v, checkWrite(v) })
		}
		if access == check.Write && !b.clears(f.Name) {
			b.checkDoubling(f, template, pair.Value.Pos)
		}
		use := b.owner.use(b.option(option), f.Name, access, pair.Key.Pos)
		use.Clears, use.Sets = access == check.Overwrite || f.Reducer != engine.Merge, notNullIn("state."+f.Name, f.Type, template)
		assignments = append(assignments, nodes.Assignment{Field: f.Name, Value: template})
	}
	return assignments
}

func (b nodeBuilder) Arguments(option string, fields []value.Field) nodes.Template {
	n := b.value(option)
	if n == nil {
		n = literal(map[string]any{}, b.at)
	}
	if child := b.owner.subflow; child != nil {
		for _, pair := range n.Pairs {
			b.c.index.Refer(child, inspect.Field, pair.Key)
		}
	}
	t := objectOf(fields...)
	if fields == nil {
		t = value.MapOf(anyType)
	}
	return b.arguments(option, n, t)
}

// arguments keeps only the keys that are given, where an object of type t would gain the rest.
func (b nodeBuilder) arguments(option string, n *syntax.Node, t value.Type) nodes.Template {
	convert := value.MapOf(anyType).Coerce
	if b.owner.subflow != nil {
		convert = keepingMessages(t)
	}
	return b.values(option).checked(b.values(option).compile(n, t), n.Pos, convert)
}

func (b nodeBuilder) Copies(option string, from []value.Field) []nodes.Copy {
	var copies []nodes.Copy
	source := objectOf(from...)
	if n := b.value(option); n != nil && (n.Kind == syntax.List || n.Kind == syntax.String && n.MapHint().Text == "") {
		b.c.Errorf(n.Pos, "type-mismatch", "`%s` must be a mapping here, as in `our_field: its_field`, not %s", option, n.Kind)
		b.owner.Faulty = true
		return nil
	}
	for _, pair := range b.byField(option) {
		f, name := b.findField(pair.Key), pair.Value.Text
		if f == nil || !b.c.isScalar(pair.Value, "a field's name") {
			continue
		}
		b.referToSubflowField(pair.Value)
		theirs, ok := source.Field(name)
		isAlike := theirs.Type.String() == f.Type.String() || theirs.Type.Kind == value.Any ||
			theirs.Type.Kind == value.List && f.Type.Kind == value.List && theirs.Type.Elem.Kind == value.Any
		use := b.owner.use(b.option(option), f.Name, check.Write, pair.Key.Pos)
		to, types := b.target(f, use), writableTypes(f)
		if to.Keyed {
			types, isAlike = []value.Type{to.Type}, false
		}
		copies = append(copies, nodes.Copy{To: to, From: name, Passed: isAlike && b.passes(f.Name, name)})
		if use.Clears = true; f.Type.Nullable && !theirs.Type.Nullable {
			use.Sets = []string{"state." + f.Name}
		}
		switch {
		case from == nil:
		case !ok:
			b.c.Errorf(pair.Value.Pos, "unknown-field", "that flow has no field %q%s", name, b.c.hint(name, func() []string { return fieldNames(from) }, "its fields are"))
		case !assignable(theirs.Type, types):
			b.c.Errorf(pair.Value.Pos, "type-mismatch", "that flow's %s is %s, which does not fit state.%s (%s)", name, theirs.Type, f.Name, f.Type)
		}
	}
	return copies
}

// passes reports whether the node makes an argument from a field of the state.
func (b nodeBuilder) passes(field, argument string) bool {
	return slices.ContainsFunc(b.options, func(o nodes.Option) bool {
		n := b.node.Get(o.Name)
		if n != nil && n.Kind == syntax.Map {
			n = n.Get(argument)
		}
		return o.Kind == nodes.Arguments && o.Name != "vars" && n != nil &&
			slices.ContainsFunc(readsUnder(b.scope, n), func(read exprs.Read) bool { return read.Root == "state" && cmp.Or(read.Field, field) == field })
	})
}

// clears reports whether an earlier option of the node has reset or replaced a field.
func (b nodeBuilder) clears(field string) bool {
	return slices.ContainsFunc(b.owner.Uses, func(use check.Use) bool { return use.Field == field && use.Access == check.Overwrite })
}

// checkDoubling warns of a write that contains the field's own value, which the
// reducer would then add to the field a second time.
func (b nodeBuilder) checkDoubling(f *engine.Field, template nodes.Template, pos diag.Pos) {
	if e, ok := template.(converted); ok {
		template = e.Template
	}
	if e, ok := template.(expression); ok && (f.Reducer == engine.Append || f.Reducer == engine.Add) && e.Includes("state", f.Name) {
		b.c.Warnf(pos, "doubled-write", "this holds state.%s itself, and its reducer, %s, adds it to what the field has; write only what is new, or use `replace`",
			f.Name, f.Reducer)
	}
}

// assignable reports whether a value of type from can suit one of the types.
func assignable(from value.Type, types []value.Type) bool {
	e, _ := exprs.NewScope().With("v", from).Compile("v")
	return slices.ContainsFunc(types, func(t value.Type) bool {
		return !slices.ContainsFunc(e.Fits(t), func(p exprs.Problem) bool { return !p.Warning })
	})
}

// notNullIn returns the nullable paths, at and below path, to which a template
// gives a value that is not null.
func notNullIn(path string, t value.Type, template nodes.Template) (paths []string) {
	entries := map[string]nodes.Template{}
	switch template := template.(type) {
	case constant:
		if template.value == nil {
			return nil
		}
		object, _ := template.value.(map[string]any)
		for key, v := range object {
			entries[key] = constant{v}
		}
	case expression:
		if template.MayBeNull() {
			return nil
		}
	case mapTemplate:
		for i, key := range template.keys {
			if name, isFixed := key.(constant); isFixed {
				entries[value.Text(name.value)] = template.values[i]
			}
		}
	}
	if t.Nullable {
		paths = append(paths, path)
	}
	for _, f := range t.Fields {
		if entry, given := entries[f.Name]; given {
			paths = append(paths, notNullIn(path+"."+f.Name, f.Type, entry)...)
		}
	}
	return paths
}
