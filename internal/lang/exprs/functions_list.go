package exprs

import (
	"errors"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

var errOrder = errors.New(`the order must be "asc" or "desc"`)

func listFunctions() map[string]function {
	list := takes(kindList)
	same := func(args []*typ) *typ { return listOf(args[0].element()) }
	end := func(i int) function {
		return function{params: list, result: func(args []*typ) *typ { return args[0].element() }, run: infallible(func(args []any) any {
			v, _ := lookUp(args[0], i)
			return v
		})}
	}
	return map[string]function{
		"len": {params: takes(kindText | kindList | kindKeyed), result: gives(intType), run: infallible(func(args []any) int {
			return length(args[0])
		})},
		"first": end(0),
		"last":  end(-1),
		"get": {params: takes(kindText|kindList|kindKeyed|kindNull, kindAny), result: getType, run: infallible(func(args []any) any {
			v, _ := lookUp(args[0], args[1])
			return v
		})},
		"take":    {params: takes(kindList, kindInt), result: same, run: take},
		"reverse": {params: list, result: same, cost: costShallow},
		"uniq":    {params: list, result: same, cost: costDeep, run: infallible(unique)},
		"sort":    {params: takes(kindList, kindText), optional: 1, result: same, cost: costDeep, run: infallible(sortList)},
		"concat":  {params: list, variadic: true, result: concatType, cost: costShallow},
		"flatten": {params: list, cost: costDeep, result: func(args []*typ) *typ { return listOf(leaf(args[0])) },
			run: infallible(func(args []any) []any { return flatten([]any{}, args) })},
	}
}

func getType(args []*typ) *typ {
	switch from := args[0]; from.kind {
	case kindText:
		return textType.withNull(true)
	case kindList:
		return from.elem.withNull(true)
	default:
		return from.entry().withNull(true)
	}
}

func concatType(args []*typ) *typ {
	element := neverType
	for _, list := range args {
		element = union(element, list.element())
	}
	return listOf(element)
}

// leaf returns what is left of t once lists are flattened.
func leaf(t *typ) *typ {
	for t.kind == kindList {
		t = t.elem
	}
	return t
}

func take(args []any) (any, error) {
	n := as[int](args[1])
	if n < 0 {
		return nil, errors.New("cannot take a negative number of elements; for the last ones write list[-n:]")
	}
	return slice(args[0], 0, n), nil
}

func flatten(into, list []any) []any {
	for _, v := range list {
		if kindOf(v) == kindList {
			into = flatten(into, elements(v))
		} else {
			into = append(into, v)
		}
	}
	return into
}

func unique(args []any) []any {
	type encoded string
	result, seen := []any{}, map[any]bool{}
	for _, v := range elements(args[0]) {
		key := v
		if k := kindOf(v); k == kindInt {
			key = encoded(value.Text(v)) // as JSON writes it, so that 1 and 1.0 are one
		} else if k != kindText {
			key = encoded(value.JSON(v))
		}
		if !seen[key] {
			seen[key] = true
			result = append(result, v)
		}
	}
	return result
}

// A keyedElement is an element with what it is sorted or grouped by.
type keyedElement struct{ element, key any }

func sortList(args []any) any {
	list := slices.Clone(elements(args[0]))
	for i, v := range list {
		list[i] = keyedElement{v, v}
	}
	if len(args) == 1 {
		return sortKeyed(list, "asc")
	}
	return sortKeyed(list, args[1])
}

// sortKeyed keeps equal elements in their order, whichever way it sorts.
func sortKeyed(list, order any) any {
	sign := 1
	switch order {
	case "asc":
	case "desc":
		sign = -1
	default:
		fail(errOrder)
	}
	keyed := elements(list)
	positions := make([]int, len(keyed))
	for i := range positions {
		positions[i] = i
	}
	slices.SortFunc(positions, func(i, j int) int {
		if c := compare(sortKey(keyed[i]), sortKey(keyed[j])); c != 0 {
			return sign * c
		}
		return i - j
	})
	result := make([]any, len(keyed))
	for i, position := range positions {
		result[i] = as[keyedElement](keyed[position]).element
	}
	return result
}

func sortKey(v any) any {
	switch key := as[keyedElement](v).key; key {
	case false:
		return 0
	case true:
		return 1
	default:
		return key
	}
}

func group(list any) any {
	groups := map[string]any{}
	for _, v := range elements(list) {
		keyed := as[keyedElement](v)
		key := mapKey(keyed.key)
		groups[key] = append(as[[]any](groups[key]), keyed.element)
	}
	return groups
}

func mapFunctions() map[string]function {
	each := func(result func(entry *typ) *typ, pick func(key string, v any) any) function {
		return function{
			params: takes(kindKeyed), cost: costShallow,
			result: func(args []*typ) *typ { return listOf(result(args[0].entry())) },
			run: infallible(func(args []any) []any {
				m := entries(args[0])
				list := make([]any, 0, len(m))
				for _, key := range slices.Sorted(maps.Keys(m)) {
					list = append(list, pick(key, m[key]))
				}
				return list
			}),
		}
	}
	return map[string]function{
		"keys":   each(func(*typ) *typ { return textType }, func(key string, _ any) any { return key }),
		"values": each(func(entry *typ) *typ { return entry }, func(_ string, v any) any { return v }),
		"toPairs": each(func(entry *typ) *typ { return listOf(union(textType, entry)) },
			func(key string, v any) any { return []any{key, v} }),
		"fromPairs": {params: takes(kindList), result: gives(mapOf(anyType)), cost: costDeep, run: fromPairs},
		"merge":     {params: takes(kindKeyed, kindKeyed), variadic: true, result: mergeType, cost: costShallow, run: infallible(merge)},
	}
}

func fromPairs(args []any) (any, error) {
	m := map[string]any{}
	for _, v := range elements(args[0]) {
		pair := elements(v)
		if len(pair) != 2 {
			return nil, errors.New("each element must be a list of a key and a value")
		}
		m[mapKey(pair[0])] = pair[1]
	}
	return m, nil
}

func merge(args []any) map[string]any {
	merged := map[string]any{}
	for _, m := range args {
		maps.Copy(merged, entries(m))
	}
	return merged
}

func mergeType(args []*typ) *typ {
	var fields fieldSet
	for _, t := range args {
		if t.kind != kindObject || len(t.shape.fields().names) > maxShape {
			entry := neverType
			for _, t := range args {
				entry = union(entry, t.entry())
			}
			return mapOf(entry)
		}
		for _, name := range t.shape.fields().names {
			fields.set(name, t.field(name))
		}
	}
	return objectOf(fields)
}
