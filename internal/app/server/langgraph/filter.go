package langgraph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/server/web"
)

type condition func(item object) bool

// conditionsOf reads a filter, whose entries are values, {"$gt": value} and the like, or filters.
func conditionsOf(filter object) (conditions []condition, err error) {
	orders := map[string][]int{"$eq": {0}, "$ne": {-1, 1, unordered}, "$gt": {1}, "$gte": {0, 1}, "$lt": {-1}, "$lte": {-1, 0}}
	for key, wanted := range filter {
		tests, _ := wanted.(object)
		if len(tests) == 0 {
			tests = object{"$eq": wanted}
		} else if !strings.HasPrefix(value.JSON(wanted), `{"$`) {
			inner, err := conditionsOf(tests)
			if err != nil {
				return nil, err
			}
			for _, holds := range inner {
				conditions = append(conditions, func(item object) bool {
					nested, isObject := item[key].(object)
					return isObject && holds(nested)
				})
			}
			continue
		}
		for operator, operand := range tests {
			if orders[operator] == nil {
				return nil, web.Invalidf("filter.%s: %s is not supported; use $eq, $ne, $gt, $gte, $lt or $lte", key, operator)
			}
			conditions = append(conditions, func(item object) bool { return slices.Contains(orders[operator], compare(item[key], operand)) })
		}
	}
	return conditions, nil
}

const unordered = 2

func compare(a, b any) int {
	if value.JSON(a) == value.JSON(b) {
		return 0
	}
	for _, t := range []value.Type{{Kind: value.Number}, {Kind: value.String}} {
		x, errA := t.Coerce(a)
		y, errB := t.Coerce(b)
		switch {
		case errA != nil || errB != nil:
		case t.Kind == value.Number:
			return cmp.Compare(x.(float64), y.(float64))
		default:
			return cmp.Compare(x.(string), y.(string))
		}
	}
	return unordered
}

// includes reports whether whole has each entry of part.
func includes(whole, part object) bool {
	for key, v := range part {
		if value.JSON(whole[key]) != value.JSON(v) {
			return false
		}
	}
	return true
}
