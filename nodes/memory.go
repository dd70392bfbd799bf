package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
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
		Category:   engine.CategoryRetrieval,
		InRequests: []string{"put", "forget", "namespace"},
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

// memoryName is what from, models and the journal call long-term memory.
const memoryName = "memory"

var (
	namespaceOption = Option{
		Name: "namespace", Kind: Setting, Type: value.ListOf(stringType), Default: []any{"users", "${run.user}"},
		Description: "Whose memory it is: a path of any depth.",
	}
	ttlOption = Option{
		Name: "ttl", Kind: Duration, Description: "How long a record lasts after it was last stated. By default, for ever.",
	}
)

// A memoryAccess reaches one namespace of long-term memory, through a task's journal.
type memoryAccess struct {
	task   *engine.Task
	client *memory.Client
	ns     store.Namespace
}

func openMemory(task *engine.Task, namespace Template) (*memoryAccess, error) {
	e := evaluator{env: task}
	ns := texts(eval[[]any](&e, namespace))
	if e.err != nil {
		return nil, e.err
	}
	run, _ := task.Run()
	client := &memory.Client{Store: task.Memories(), Now: task.Now(), User: task.User(), Thread: task.Thread(), Run: run}
	return &memoryAccess{task, client, ns}, memory.CheckNamespace(ns)
}

// do makes one call, which body describes, and returns the records that it gave.
func (mem *memoryAccess) do(ctx context.Context, kind engine.CallKind, body map[string]any, call func(ctx context.Context, key string) ([]memory.Record, error)) ([]value.Memory, error) {
	body["namespace"] = listOf(mem.ns)
	request := engine.Request{Kind: kind, Name: memoryName, Body: body}
	answer, err := mem.task.Do(ctx, request, func(ctx context.Context, c engine.Call) (engine.Response, error) {
		mem.client.Node = fmt.Sprintln(c.Node, c.Index)
		records, err := call(ctx, c.Key)
		return engine.Response{Value: lists.Map(records, func(r memory.Record) value.Memory { return r.Memory() })}, err
	})
	memories, _ := answer.([]value.Memory)
	return memories, err
}

func (mem *memoryAccess) list(ctx context.Context, filter memory.Filter) ([]value.Memory, error) {
	body := map[string]any{"kinds": listOf(filter.Kinds), "top_k": filter.Limit}
	return mem.do(ctx, engine.ReadCall, body, func(ctx context.Context, _ string) ([]memory.Record, error) {
		return mem.client.List(ctx, mem.ns, filter)
	})
}

// notYetExtracted leaves out the messages that the node handled on an earlier visit in
// this run. Extracting from them again would bring back facts that were forgotten or
// replaced since.
func (mem *memoryAccess) notYetExtracted(ctx context.Context, said []value.Message) ([]value.Message, error) {
	if len(said) < 2 {
		return said, nil
	}
	ids := messageIDs(said)
	learnt, err := mem.do(ctx, engine.ReadCall, map[string]any{"learnt": listOf(ids)}, func(ctx context.Context, _ string) ([]memory.Record, error) {
		ids, err := mem.client.Learnt(ctx, mem.ns, ids)
		return lists.Map(ids, func(id string) memory.Record { return memory.Record{Key: id} }), err
	})
	isLearnt := make(map[string]bool, len(learnt))
	for _, mark := range learnt {
		isLearnt[mark.Key] = true
	}
	return slices.DeleteFunc(slices.Clone(said), func(m value.Message) bool { return isLearnt[m.ID] }), err
}

// search uses keywords, and embeddings too unless embedder is nil.
func (mem *memoryAccess) search(ctx context.Context, query Query, filter memory.Filter, embedder Embedder) ([]value.Memory, error) {
	client := *mem.client
	client.Embedder, filter.Limit = embedder, query.TopK
	body := queryValue(query)
	body["kinds"] = listOf(filter.Kinds)
	return mem.do(ctx, queryCallKind(query, embedder != nil), body, func(ctx context.Context, _ string) ([]memory.Record, error) {
		return client.Search(ctx, mem.ns, memory.Query{
			Filter: filter, Text: query.Text, MinScore: query.MinScore, Expand: query.Expand, Reranker: query.Reranker,
		})
	})
}

// apply makes all the changes, or none. A ttl of 0 means for ever.
func (mem *memoryAccess) apply(ctx context.Context, ttl time.Duration, changes ...memory.Change) ([]value.Memory, error) {
	if len(changes) == 0 {
		return []value.Memory{}, nil
	}
	described := make([]any, len(changes))
	for i := range changes {
		c := &changes[i]
		if c.Namespace = mem.ns; ttl > 0 {
			c.Expires = mem.task.Now().Add(ttl)
		}
		if err := c.Check(); err != nil {
			return nil, err
		}
		described[i] = map[string]any{"op": int(c.Op), "key": c.Key, "kind": c.Kind, "text": c.Text, "value": c.Value}
	}
	stored, err := mem.do(ctx, engine.MemoryWrite, map[string]any{"changes": described}, func(ctx context.Context, key string) ([]memory.Record, error) {
		return mem.client.Apply(ctx, key, changes...)
	})
	if err == nil {
		mem.logChanges(changes)
	}
	return stored, err
}

// forget first journals the records that it will erase, since a replay could not find
// them again.
func (mem *memoryAccess) forget(ctx context.Context, s memory.Selection) ([]value.Memory, error) {
	body := map[string]any{"forget": map[string]any{"all": s.All, "key": s.Key, "kind": s.Kind, "last": s.Run != ""}}
	found, err := mem.do(ctx, engine.ReadCall, body, func(ctx context.Context, _ string) ([]memory.Record, error) {
		records, err := mem.client.Preview(ctx, mem.ns, s)
		for i := range records {
			if records[i].Deleted { // only history is left: there is work to do, but nothing to show
				records[i] = memory.Record{}
			}
		}
		return records, err
	})
	if err != nil || len(found) == 0 {
		return found, err
	}
	_, err = mem.do(ctx, engine.MemoryWrite, body, func(ctx context.Context, key string) ([]memory.Record, error) {
		_, err := mem.client.Forget(ctx, key, mem.ns, s)
		return nil, err
	})
	found = slices.DeleteFunc(slices.Clone(found), func(m value.Memory) bool { return m.Key == "" })
	if err == nil {
		mem.logForgotten(len(found))
	}
	return found, err
}

func texts(list []any) []string {
	return lists.Map(list, value.Text)
}

func listOf(strings []string) []any {
	return lists.Map(strings, func(s string) any { return s })
}

func messageIDs(messages []value.Message) []string {
	return lists.Map(messages, func(m value.Message) string { return m.ID })
}
