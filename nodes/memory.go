package nodes

import (
	"context"
	"errors"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/memory"
)

func memorySpec() Spec {
	return Spec{
		Type:    "memory",
		Summary: "Stores or forgets long-term memory, with no model.",
		Description: "It takes one of `put` and `forget`. Forgetting also erases the key's history. " +
			"Threads keep what was said in them until they are deleted.",
		Options: []Option{
			{Name: "put", Kind: Group, Description: "A record to store. It needs a `text` or a `value`.", Options: []Option{
				{Name: "key", Kind: Text, NotEmpty: true, Description: keyDescription},
				{Name: "kind", Kind: Text, Description: "By default that of the record it replaces, or `fact`."},
				{Name: "text", Kind: Text, Description: "What the record says."},
				{Name: "value", Kind: Setting, Description: "Any JSON value."},
			}},
			{
				Name: "forget", Kind: Group, Type: value.Type{Kind: value.String, Enum: []any{"last", "all"}},
				Description: "`last` undoes what this thread's previous run stored, so that a replaced value comes back. " +
					"`all` erases the namespace and those beneath it. Or name a `key` or a `kind`.",
				Options: []Option{
					{Name: "key", Kind: Text, Description: "The record to forget."},
					{Name: "kind", Kind: Text, Description: "The kind of records to forget."},
				},
			},
			namespaceOption,
			ttlOption,
			{
				Name: "into", Kind: WriteField, Accepts: []value.Kind{value.Memories, value.List},
				Description: "A `memories` field for the records that were stored or forgotten.",
			},
		},
		Category: engine.CategoryRetrieval,
		Example: `version: 1
nodes:
  note:
    type: memory
    when: input != "/forget"
    put:
      kind: note
      text: ${input}
  undo:
    type: memory
    when: input == "/forget"
    forget: last
edges:
  - from: START
    to: [note, undo]
`,
		Build: buildMemory,
	}
}

const keyDescription = "The same key overwrites. By default a new one, `KIND-N`."

// A memoryEdit changes a namespace and returns the records that it touched.
type memoryEdit func(ctx context.Context, mem *memoryAccess) ([]value.Memory, error)

func buildMemory(b Builder) engine.Action {
	word, _ := b.Constant("forget").(string)
	erases := word == "all"
	namespace, into := b.Namespace("namespace", MemoryUse{Writes: true, Erases: erases, Facts: true, Turns: erases}), b.Field("into")
	checkRecordField(b, into, value.Memories)
	if b.Has("put") == b.Has("forget") {
		b.Errorf("", "conflicting-options", "a memory node needs exactly one of put and forget")
	}
	edit := buildForget(b, word)
	if b.Has("put") {
		edit = buildPut(b)
	}
	return func(ctx context.Context, task *engine.Task) error {
		mem, err := openMemory(task, namespace)
		if err != nil {
			return err
		}
		touched, err := edit(ctx, mem)
		if err != nil {
			return err
		}
		return into.Write(task, touched)
	}
}

func buildPut(b Builder) memoryEdit {
	put, ttl := b.Group("put"), b.Duration("ttl")
	if put == nil {
		return nil
	}
	if !put.Has("text") && !put.Has("value") {
		b.Errorf("put", "missing-option", "put needs a text or a value")
	}
	key, kind, text, held := put.Template("key"), put.Template("kind"), put.Template("text"), put.Template("value")
	return func(ctx context.Context, mem *memoryAccess) ([]value.Memory, error) {
		e := evaluator{env: mem.task}
		change := memory.Change{
			Key: eval[string](&e, key), Kind: eval[string](&e, kind), Text: eval[string](&e, text), Value: eval[any](&e, held),
		}
		if e.err != nil {
			return nil, e.err
		}
		if key != nil && change.Key == "" {
			return nil, errors.New("the key to put is empty")
		}
		return mem.apply(ctx, ttl, change)
	}
}

// buildForget takes the option's word, which is empty if it names a key or a kind.
func buildForget(b Builder, word string) memoryEdit {
	var key, kind Template
	if which := b.Group("forget"); which != nil {
		if key, kind = which.Template("key"), which.Template("kind"); which.Has("key") == which.Has("kind") {
			b.Errorf("forget", "invalid-value", "forget takes last, all, a key or a kind")
		}
	}
	return func(ctx context.Context, mem *memoryAccess) ([]value.Memory, error) {
		e := evaluator{env: mem.task}
		selection := memory.Selection{All: word == "all", Key: eval[string](&e, key), Kind: eval[string](&e, kind)}
		if word == "last" {
			_, selection.Run = mem.task.Run()
		}
		if e.err != nil || selection == (memory.Selection{}) {
			return []value.Memory{}, e.err
		}
		return mem.forget(ctx, selection)
	}
}
