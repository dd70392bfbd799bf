package memory

import (
	"context"
	"errors"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

// ErrChanged reports an edit of a record that is no longer as its editor saw it.
var ErrChanged = errors.New("the memory has changed since it was read")

// Edit corrects the record under change.Key, which keeps its expiry and source.
// It returns store.ErrNotFound if there is none. seen is when the editor's copy
// was updated, or zero.
func (c *Client) Edit(ctx context.Context, change Change, seen time.Time) error {
	return c.Store.UpdateItems(ctx, func(items store.ItemWriter) error {
		v, _, err := current(items, change.Namespace, change.Key)
		switch {
		case err != nil:
			return err
		case v == nil || v.expired(c.Now):
			return notFound(change.Namespace, change.Key)
		case !seen.IsZero() && !seen.Equal(v.updated):
			return ErrChanged
		}
		old, err := v.record()
		if err != nil {
			return err
		}
		edited := change
		if edited.Expires, edited.Thread = old.ExpiresAt, old.Thread; old.Kind == KindProfile {
			if err := syncProfile(&edited, &old); err != nil {
				return err
			}
		}
		_, err = c.apply(items, "", []Change{edited})
		return err
	})
}
