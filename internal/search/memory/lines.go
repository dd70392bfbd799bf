package memory

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

const maxLine = 16 << 20

// ReadLines reads records to store from JSON lines, and stops at the first bad
// one. Those that name no namespace get ns. Unless user is empty, a record of
// another user is a bad one.
func ReadLines(r io.Reader, ns store.Namespace, user string) ([]Change, error) {
	var changes []Change
	for line, err := range textfile.Lines(r, maxLine) {
		if _, placed := errors.AsType[*textfile.Error](err); placed {
			return nil, err
		}
		change := Change{Namespace: ns}
		if err == nil {
			err = change.read(line.Text)
		}
		for _, owner := range []string{userOf(change.Namespace), change.Owner} {
			if err == nil && user != "" && cmp.Or(owner, user) != user {
				err = fmt.Errorf("the record belongs to the user %q, but the import is for %q", owner, user)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line.Number, err)
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (c *Change) read(line string) error {
	if strings.HasPrefix(strings.TrimSpace(line), "[") {
		return errors.New("expected one JSON object a line, not a list; jq -c '.[]' converts one")
	}
	parsed, err := value.ParseJSON(line)
	if err != nil {
		return fmt.Errorf("expected one JSON object a line: %w", err)
	}
	entries, ok := parsed.(map[string]any)
	if !ok {
		return errors.New("expected one JSON object a line")
	}
	// What a listing or search adds to a record is passed over, so that it can be imported.
	targets := map[string]any{
		"namespace": &c.Namespace, "key": &c.Key, "kind": &c.Kind, "text": &c.Text, "value": &c.Value, "thread": &c.Thread,
		"created_at": &c.Created, "updated_at": &c.At, "expires_at": &c.Expires, "owner": &c.Owner, "score": new(any), "context": new(any),
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if targets[key] == nil {
			hint := cmp.Or(spell.Hint(key, slices.Sorted(maps.Keys(targets))), `; data of your own goes under "value"`)
			return fmt.Errorf("unknown key %q%s", key, hint)
		}
		if err := assign(targets[key], entries[key]); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	c.At = cmp.Or(c.At, c.Created)
	return c.Check()
}

// assign leaves the target as it is for null.
func assign(target, v any) (err error) {
	text, isText := v.(string)
	if v == nil {
		return nil
	}
	switch target := target.(type) {
	case *any:
		*target = v
	case *store.Namespace:
		if *target, err = namespaceOf(v); isText {
			*target, err = ParseNamespace(text)
		}
	case *string:
		*target = text
		_, err = value.Type{Kind: value.String}.Coerce(v)
	case *time.Time:
		*target, err = parseTime(value.Text(v))
	}
	return err
}

// parseTime reads a time without a zone as UTC.
func parseTime(text string) (time.Time, error) {
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2026-05-08T13:56:00Z", Clip(text, 40))
}

// ParseNamespace reads a/b, or a JSON list for segments that hold a slash.
func ParseNamespace(text string) (store.Namespace, error) {
	if list, err := value.ParseJSON(text); err == nil && strings.HasPrefix(text, "[") {
		return namespaceOf(list)
	}
	ns := store.Namespace(strings.Split(text, "/"))
	return ns, CheckNamespace(ns)
}

// FormatNamespace writes ns so that ParseNamespace reads it back.
func FormatNamespace(ns store.Namespace) string {
	text := strings.Join(ns, "/")
	if strings.Count(text, "/") != len(ns)-1 || strings.HasPrefix(text, "[") {
		return value.JSON(ns)
	}
	return text
}

func namespaceOf(v any) (store.Namespace, error) {
	checked, err := value.ListOf(value.Type{Kind: value.String}).Coerce(v)
	if err != nil {
		return nil, err
	}
	segments, _ := checked.([]any)
	ns := make(store.Namespace, len(segments))
	for i, segment := range segments {
		ns[i] = value.Text(segment)
	}
	return ns, CheckNamespace(ns)
}
