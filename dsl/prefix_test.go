package dsl_test

import (
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

func TestEachTextGetsItsPrefix(t *testing.T) {
	var mu sync.Mutex
	var texts []string
	server := modeltest.New(nil).OnEmbed(func(text string) []float32 {
		mu.Lock()
		defer mu.Unlock()
		texts = append(texts, text)
		return []float32{1, float32(len(text))}
	})
	defer server.Close()
	flow := `version: 1
models:
  memory: {model: openai/e5, base_url: ` + server.URL + `, query_prefix: "query: ", passage_prefix: "passage: "}
knowledge: {help: {files: [a.md], embedding: memory}}
state: {docs: documents, facts: memories, intent: {type: string, enum: [hello, refund]}}
nodes:
  keep: {type: memory, put: {kind: note, text: a fact}, namespace: [shop]}
  recall: {type: retrieve, from: memory, query: recall, into: facts, namespace: [shop]}
  find: {type: retrieve, from: help, query: find, into: docs}
  sort: {type: classify, into: intent, examples: {hello: Hi, refund: Pay}, else: hello, embedding: memory}
edges: [{from: START, to: keep}, {from: keep, to: recall}, {from: recall, to: find}, {from: find, to: sort}]
`
	path := filepath.Join(folderOf(t, map[string]string{"a.md": "# Tea\n\nIt is free."}), "flow.yaml")
	result := start(t, dsl.Source{Path: path, Data: []byte(flow)}, dsl.Options{Getenv: noEnvironment}).send("input")
	want := []string{"passage: Tea", "passage: Tea\nIt is free.", "passage: a fact", "query: Hi", "query: Pay", "query: find", "query: input", "query: recall"}
	if slices.Sort(texts); !slices.Equal(texts, want) {
		t.Errorf("embedded %q, in %+v", texts, result)
	}
}
