package dump

import (
	"context"
	"io"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// Export is Selection.Export for one user, or for "" everybody.
func Export(ctx context.Context, s store.Store, w io.Writer, user string) (Report, error) {
	return Selection{User: user, Shared: memory.IsCounter}.Export(ctx, s, w)
}
