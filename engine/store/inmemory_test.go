package store_test

import (
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

func TestInMemoryConforms(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.Store { return store.InMemory() })
}
