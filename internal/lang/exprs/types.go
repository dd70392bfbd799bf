package exprs

import (
	"slices"
	"sync"

	"github.com/graphrun/graphrun/engine/value"
)

// A typ is what the checker knows of a value. It says more than a value.Type:
// it also has times, null, and records such as a message. A typ never changes.
type typ struct {
	kind     kind
	nullable bool
	date     bool // text that was declared as a date
	enum     []any
	elem     *typ     // of a list or map
	shape    *shape   // of an object
	notNull  []string // nullable fields that a filter has shown not to be null
	size     int      // parts that were inferred, not declared
	origin   string   // the path under which it was declared, without subscripts
}

// A shape is the fields of an object.
type shape struct {
	fields   func() fieldSet
	declared *value.Type
	records  value.Kind // for a record, the list that it belongs in
	name     string     // for a record
}

type fieldSet struct {
	names []string
	types map[string]*typ
}

func (f *fieldSet) set(name string, t *typ) {
	if f.types == nil {
		f.types = map[string]*typ{}
	}
	if f.types[name] == nil {
		f.names = append(f.names, name)
	}
	f.types[name] = t
}

var (
	anyType      = &typ{kind: kindAny}
	neverType    = &typ{kind: kindNever}
	nullType     = &typ{kind: kindNull, nullable: true}
	textType     = &typ{kind: kindText}
	intType      = &typ{kind: kindInt}
	numberType   = &typ{kind: kindNumber}
	boolType     = &typ{kind: kindBool}
	timeType     = &typ{kind: kindTime}
	durationType = &typ{kind: kindDuration}
	zoneType     = &typ{kind: kindZone}
)

func listOf(elem *typ) *typ { return bounded(&typ{kind: kindList, elem: elem, size: elem.size + 1}) }

func mapOf(elem *typ) *typ { return bounded(&typ{kind: kindMap, elem: elem, size: elem.size + 1}) }

func objectOf(fields fieldSet) *typ {
	t := &typ{kind: kindObject, shape: &shape{fields: func() fieldSet { return fields }}, size: 1}
	for _, field := range fields.types {
		t.size += field.size + 1
	}
	return bounded(t)
}

// bounded returns any in place of a type that has grown too large, as {a: x, b: x} can
// by doubling with each let.
func bounded(t *typ) *typ {
	if t.size > maxShape {
		return anyType
	}
	return t
}

// flowKinds gives, for each kind that a flow can declare, what a value of it is when
// read, and what may be written to it.
var flowKinds = [...]struct{ read, written kind }{
	value.String:    {kindText, kindText | kindTime | kindDuration},
	value.Int:       {kindInt, kindInt},
	value.Number:    {kindNumber, kindNumeric},
	value.Bool:      {kindBool, kindBool},
	value.List:      {kindList, kindList},
	value.Map:       {kindMap, kindKeyed},
	value.Object:    {kindObject, kindKeyed},
	value.Messages:  {kindList, kindList},
	value.Documents: {kindList, kindList},
	value.Memories:  {kindList, kindList},
}

// declared converts a flow's type. An object's fields are converted on first use.
func declared(t value.Type, origin string) *typ {
	result := &typ{kind: flowKinds[t.Kind].read, nullable: t.Nullable, date: t.Date, enum: t.Enum, origin: origin}
	switch t.Kind {
	case value.Any:
		return anyType
	case value.List, value.Map:
		result.elem = declared(*t.Elem, origin)
	case value.Object:
		result.shape = declaredShape(t, origin)
	case value.Messages, value.Documents, value.Memories:
		result.elem = recordTypes()[t.Kind]
	}
	return result
}

func declaredShape(t value.Type, origin string) *shape {
	return &shape{declared: &t, fields: sync.OnceValue(func() (fields fieldSet) {
		for _, f := range t.Fields {
			fields.set(f.Name, declared(f.Type, origin+"."+f.Name))
		}
		return fields
	})}
}

// public converts back to the nearest type that a flow can declare.
func (t *typ) public() value.Type {
	var result value.Type
	switch t.kind {
	case kindText, kindTime, kindDuration:
		result.Kind = value.String
	case kindInt:
		result.Kind = value.Int
	case kindNumber:
		result.Kind = value.Number
	case kindBool:
		result.Kind = value.Bool
	case kindList:
		if result.Kind = t.records(); result.Kind == value.Any {
			result = value.ListOf(t.elem.public())
		}
	case kindMap:
		result = value.MapOf(t.elem.public())
	case kindObject:
		result = t.shape.public()
	default:
		return result
	}
	result.Enum, result.Nullable, result.Date = t.enum, t.nullable, t.date
	return result
}

func (s *shape) public() value.Type {
	if s.declared != nil {
		return *s.declared
	}
	result, fields := value.Type{Kind: value.Object}, s.fields()
	for _, name := range fields.names {
		result.Fields = append(result.Fields, value.Field{Name: name, Type: fields.types[name].public()})
	}
	return result
}

// records returns Messages, Documents or Memories for such a list, else Any.
func (t *typ) records() value.Kind {
	if t.kind == kindList && t.elem.kind == kindObject {
		return t.elem.shape.records
	}
	return value.Any
}

func (t *typ) isRecord() bool { return t.kind == kindObject && t.shape.records != value.Any }

func (t *typ) String() string {
	switch {
	case t.records() != value.Any:
		return t.records().String()
	case t.elem != nil && !t.elem.unknown():
		return t.kind.String() + "<" + t.elem.String() + ">"
	case t.shape != nil && t.shape.name != "":
		return t.shape.name
	default:
		return t.kind.String()
	}
}

func (t *typ) unknown() bool { return t.kind == kindAny || t.kind == kindNever }

// may reports whether a value of t can be of one of the kinds.
func (t *typ) may(kinds kind) bool { return t.kind == kindNever || t.kind&kinds != 0 }

// is reports whether a value of t, unless null, is certainly of one of the kinds.
func (t *typ) is(kinds kind) bool { return t.kind != kindNever && t.kind&^kinds == 0 }

func (t *typ) withNull(nullable bool) *typ {
	if t.nullable == nullable || t.unknown() {
		return t
	}
	if t.kind == kindNull {
		return neverType
	}
	changed := *t
	changed.nullable = nullable
	return &changed
}

// element returns the type of a list's elements.
func (t *typ) element() *typ {
	switch t.kind {
	case kindList:
		return t.elem
	case kindNever:
		return t
	default:
		return anyType
	}
}

// entry returns the type of the values of a map or object, whatever the key.
func (t *typ) entry() *typ {
	if t.kind == kindMap {
		return t.elem
	}
	if t.kind != kindObject {
		return anyType
	}
	fields, result := t.shape.fields(), neverType
	if len(fields.names) > maxShape {
		return anyType // so that the cost of checking does not grow with the scope
	}
	for _, name := range fields.names {
		result = union(result, fields.types[name])
	}
	return result
}

// field returns the type of an object's field, or nil if there is none.
func (t *typ) field(name string) *typ {
	field := t.shape.fields().types[name]
	if field != nil && slices.Contains(t.notNull, name) {
		return field.withNull(false)
	}
	return field
}

// union returns a type that holds the values of both a and b.
func union(a, b *typ) *typ {
	nullable := a.nullable || b.nullable
	switch {
	case a == b || b.kind == kindNever:
		return a
	case a.kind == kindNever:
		return b
	case a.kind == kindNull:
		return b.withNull(true)
	case b.kind == kindNull:
		return a.withNull(true)
	case a.is(kindKeyed) && b.is(kindKeyed):
		return unionKeyed(a, b).withNull(nullable)
	case a.kind|b.kind == kindNumeric:
		return numberType.withNull(nullable)
	case a.kind != b.kind || a.kind == kindAny:
		return anyType
	case a.kind == kindList:
		return listOf(union(a.elem, b.elem)).withNull(nullable)
	}
	result := &typ{kind: a.kind, nullable: nullable}
	if slices.Equal(a.enum, b.enum) {
		result.enum = a.enum
	}
	return result
}

func unionKeyed(a, b *typ) *typ {
	if a.kind == kindMap || b.kind == kindMap {
		return mapOf(union(a.entry(), b.entry()))
	}
	if a.shape == b.shape {
		return &typ{kind: kindObject, shape: a.shape, size: a.size}
	}
	left, right := a.shape.fields(), b.shape.fields()
	if len(left.names) != len(right.names) || len(left.names) > maxShape {
		return mapOf(anyType)
	}
	var fields fieldSet
	for _, name := range left.names {
		if right.types[name] == nil {
			return mapOf(anyType)
		}
		fields.set(name, union(left.types[name], right.types[name]))
	}
	return objectOf(fields)
}
