package exprs

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

var errOrder = errors.New(`the order must be "asc" or "desc"`)

func listFunctions() map[string]function {
	list := takes(kindList)
	same := func(args []*typ) *typ { return listOf(args[0].element()) }
	element := func(args []*typ) *typ { return args[0].element() }
	return map[string]function{
		"len":   {params: takes(kindText | kindList | kindKeyed), result: gives(intType), run: func(args []any) any { return length(args[0]) }},
		"first": {params: list, result: element, run: func(args []any) any { return get(args[0], 0) }},
		"last":  {params: list, result: element, run: func(args []any) any { return get(args[0], -1) }},
		"get": {params: takes(kindText|kindList|kindKeyed|kindNull, kindAny), result: getType,
			run: func(args []any) any { return get(args[0], args[1]) }},
		"take":    {params: takes(kindList, kindInt), result: same, run: take},
		"reverse": {params: list, result: same, cost: costShallow},
		"uniq":    {params: list, result: same, cost: costDeep, run: unique},
		"sort":    {params: takes(kindList, kindText), optional: 1, result: same, cost: costDeep, run: sortList},
		"concat":  {params: list, variadic: true, result: concatType, cost: costShallow},
		"flatten": {params: list, cost: costDeep, result: func(args []*typ) *typ { return listOf(leaf(args[0])) },
			run: func(args []any) any { return flatten([]any{}, args) }},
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

func concatType(args []*typ) *typ { return listOf(unionOf(collect(args, (*typ).element))) }

// leaf returns what is left of t once lists are flattened.
func leaf(t *typ) *typ {
	for t.kind == kindList {
		t = t.elem
	}
	return t
}

func take(args []any) any {
	n := as[int](args[1])
	if n < 0 {
		failf("cannot take a negative number of elements; for the last ones write list[-n:]")
	}
	return slice(args[0], 0, n)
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

func unique(args []any) any {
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

func sortList(args []any) any { return sortBy(append([]any{args[0]}, args...)...) }

// sortBy takes a list, the key for each element, and perhaps an order. It keeps equal
// elements in their order, whichever way it sorts.
func sortBy(args ...any) any {
	unsorted, keys, sign := elements(args[0]), elements(args[1]), 1
	switch {
	case len(args) == 2 || args[2] == "asc":
	case args[2] == "desc":
		sign = -1
	default:
		fail(errOrder)
	}
	positions := make([]int, len(keys))
	for i := range positions {
		positions[i] = i
	}
	slices.SortFunc(positions, func(i, j int) int {
		return cmp.Or(sign*compare(sortKey(keys[i]), sortKey(keys[j])), i-j)
	})
	return collect(positions, func(i int) any { return unsorted[i] })
}

// sortKey puts false before true.
func sortKey(key any) any {
	switch key {
	case false:
		return 0
	case true:
		return 1
	default:
		return key
	}
}

// groupBy divides a list by the key for each element.
func groupBy(list, keyList any) any {
	groups, keys := map[string]any{}, elements(keyList)
	for i, v := range elements(list) {
		key := mapKey(keys[i])
		groups[key] = append(as[[]any](groups[key]), v)
	}
	return groups
}

func mapFunctions() map[string]function {
	each := func(result func(entry *typ) *typ, pick func(key string, v any) any) function {
		return function{
			params: takes(kindKeyed), cost: costShallow,
			result: func(args []*typ) *typ { return listOf(result(args[0].entry())) },
			run: func(args []any) any {
				m := entries(args[0])
				return collect(slices.Sorted(maps.Keys(m)), func(key string) any { return pick(key, m[key]) })
			},
		}
	}
	return map[string]function{
		"keys":   each(func(*typ) *typ { return textType }, func(key string, _ any) any { return key }),
		"values": each(func(entry *typ) *typ { return entry }, func(_ string, v any) any { return v }),
		"toPairs": each(func(entry *typ) *typ { return listOf(union(textType, entry)) },
			func(key string, v any) any { return []any{key, v} }),
		"fromPairs": {params: takes(kindList), result: gives(mapOf(anyType)), cost: costDeep, run: fromPairs},
		"merge":     {params: takes(kindKeyed, kindKeyed), variadic: true, result: mergeType, cost: costShallow, run: merge},
	}
}

func fromPairs(args []any) any {
	m := map[string]any{}
	for _, v := range elements(args[0]) {
		pair := elements(v)
		if len(pair) != 2 {
			failf("each element must be a list of a key and a value")
		}
		m[mapKey(pair[0])] = pair[1]
	}
	return m
}

func merge(args []any) any {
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
			return mapOf(unionOf(collect(args, (*typ).entry)))
		}
		for _, name := range t.shape.fields().names {
			fields.set(name, t.field(name))
		}
	}
	return objectOf(fields)
}
