package exprs

import (
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// A kind is a set of basic types, one bit for each. The checker and the evaluator both test operands
// against such sets, so they agree on what is allowed and how to say so.
type kind uint16

const (
	kindText kind = 1 << iota
	kindInt
	kindNumber
	kindBool
	kindList
	kindMap
	kindObject
	kindTime
	kindDuration
	kindZone
	kindNull

	// kindNever is the element of [] and the type of what was already reported
	// as wrong. It is accepted everywhere, and vanishes in a union.
	kindNever   kind = 0
	kindAny          = kindNull<<1 - 1
	kindNumeric      = kindInt | kindNumber
	kindKeyed        = kindMap | kindObject
	kindOrdered      = kindNumeric | kindText | kindTime | kindDuration
)

var kindNames = [...]string{"string", "int", "number", "bool", "list", "map", "object", "time", "duration", "time zone", "null"}

func (k kind) String() string {
	if k == kindAny || k == kindNever {
		return "any"
	}
	if k&kindNumeric == kindNumeric {
		k &^= kindInt
	}
	if k&kindKeyed == kindKeyed {
		k &^= kindObject
	}
	var names []string
	for i, name := range kindNames {
		if k&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

func kindOf(v any) kind {
	switch v.(type) {
	case nil:
		return kindNull
	case string:
		return kindText
	case int:
		return kindInt
	case float64:
		return kindNumber
	case bool:
		return kindBool
	case []any, []value.Message, []value.Document, []value.Memory:
		return kindList
	case map[string]any:
		return kindMap
	case time.Time:
		return kindTime
	case time.Duration:
		return kindDuration
	case *time.Location, time.Location:
		return kindZone
	default:
		return kindObject
	}
}

func hasKind(v any, kinds kind) bool { return kindOf(v)&kinds != 0 }

// requireKind stops the evaluation unless v is of one of the kinds. It returns v.
func requireKind(v any, kinds kind) any {
	if !hasKind(v, kinds) {
		failf("expected %s, got %s", kinds, kindOf(v))
	}
	return v
}

// as returns v as a T, or the zero T. It is for values whose type is already known.
func as[T any](v any) T {
	t, _ := v.(T)
	return t
}

// asText stops the evaluation unless v is text.
func asText(v any) string { return as[string](requireKind(v, kindText)) }
