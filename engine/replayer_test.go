package engine

import (
	"context"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
)

// The second node's value is stored as "the same as before", and the first changes what was there.
func TestAValueThatIsWrittenBackOutlastsAnEditInItsStep(t *testing.T) {
	writesBack := func(_ context.Context, t *Task) error { return t.Write("f", t.Field("f")) }
	for name, c := range map[string]struct {
		Field
		first, edit any
	}{
		"a map": {field("f", value.MapOf(textType), Merge), object{"k": prose(1, 200)}, object{"k": "edited"}},
		"messages": {
			field("f", messagesField.Type, AddMessages),
			[]any{object{"id": "1", "content": prose(1, smallestPatchedAppend)}, object{"id": "2", "content": "two"}},
			object{"remove": []any{"1", "2"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, flow("START>a,b", node("a", writes("f", c.edit)), node("b", writesBack)).with(c.Field))
			result := r.start(Input{Edits: Edits{Set: object{"f": c.first}}}) // the rig compares it with what loads
			same(t, "the failure", result.Failure, nil)
		})
	}
}
