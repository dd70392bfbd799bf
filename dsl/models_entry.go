package dsl

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/nodes"
)

// A modelEntry is one entry of models. Its client is made on first use.
type modelEntry struct {
	config   model.Config
	unusable error       // why no client can be made, such as a variable that is not set
	plugged  nodes.Model // from Options.Models, in place of a client
	fallback *modelEntry

	once   sync.Once
	client *model.Client
}

func (e *modelEntry) open() (*model.Client, error) {
	e.once.Do(func() {
		if e.plugged != nil {
			e.unusable = fmt.Errorf("model %s can only chat", e.Name())
		}
		if e.unusable == nil {
			e.client, e.unusable = model.New(e.config)
		}
	})
	return e.client, e.unusable
}

func (e *modelEntry) ready() error {
	if e.plugged != nil {
		return nil
	}
	client, err := e.open()
	if err != nil {
		return err
	}
	return client.Ready()
}

func (e *modelEntry) Name() string { return cmp.Or(e.config.Model, defaultModel) }

// Address is part of the cache key, since two servers may use the same model name.
func (e *modelEntry) Address() string { return e.config.BaseURL }

func (e *modelEntry) Generate(ctx context.Context, prompt nodes.Prompt, onText func(string)) (nodes.Reply, error) {
	chat := e.plugged
	if chat == nil {
		client, err := e.open()
		if err != nil {
			return nodes.Reply{}, err
		}
		chat = client
	}
	if e.fallback != nil {
		chat = model.WithFallback(chat, e.fallback)
	}
	return chat.Generate(ctx, prompt, onText)
}

func (e *modelEntry) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	client, err := e.open()
	if err != nil {
		return nil, err
	}
	return client.Embed(ctx, texts)
}

func (e *modelEntry) Rerank(ctx context.Context, query string, texts []string) ([]float64, error) {
	client, err := e.open()
	if err != nil {
		return nil, err
	}
	return client.Rerank(ctx, query, texts)
}
