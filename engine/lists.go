package engine

import (
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// A list has one of four Go types. These functions work on any of them.

func length(v any) int {
	switch v := v.(type) {
	case string:
		return len(v)
	case []any:
		return len(v)
	case []value.Message:
		return len(v)
	case []value.Document:
		return len(v)
	case []value.Memory:
		return len(v)
	default:
		return 0
	}
}

// clipped returns a list without spare capacity, and any other value as it is.
func clipped(v any) any {
	switch list := v.(type) {
	case []any:
		return slices.Clip(list)
	case []value.Message:
		return slices.Clip(list)
	case []value.Document:
		return slices.Clip(list)
	case []value.Memory:
		return slices.Clip(list)
	default:
		return v
	}
}

func dropFirst(old any, n int) (any, error) {
	switch list := old.(type) {
	case []any:
		return list[n:], nil
	case []value.Message:
		return list[n:], nil
	case []value.Document:
		return list[n:], nil
	case []value.Memory:
		return list[n:], nil
	default:
		return nil, errMisfit
	}
}

func concat(old, more any) (any, error) {
	switch more := more.(type) {
	case string:
		if text, ok := old.(string); ok || old == nil {
			return text + more, nil
		}
	case []any:
		return appendTo(old, more)
	case []value.Message:
		return appendTo(old, more)
	case []value.Document:
		return appendTo(old, more)
	case []value.Memory:
		return appendTo(old, more)
	}
	return nil, errMisfit
}

func appendTo[T any](old any, more []T) (any, error) {
	list, ok := old.([]T)
	if !ok && old != nil {
		return nil, errMisfit
	}
	if len(list)+len(more) > cap(list) {
		// append would grow a long list by a quarter, and so copy it four times as often.
		list = slices.Grow(list, max(len(more), len(list)))
	}
	return append(list, more...), nil
}
