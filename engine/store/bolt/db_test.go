package bolt

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

var must = storetest.Must

func open(t testing.TB, path string) *DB {
	db := Open(path)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "test.db") }

func wantSound(t testing.TB, db *DB) {
	t.Helper()
	damage, err := db.Check(context.Background())
	must(t, err)
	storetest.Equal(t, nil, damage)
}

func TestConforms(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		path := tempPath(t)
		t.Cleanup(func() { wantSound(t, open(t, path)) })
		return Open(path)
	})
}

// scaled returns how often to repeat a random test.
func scaled(usual, full int) int {
	if os.Getenv("GRAPHRUN_TEST_FULL") != "" {
		return full
	}
	return usual
}
