package nodes

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// A profile is typed fields for a model to fill. It may leave any of them null.
type profile []value.Field

// allOptional makes every field optional, in nested objects too, so that a model need
// not invent what it was not told.
func allOptional(declared []value.Field) []value.Field {
	fields := slices.Clone(declared)
	for i, f := range fields {
		f.Type.Fields = allOptional(f.Type.Fields)
		fields[i] = optional(f)
	}
	return fields
}

// stored returns the fields that have a record.
func (p profile) stored(ctx context.Context, mem *memoryAccess) ([]value.Memory, error) {
	if len(p) == 0 {
		return nil, nil
	}
	keys := lists.Map(p, func(f value.Field) string { return f.Name })
	return mem.do(ctx, engine.ReadCall, map[string]any{"keys": listOf(keys)}, func(ctx context.Context, _ string) ([]memory.Record, error) {
		var records []memory.Record
		for _, key := range keys {
			if record, err := mem.client.Get(ctx, mem.ns, key); err == nil {
				records = append(records, record)
			} else if !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
		}
		return records, nil
	})
}

func (p profile) changes(answer map[string]any, stored []value.Memory) []memory.Change {
	var changes []memory.Change
	for _, f := range p {
		v := answer[f.Name]
		if isBlank(v) {
			continue
		}
		if i := slices.IndexFunc(stored, func(m value.Memory) bool { return m.Key == f.Name }); i >= 0 {
			v = fillBlanks(f.Type, stored[i].Value, v)
		}
		changes = append(changes, memory.ProfileChange(f.Name, v))
	}
	return changes
}

// fillBlanks returns v, with the old value wherever v or a field of it is blank.
func fillBlanks(t value.Type, old, v any) any {
	if isBlank(v) && old != nil {
		return old
	}
	before, _ := old.(map[string]any)
	after, _ := v.(map[string]any)
	if t.Kind != value.Object || after == nil {
		return v
	}
	after = maps.Clone(after)
	for _, f := range t.Fields {
		after[f.Name] = fillBlanks(f.Type, before[f.Name], after[f.Name])
	}
	return after
}

func isBlank(v any) bool {
	switch v := v.(type) {
	case string:
		return strings.TrimSpace(v) == ""
	case []any:
		return !slices.ContainsFunc(v, func(element any) bool { return !isBlank(element) })
	case map[string]any:
		return isBlank(slices.Collect(maps.Values(v)))
	}
	return v == nil
}
