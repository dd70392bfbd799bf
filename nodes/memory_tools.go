package nodes

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// A MemoryTool lets a model do one thing with one namespace of long-term memory.
type MemoryTool struct {
	Description string
	Parameters  []value.Field
	run         func(ctx context.Context, mem *memoryAccess, args map[string]any, key string) (any, error)
}

// MemoryTools returns the tools by what they do: search, put and forget.
func MemoryTools() map[string]MemoryTool {
	parameter := func(name string, required bool, description string) value.Field {
		return value.Field{Name: name, Type: stringType, Required: required, Description: description}
	}
	return map[string]MemoryTool{
		"search": {
			"Searches what was saved in earlier conversations.",
			[]value.Field{parameter("query", false, "Words to look for. Leave it empty for the newest records.")}, searchMemory,
		},
		"put": {
			"Saves a fact for later conversations.",
			[]value.Field{
				parameter("text", true, "The fact, as one sentence that stands alone."),
				parameter("key", false, "The key of a record that this corrects. Leave it empty for a new one."),
			}, putMemory,
		},
		"forget": {
			"Erases a saved record for good.",
			[]value.Field{parameter("key", true, "The record's key, as a search shows it.")}, forgetMemory,
		},
	}
}

// Run makes a call, inside [engine.Task.Do]. The embedder may be nil.
func (t MemoryTool) Run(ctx context.Context, task *engine.Task, namespace Template, embedder Embedder, args map[string]any, key string) (any, error) {
	mem, err := openMemory(task, namespace)
	if err != nil {
		return nil, err
	}
	mem.client.Embedder = embedder
	return t.run(ctx, mem, args, key)
}

func searchMemory(ctx context.Context, mem *memoryAccess, args map[string]any, _ string) (_ any, err error) {
	var records []memory.Record
	if query := strings.TrimSpace(value.Text(args["query"])); query == "" {
		records, err = mem.client.List(ctx, mem.ns, memory.Filter{Exact: true, NoTurns: true, Limit: defaultFacts})
	} else {
		records, err = mem.client.Search(ctx, mem.ns, memory.Query{Filter: memory.Filter{Exact: true, Limit: memory.DefaultHits}, Text: query})
	}
	return lists.Map(records, func(r memory.Record) any {
		return map[string]any{"key": r.Key, "text": r.Content(), "date": r.UpdatedAt.In(mem.task.Now().Location()).Format(time.DateOnly)}
	}), err
}

func putMemory(ctx context.Context, mem *memoryAccess, args map[string]any, key string) (any, error) {
	change := memory.Change{Namespace: mem.ns, Key: strings.TrimSpace(value.Text(args["key"])), Text: strings.TrimSpace(value.Text(args["text"]))}
	if change.Text == "" {
		return nil, errors.New("the text is empty")
	}
	stored, err := mem.client.Apply(ctx, key, change)
	if len(stored) == 0 {
		return "saved", err
	}
	return "saved under the key " + stored[0].Key, err
}

func forgetMemory(ctx context.Context, mem *memoryAccess, args map[string]any, key string) (any, error) {
	which := memory.Selection{Key: strings.TrimSpace(value.Text(args["key"]))}
	erased, err := mem.client.Forget(ctx, key, mem.ns, which)
	if err == nil && len(erased) == 0 {
		err = fmt.Errorf("nothing is saved under the key %q", which.Key)
	}
	return "erased " + which.Key, err
}
