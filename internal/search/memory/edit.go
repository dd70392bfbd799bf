package memory

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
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

// KindProfile is the kind of a profile's field, whose text is "FIELD: VALUE".
const KindProfile = "profile"

// ProfileChange returns the change that gives a profile's field a value.
func ProfileChange(field string, v any) Change {
	parts, isList := v.([]any)
	if !isList {
		parts = []any{v}
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = value.Text(part)
	}
	return Change{Key: field, Kind: KindProfile, Text: field + ": " + strings.Join(texts, ", "), Value: v}
}

// syncProfile makes the text follow an edited value, or else the value an
// edited text. Prompts read the text and expressions the value, so they must agree.
func syncProfile(c *Change, old *Record) error {
	if old.Text != ProfileChange(old.Key, old.Value).Text {
		return nil // not written by ProfileChange
	}
	if c.Value == nil || value.JSON(c.Value) == value.JSON(old.Value) {
		text := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(c.Text), old.Key+":"))
		if c.Value = readLike(old.Value, text); c.Value == nil {
			return fmt.Errorf("the text %q %w: it does not read as a value like %s; edit the value", c.Text, store.ErrInvalid, value.JSON(old.Value))
		}
	}
	c.Text = ProfileChange(old.Key, c.Value).Text
	return nil
}

// readLike reads text as a value of like's type, or returns nil.
func readLike(like any, text string) any {
	switch like := like.(type) {
	case string:
		if text != "" {
			return text
		}
	case []any:
		if len(like) == 0 {
			return nil
		}
		var list []any
		for part := range strings.SplitSeq(text, ",") {
			element := readLike(like[0], strings.TrimSpace(part))
			if element == nil {
				return nil
			}
			list = append(list, element)
		}
		return list
	default:
		if v, err := value.ParseJSON(text); err == nil && (reflect.TypeOf(v) == reflect.TypeOf(like) || isNumber(v) && isNumber(like)) {
			return v
		}
	}
	return nil
}

func isNumber(v any) bool {
	switch v.(type) {
	case int, float64:
		return true
	}
	return false
}
