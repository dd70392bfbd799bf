package service

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// Memory returns a client for the long-term memory in and beneath a namespace.
// It refuses one that is another user's. On a server it searches by meaning,
// with the memory model of the first flow that has one.
func (c Client) Memory(ns store.Namespace) (*memory.Client, error) {
	if own := memory.UserNamespace(c.user); c.endUser != nil && !slices.Equal(ns[:min(len(ns), len(own))], own) {
		return nil, fmt.Errorf("the namespace %s was %w; a user's is %s", memory.FormatNamespace(ns), store.ErrNotFound, memory.FormatNamespace(own))
	} else if c.user != "" && len(ns) >= len(own) && ns[0] == own[0] && !slices.Equal(ns[:len(own)], own) {
		return nil, refusef("the namespace %s belongs to another user than %q", memory.FormatNamespace(ns), c.user)
	}
	client := c.memory()
	if flows := c.Flows(); flows != nil {
		for _, flow := range flows.Served() {
			if embedder := inspect.Of(flow.Flow).Embedder("memory"); embedder != nil {
				client.Embedder = embedder
				break
			}
		}
	}
	return client, nil
}

// Within narrows the prefix of a search to an end user's own namespace, if it includes that.
func (c Client) Within(prefix store.Namespace) store.Namespace {
	if own := memory.UserNamespace(c.user); c.endUser != nil && len(prefix) < len(own) && slices.Equal(prefix, own[:len(prefix)]) {
		return own
	}
	return prefix
}

func (c Client) memory() *memory.Client {
	return &memory.Client{Store: c.service.store, Now: time.Now(), User: c.user, EndUser: c.endUser != nil}
}

// Users yields those who have memories, and then the owners of threads, the
// latest first. A name may come more than once.
func (c Client) Users(ctx context.Context) (iter.Seq[string], error) {
	if c.endUser != nil {
		return nil, errOperatorOnly
	}
	root := memory.UserNamespace("")[:1]
	spaces, err := c.memory().Namespaces(ctx, root)
	return func(yield func(string) bool) {
		for _, ns := range spaces {
			if len(ns) > len(root) && !yield(ns[len(root)]) {
				return
			}
		}
		for thread, err := range c.service.store.List(ctx, store.Filter{User: c.user}) {
			if err == nil && thread.User != "" && !yield(thread.User) {
				return
			}
		}
	}, err
}
