package engine

import (
	"reflect"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// A list has one of four Go types. These functions work on any of them.

func length(v any) int {
	if v := reflect.ValueOf(v); v.Kind() == reflect.Slice || v.Kind() == reflect.String {
		return v.Len()
	}
	return 0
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
	list := reflect.ValueOf(old)
	if list.Kind() != reflect.Slice {
		return nil, errMisfit
	}
	return list.Slice(n, list.Len()).Interface(), nil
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
		return appendMessages(old, more)
	case []value.Document:
		return appendTo(old, more)
	case []value.Memory:
		return appendTo(old, more)
	}
	return nil, errMisfit
}

// appendMessages never overwrites what a subflow has appended in capacity that it was lent.
// Usually those are the very messages that come back, so that nothing is copied.
func appendMessages(old any, more []value.Message) (any, error) {
	list, _ := old.([]value.Message)
	if end := len(list) + len(more); len(more) > 0 && end <= cap(list) && list[:end][len(list)].ID != "" {
		if reflect.DeepEqual(list[len(list):end], more) {
			return list[:end], nil
		}
		old = slices.Clip(list)
	}
	return appendTo(old, more)
}

// freeSpare forgets the messages that were appended to a list and taken back, or appendMessages would keep them.
func freeSpare(v any) {
	list, _ := v.([]value.Message)
	for spare := list[len(list):cap(list)]; len(spare) > 0 && spare[0].ID != ""; spare = spare[1:] {
		spare[0] = value.Message{}
	}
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

// setKey makes the map on first use, since most stay empty.
func setKey[K comparable, V any](m *map[K]V, key K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = v
}
