package dsl_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/fake"
	"github.com/tmc/langchaingo/schema"
	"github.com/tmc/langchaingo/vectorstores"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/nodes"
)

// Any langchaingo model can be an entry of a flow's models.
func Example_langchaingoModel() {
	var model llms.Model = fake.NewFakeLLM([]string{`{"mood": "upset"}`}) // or bedrock.New(), say

	source := dsl.Source{Path: "mood.yaml", Data: []byte(`
version: 1
state:
  mood: {type: string, enum: [calm, upset]}
nodes:
  sense:
    type: llm
    prompt: How does this customer feel? ${input}
    into: mood
edges:
  - {from: START, to: sense}
`)}
	flow, err := dsl.Compile(source, dsl.Options{Models: map[string]llms.Model{"default": model}})
	if err != nil {
		panic(err)
	}
	defer flow.Close()

	runner := engine.NewRunner(flow.Graph, store.InMemory())
	result, err := runner.Start(context.Background(), engine.Input{Message: "My kettle leaks!"}, engine.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.State["mood"])
	// Output: upset
}

// A memoryStore stands in for a vector store such as pgvector or Qdrant.
type memoryStore []schema.Document

func (s *memoryStore) AddDocuments(_ context.Context, documents []schema.Document, _ ...vectorstores.Option) ([]string, error) {
	*s = append(*s, documents...)
	return nil, nil
}

func (s *memoryStore) SimilaritySearch(_ context.Context, query string, most int, _ ...vectorstores.Option) ([]schema.Document, error) {
	var found []schema.Document
	for _, document := range *s {
		if len(found) < most && strings.Contains(document.PageContent, query) {
			document.Score = 1
			found = append(found, document)
		}
	}
	return found, nil
}

func ExampleFromVectorStore() {
	var vectors vectorstores.VectorStore = &memoryStore{
		{PageContent: "Shipping takes two days.", Metadata: map[string]any{"source": "shipping.md"}},
		{PageContent: "A refund takes a week.", Metadata: map[string]any{"source": "returns.md"}},
	}

	source := dsl.Source{Path: "help.yaml", Data: []byte(`
version: 1
state:
  docs: documents
nodes:
  search: {type: retrieve, from: help, into: docs}
  answer:
    type: reply
    text: ${state.docs[0].text} (${state.docs[0].source})
edges:
  - {from: START, to: search}
  - {from: search, to: answer}
`)}
	flow, err := dsl.Compile(source, dsl.Options{Retrievers: map[string]nodes.Retriever{"help": dsl.FromVectorStore(vectors)}})
	if err != nil {
		panic(err)
	}
	defer flow.Close()

	runner := engine.NewRunner(flow.Graph, store.InMemory())
	result, err := runner.Start(context.Background(), engine.Input{Message: "refund"}, engine.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Reply)
	// Output: A refund takes a week. (returns.md)
}
